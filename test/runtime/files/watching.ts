import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { privilegeToWatch } from '../../../runtime/files/programs/watched/namespace.js';
import { bypassingView } from '../../../runtime/files/store/disk.js';

/** Whether external programs can run ahead of their turn on this machine. */
export function canWatchPrograms(): boolean {
  const newFolder = (): string =>
    bypassingView(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-test-'))));
  if (process.platform === 'linux' && privilegeToWatch(newFolder)) return true;
  if (process.env.SUPERSCALAR_REQUIRE_TOOLS)
    throw new Error('These tests need unshare, strace and overlay mounts.');
  return false;
}
