import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { bypassingView } from '../files/store/disk.js';
import type * as Parser from './scopes.js';

/** This file is part of several bundles, and each lies somewhere in the package. */
export function loadParser(): typeof Parser {
  const load = createRequire(import.meta.url);
  return bypassingView(
    () =>
      load(`${dirname(load.resolve('superscalar/runtime'))}/effects/packages/scopes.cjs`) as typeof Parser,
  );
}
