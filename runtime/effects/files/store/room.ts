import { dirname } from 'node:path';
import type { Change } from '../types.js';
import { sizeOf } from './content.js';
import { disk, lstatIfPresent } from './disk.js';

/** Staging leaves this much of a disk to the program, or a tenth of a small one. */
const RESERVE_BYTES = 64 << 20;

function roomAt(path: string): { free: number; total: number; block: number } {
  try {
    const { bsize, blocks, bfree, bavail } = disk.statfsSync(path);
    // Some file systems report no size at all.
    if (blocks > 0)
      return {
        free: bsize * (process.geteuid?.() === 0 ? bfree : bavail),
        total: bsize * blocks,
        block: bsize,
      };
  } catch {
    // The write itself will tell.
  }
  return { free: Infinity, total: Infinity, block: 1 };
}

/** A version must not take the room that its own retirement, or the main program, will need. */
export function requireRoomToStage(folder: string, size: number): void {
  const { free, total } = roomAt(folder);
  if (free < 2 * size + Math.min(RESERVE_BYTES, total / 10))
    throw new Error('the disk of TMPDIR is nearly full');
}

/** Whether every write would succeed. Only the task itself knows what to make of one that fails. */
export function hasRoomFor(changes: readonly Change[]): boolean {
  const disks = new Map<number, ReturnType<typeof roomAt>>();
  const sizes = new Map<string, number>();
  for (const change of changes) {
    if (!('content' in change)) continue;
    const { path, action, content } = change;
    const stats = lstatIfPresent(path);
    let [place, found] = [path, stats];
    while (found === undefined) found = lstatIfPresent((place = dirname(place)));
    const room = disks.get(found.dev) ?? roomAt(place);
    const before = sizes.get(path) ?? stats?.size ?? 0;
    const after = sizeOf(content) + (action === 'append' ? before : 0);
    disks.set(found.dev, room);
    sizes.set(path, after);
    room.free -= room.block * (Math.ceil(after / room.block) - Math.ceil(before / room.block));
    if (room.free < 0) return false;
  }
  return true;
}
