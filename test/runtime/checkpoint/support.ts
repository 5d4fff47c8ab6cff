import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';

export function newFolder(t: ExecutionContext): string {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-test-')));
  t.teardown(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

export function flipByte(file: string, at: number): void {
  const bytes = fs.readFileSync(file);
  bytes[at < 0 ? bytes.length + at : at] ^= 0x40;
  fs.writeFileSync(file, bytes);
}
