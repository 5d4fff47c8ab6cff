import { stopPrograms } from '../sandbox/processes.js';
import { writeContent } from './store/content.js';
import { atOneGlance, disk, lstatIfPresent } from './store/disk.js';
import { LowerLayer, overlayOf } from './store/lower-layer.js';
import { hasRoomFor } from './store/room.js';
import { measureUmask, removeFolder } from './store/staging.js';
import { separateTime, setTime } from './store/times.js';
import { FileUndo } from './store/undo.js';
import type { Change, FileRecord } from './types.js';

export { removeFolder, stopPrograms };
export type { FileRecord };

/** Whether the call, run now on the real disk, would see exactly what it saw, and its changes would succeed. */
export function stillHolds(record: FileRecord): boolean {
  if (!record.complete) return false;
  if (record.stagedBytes !== undefined && !disk.existsSync(record.folder)) return false;
  const umask = (): number => measureUmask(record.folder);
  if (record.umask !== undefined && record.umask !== umask()) return false;
  const realDisk = new LowerLayer(overlayOf(), umask);
  return atOneGlance(
    () =>
      record.observations.every((observation) => realDisk.confirms(observation)) &&
      hasRoomFor(record.changes),
  );
}

function apply(change: Change): void {
  switch (change.action) {
    case 'write':
    case 'append': {
      const { path, action, content, mode, followsPause = false, precedesPause = false } = change;
      writeContent(path, content, action === 'write' ? 'w' : 'a', mode);
      return followsPause || precedesPause ? separateTime(path, followsPause, precedesPause) : undefined;
    }
    case 'utimes':
      return setTime(change.path, BigInt(change.nanoseconds));
    case 'mkdir':
      return void disk.mkdirSync(change.path, { recursive: true, mode: change.mode });
    case 'chmod':
      return disk.chmodSync(change.path, change.mode);
    case 'unlink':
      return lstatIfPresent(change.path) && disk.unlinkSync(change.path);
    case 'rmdir':
      return disk.rmdirSync(change.path);
    case 'rename':
      return disk.renameSync(change.path, change.to);
    case 'symlink':
      return disk.symlinkSync(change.target, change.path);
  }
}

function hasRead({ observations }: FileRecord, file: string): boolean {
  return observations.some(
    ({ path, question }) => path === file && /^(content|stamp|digest)$/.test(question),
  );
}

/**
 * Repeats the call's changes, in their order, so that modes, links and open descriptors fare as they
 * would have. Staged files are copied, because later calls may be reading them. If the disk refuses one, or `next`
 * throws, the files are left for the task to run in place, and the error is passed on with `isUndone`.
 */
export function commit(record: FileRecord, next?: () => void): void {
  const { changes } = record;
  const last = next ? changes.length : changes.length - 1;
  const lastWrite = next ? -1 : changes.findLastIndex((change) => 'content' in change);
  const undo = new FileUndo();
  try {
    for (const [index, change] of changes.entries()) {
      // The task will overwrite its last file in any case, and a last step of another kind fails as a whole.
      undo.prepare(change, index === lastWrite ? hasRead(record, change.path) : index < last);
      apply(change);
    }
    next?.();
  } catch (error) {
    undo.run();
    throw Object.assign(error as Error, { isUndone: true });
  } finally {
    undo.dispose();
  }
}

/** Stops the programs that still run under `root`, and removes it. Does nothing if it was never made. */
export function removeStaging(root: string): void {
  stopPrograms(root);
  removeFolder(root);
}
