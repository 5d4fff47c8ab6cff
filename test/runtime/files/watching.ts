import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { privilegeToWatch } from '../../../runtime/effects/sandbox/watched/privilege.js';
import { bypassingView } from '../../../runtime/effects/files/store/disk.js';
import { removeFolder } from '../../../runtime/effects/files/store/staging.js';

/** Whether external programs can run ahead of their turn on this machine. */
export function canWatchPrograms(): boolean {
  const root = bypassingView(() => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-test-'))));
  const canWatch =
    process.platform === 'linux' && privilegeToWatch(() => join(root, 'call', 'trial')) !== undefined;
  removeFolder(root);
  if (canWatch) return true;
  if (process.env.SUPERSCALAR_REQUIRE_TOOLS)
    throw new Error('These tests need unshare, strace and overlay mounts.');
  return false;
}
