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

/** A `test` that skips without root or without one of the programs, unless tools are required. */
export function needingRootAnd(...names: string[]) {
  const isRoot = process.getuid?.() === 0;
  if (!isRoot && process.env.SUPERSCALAR_REQUIRE_TOOLS === '1') throw new Error('These tests need root.');
  const isReady = isRoot && names.every((name) => needing(name).path !== undefined);
  return { isReady, test: isReady ? test.serial : test.serial.skip };
}
