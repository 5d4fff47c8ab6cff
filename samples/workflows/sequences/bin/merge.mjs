#!/usr/bin/env node
// merge.mjs TABLE: keeps each query's best hit from all the .hits files.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const files = readdirSync('.').filter((name) => name.endsWith('.hits'));
const hits = files.flatMap((file) => readFileSync(file, 'utf8').split('\n').filter(Boolean));
const best = new Map();
for (const hit of hits.sort()) {
  const [query, , , score] = hit.split('\t');
  if (Number(score) > (best.get(query)?.score ?? -1)) best.set(query, { hit, score: Number(score) });
}
const table = ['query\tsequence\tend\tscore', ...[...best.values()].map(({ hit }) => hit)].join('\n');
writeFileSync(process.argv[2], `${table}\n`);
console.log(table);
for (const file of files) rmSync(file);
