import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { digestOfBytes } from '../digest.js';

const RELATIVE_LOAD = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;
const BARE_LOAD = /\b(?:from|import|require)\s*\(?\s*['"]((?:@[\w.-]+\/)?\w[\w.-]*)['"/]/g;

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

function folderOfPackage(name: string, parent: string): string | undefined {
  const candidates = createRequire(parent)
    .resolve.paths(name)
    ?.map((each) => join(each, name));
  const folder = name === 'superscalar' ? undefined : candidates?.find((each) => fs.existsSync(each));
  return folder && fs.realpathSync(folder);
}

function* modulesIn(folder: string): Generator<string> {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isFile() && /\.[cm]?js$/.test(entry.name)) yield join(folder, entry.name);
    else if (entry.isDirectory() && entry.name !== 'node_modules') yield* modulesIn(join(folder, entry.name));
  }
}

/** Every module of the packages that these files name, and of those that such modules name in turn. */
export function packageModulesOf(files: readonly string[]): string[] {
  const own = files.filter((file) => fs.existsSync(file));
  const [found, folders] = [[...own], new Set<string>()];
  for (const file of found) {
    const names = Array.from(fs.readFileSync(file, 'latin1').matchAll(BARE_LOAD), ([, name]) => name);
    for (const name of new Set(names)) {
      const folder = folderOfPackage(name, file);
      if (folder === undefined || folders.has(folder) || !fs.statSync(folder).isDirectory()) continue;
      folders.add(folder);
      for (const module of modulesIn(folder)) found.push(module);
    }
  }
  return found.slice(own.length);
}

/** Those that the compiler has made up are on no disk. */
export function digestOfSources(files: readonly string[]): string {
  const real = files.filter((file) => fs.existsSync(file));
  return digestOfBytes(real.map((file) => fs.readFileSync(file))).toString('hex');
}
