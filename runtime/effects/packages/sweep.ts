import { join } from 'node:path';
import { disk } from '../files/store/disk.js';

const DAY_MS = 24 * 3_600_000;
const KEPT_MS = 30 * DAY_MS;
const MOST_BYTES = 100e6;

/** Removes the oldest files of the folders in `root` whose names start with `prefix`. One that is still needed is made again. */
export function sweepDaily(root: string, prefix: string, nowMs: number): void {
  const marker = join(root, 'swept');
  const sweptMs = disk.lstatSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (nowMs - sweptMs < DAY_MS) return;
  disk.writeFileSync(marker, `${nowMs}`);
  const files = disk
    .readdirSync(root)
    .filter((name) => name.startsWith(prefix))
    .flatMap((name) => disk.readdirSync(join(root, name)).map((file) => join(root, name, file)))
    .map((file) => ({ file, stats: disk.lstatSync(file) }))
    .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
  let bytes = 0;
  for (const { file, stats } of files) {
    bytes += Math.max(stats.size, stats.blksize);
    if (bytes > MOST_BYTES || nowMs - stats.mtimeMs > KEPT_MS) disk.unlinkSync(file);
  }
}
