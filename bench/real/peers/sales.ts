import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { addTo, sumByTown, type Sale } from '../programs/sum-by-town.js';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('papaparse');

export default function sumFile(path: string): Map<string, number> {
  const text = readFileSync(path, 'utf8');
  return sumByTown(library!.default.parse<Sale>(text, { header: true, dynamicTyping: true }).data);
}

if (isMainThread) {
  const folder = process.argv[2];
  const totals = new Map<string, number>();
  for (const sums of await runAll(
    import.meta.url,
    sumFile,
    readdirSync(folder).map((name) => join(folder, name)),
  ))
    for (const [town, sum] of sums) addTo(totals, town, sum);
  console.log(totals);
}
