// The one place that loads TypeScript. scripts/merge-compiler.js gives it a quicker way to.
import './build/preload.js';
// oxlint-disable-next-line import/default -- It does not know `export =`.
import morph from './build/ts-morph.cjs';

export import ts = morph.ts;
