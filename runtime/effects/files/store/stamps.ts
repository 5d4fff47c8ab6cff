// A stamp vouches for the contents of a file by its inode, size and times.
import type { Stats } from 'node:fs';
import { disk } from './disk.js';

// Taken before the program can replace it.
const wallClock = Date.now;
const TICK_MS = 50;
/** Of file systems that keep whole seconds, or even ones. */
const LONG_TICK_MS = 2100;
/** No server's clock is taken to be wrong by more. */
const MOST_SKEW_MS = 26 * 3_600_000;
const MOST_SIGHTINGS = 10_000;
/** NFS, SMB, CIFS, FUSE, 9P, Ceph, AFS, Lustre, GPFS and BeeGFS, by Linux's numbers. */
const SERVED = new Set([
  0x6969, 0x517b, 0xfe534d42, 0xff534d42, 0x65735546, 0x01021997, 0x00c36400, 0x5346414f, 0x0bd00bd0,
  0x47504653, 0x19830326,
]);

/** Ext4, XFS and Btrfs, where the first write through any mapping changes the times. */
const TIMES_MAPPED_WRITES = new Set([0xef53, 0x58465342, 0x9123683e]);
export const RUN_START_MS = wallClock() - process.uptime() * 1000;

const fileSystems = new Map<number, number>();
/** When each stamp was first seen, by this machine's clock. */
const sightings = new Map<string, number>();
let mapped = { at: -Infinity, inodes: new Set<string>() };

function fileSystemOf(path: string, device: number): number {
  if (!fileSystems.has(device)) fileSystems.set(device, disk.statfsSync(path).type >>> 0);
  return fileSystems.get(device)!;
}

function isServed(path: string, device: number): boolean {
  return SERVED.has(fileSystemOf(path, device));
}

/** Whether this process can write to the file through memory, which changes its times only now and then. */
function isMapped(path: string, device: number, inode: number | bigint, ctimeMs: number): boolean {
  if (process.platform !== 'linux') return false;
  // The list of mappings is dear to read, and a file that is older than the run has not been written through one.
  if (ctimeMs < RUN_START_MS - LONG_TICK_MS && TIMES_MAPPED_WRITES.has(fileSystemOf(path, device)))
    return false;
  // The first write through a newer mapping does change them.
  if (Math.abs(wallClock() - mapped.at) > TICK_MS) {
    const at = wallClock();
    const maps = disk.existsSync('/proc/self/maps') ? disk.readFileSync('/proc/self/maps', 'latin1') : '';
    mapped = { at, inodes: new Set(Array.from(maps.matchAll(/ .w.s \S+ \S+ (\d+)/g), (match) => match[1])) };
  }
  return mapped.inodes.has(String(inode));
}

/** Whether the times of a file cannot be held against this machine's clock to tell that it has not changed. */
export function hasOwnClock(path: string, { dev, ino, ctimeMs }: Stats): boolean {
  const age = wallClock() - ctimeMs;
  const isCoarse = ctimeMs % 1000 === 0 && age < LONG_TICK_MS;
  return isCoarse || isMapped(path, dev, ino, ctimeMs) || (age < MOST_SKEW_MS && isServed(path, dev));
}

/** As `stampOf`, to compare with one that was taken earlier. */
export function presentStamp(path: string): string {
  const { dev, ino, size, mtimeNs, ctimeNs } = disk.lstatSync(path, { bigint: true });
  return [dev, ino, size, mtimeNs, ctimeNs].join();
}

/**
 * A text that changes whenever the file does. A file has none while it is so new that a second write
 * could fall within the same tick of the file system's clock, or the first could still be going on. Nor has
 * one that has changed since `unchangedSinceMs`.
 */
export function stampOf(path: string, unchangedSinceMs = Infinity): string | undefined {
  const now = wallClock();
  const { dev, ino, size, mtimeNs, ctimeNs, ctimeMs } = disk.lstatSync(path, { bigint: true });
  const stamp = [dev, ino, size, mtimeNs, ctimeNs].join();
  let since = Number(ctimeMs);
  if (since >= unchangedSinceMs) return undefined;
  if (now - since < MOST_SKEW_MS && isServed(path, Number(dev))) {
    if (sightings.size >= MOST_SIGHTINGS) sightings.clear();
    since = sightings.get(stamp) ?? now;
    sightings.set(stamp, since);
  }
  const tickMs = ctimeNs % 1_000_000n === 0n ? LONG_TICK_MS : TICK_MS;
  const writingMs = Number(size) / 100_000;
  return now - since > tickMs + writingMs && !isMapped(path, Number(dev), ino, Number(ctimeMs))
    ? stamp
    : undefined;
}
