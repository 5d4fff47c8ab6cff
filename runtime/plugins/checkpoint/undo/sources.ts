import fs from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { digestOfBytes } from '../digest.js';

const RELATIVE_LOAD = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;

function resolveFrom(parent: string, specifier: string): string[] {
  try {
    return [createRequire(parent).resolve(specifier)];
  } catch {
    return [];
  }
}

/** A built program's entry, and the modules that it leads to by relative names. */
export function modulesFrom(entry: string): string[] {
  const files = new Set(resolveFrom(resolve(entry), resolve(entry)));
  for (const file of files) {
    for (const [, specifier] of fs.readFileSync(file, 'utf8').matchAll(RELATIVE_LOAD))
      for (const next of resolveFrom(file, specifier)) files.add(next);
  }
  return [...files];
}

/** Those that the compiler has made up are on no disk. */
export function digestOfSources(files: readonly string[]): string {
  const real = files.filter((file) => fs.existsSync(file));
  return digestOfBytes(real.map((file) => fs.readFileSync(file))).toString('hex');
}
