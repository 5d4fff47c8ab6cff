import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { sharpenRows } from '../programs/sharpen-rows.js';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('pngjs');

export default function sharpen([folder, name]: [string, string]): number {
  const { PNG } = library!;
  const picture = PNG.sync.read(readFileSync(join(folder, name)));
  const brightness = sharpenRows(picture.data, picture.width);
  writeFileSync(name, PNG.sync.write(picture));
  return brightness;
}

if (isMainThread) {
  const folder = process.argv[2];
  const names = readdirSync(folder);
  const sums = await runAll(
    import.meta.url,
    sharpen,
    names.map((name) => [folder, name]),
  );
  names.forEach((name, index) => console.log(name, sums[index]));
}
