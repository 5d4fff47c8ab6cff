import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = path.dirname(require.resolve('superscalar/package.json'));

export const { version: VERSION } = require('superscalar/package.json') as { version: string };

/** A file of the built package, which is what other processes and threads load. */
export function builtFile(...segments: string[]): string {
  return path.join(PACKAGE_ROOT, 'dist', ...segments);
}

/** The `@types` folder that holds the Node.js types which we bring along. */
export function ownTypeRoot(): string {
  return path.resolve(require.resolve('@types/node/package.json'), '../..');
}
