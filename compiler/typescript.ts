// The one place that loads TypeScript, which would otherwise be a third of a small build.
import './build/bytecode.js';
// oxlint-disable-next-line import/default -- It does not know `export =`.
import morph from './build/ts-morph.cjs';

export import ts = morph.ts;
