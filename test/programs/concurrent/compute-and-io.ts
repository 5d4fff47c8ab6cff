// overlap: 2
// Calls that compute between files and zlib run on workers under Promise.all, beside a timer too.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { pause } from '../lib/pause.js';

/** @task */
async function pack(job: { source: string; target: string }): Promise<number> {
  console.log('packing', job.source);
  const text = await readFile(job.source, 'utf8');
  pause(150);
  const packed = await promisify(gzip)(text);
  await writeFile(job.target, packed);
  return packed.length;
}

await mkdir('out');
const jobs = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => ({ source: `${n}.txt`, target: `out/${n}.gz` }));
for (const { source } of jobs) await writeFile(source, source.repeat(1000));
const spinner = setInterval(() => {}, 50);
console.log(await Promise.all(jobs.map((job) => pack(job))));
clearInterval(spinner);
