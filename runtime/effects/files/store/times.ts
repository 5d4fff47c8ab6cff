// Retirement makes in a moment the changes between which a task took its time. Their times must still differ.
import { bypassingView, disk, withDescriptor } from './disk.js';

/** The longest tick of the clock by which Linux times files. Writes that are closer can have the same time anyway. */
export const PAUSE_MS = 10;
// Taken before the program can replace it.
const clock = process.hrtime.bigint.bind(process.hrtime);

function repeatUntil(isDone: () => boolean): void {
  const end = clock() + BigInt((PAUSE_MS + 1) * 1e6);
  while (!isDone() && clock() < end);
}

/**
 * Makes a file that has just been written newer than all before it, or older than all after it. Where the kernel
 * gives a finer time to a file whose time has been read, this does not wait for the next tick.
 */
export function separateTime(path: string, fromEarlier: boolean, fromLater: boolean): void {
  try {
    withDescriptor(path, 'a', (fd) => {
      const stat = () => disk.fstatSync(fd, { bigint: true });
      const { mtimeNs, size, mode } = stat();
      if (mtimeNs % 1_000_000n === 0n) return; // The ticks of this file system are too long to wait for.
      if (fromEarlier) repeatUntil(() => (disk.ftruncateSync(fd, Number(size)), stat().mtimeNs > mtimeNs));
      if (!fromLater) return;
      const last = stat().mtimeNs;
      repeatUntil(() => (disk.fchmodSync(fd, Number(mode) & 0o7777), stat().ctimeNs > last));
    });
  } catch {
    // It is read-only or another user's, and keeps the time that it has.
  }
}

export function setTime(path: string, nanoseconds: bigint): void {
  const [seconds, rest] = [Number(nanoseconds / 1_000_000_000n), nanoseconds % 1_000_000_000n];
  disk.lutimesSync(path, seconds, seconds + Number(rest) / 1e9);
  if (rest <= 0n || disk.lstatSync(path, { bigint: true }).mtimeNs === nanoseconds) return;
  // Node sets microseconds at best, which would leave a copy older than its original.
  const date = new Date(seconds * 1000).toISOString().replace('.000', `.${String(rest).padStart(9, '0')}`);
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  bypassingView(() => spawnSync('touch', ['-h', '-d', date, path], { env: { PATH: '/usr/bin:/bin' } }));
}
