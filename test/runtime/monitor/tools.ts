import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import test from 'ava';

/** The program's path, and a `test` that skips without it, unless tools are required. */
export function needing(...names: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((file) => existsSync(file));
  if (path === undefined && process.env.SUPERSCALAR_REQUIRE_TOOLS === '1')
    throw new Error(`${names[0]} is not on the PATH.`);
  return { path, test: path === undefined ? test.serial.skip : test.serial };
}

/** A `test` that skips without one of the programs, or as other than a root who may make namespaces. */
export function needingRootAnd(...names: string[]) {
  const probe = ['--net', '--pid', '--fork', '--mount-proc', 'true'];
  const isRoot = process.getuid?.() === 0 && spawnSync('unshare', probe).status === 0;
  if (!isRoot && process.env.SUPERSCALAR_REQUIRE_TOOLS === '1')
    throw new Error('These tests need root, and the right to make namespaces.');
  const isReady = isRoot && names.every((name) => needing(name).path !== undefined);
  return { isReady, test: isReady ? test.serial : test.serial.skip };
}
