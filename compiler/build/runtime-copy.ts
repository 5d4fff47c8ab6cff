// A copy of the runtime beside a built program, which then runs where superscalar is not installed.
import { cpSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { layOut, PACKAGE_ROOT } from './own-package.js';

const RUNTIME_NEEDS = ['picomatch', 'piscina'];
const NEVER_LOADED = /\.([cm]?ts|map)$|^node_modules$/;

export function isRuntimeCopy(folder: string): boolean {
  return existsSync(path.join(folder, 'dist/runtime')) && !existsSync(path.join(folder, 'dist/compiler'));
}

export function copyRuntime(outDir: string): void {
  const copy = path.join(outDir, 'node_modules/superscalar');
  if (existsSync(copy) && !isRuntimeCopy(copy)) {
    throw new Failure(
      `--with-runtime would overwrite ${displayPath(copy)}.`,
      'Choose an output folder that has no node_modules of its own.',
    );
  }
  rmSync(copy, { recursive: true, force: true });
  const own = ['package.json', 'LICENSE', 'dist/runtime'].map((name) => [
    name,
    path.join(PACKAGE_ROOT, name),
  ]);
  for (const [place, source] of [...own, ...layOut(PACKAGE_ROOT, RUNTIME_NEEDS)]) {
    const filter = (file: string): boolean => !NEVER_LOADED.test(path.basename(file));
    cpSync(source, path.join(copy, place), { recursive: true, filter });
  }
}
