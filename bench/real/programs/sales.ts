// Parses tables with Papa Parse, and adds each one's sums to the totals.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { addTo, sumByTown, type Sale } from './sum-by-town.js';

const folder = process.argv[2];
const totals = new Map<string, number>();
// @task
for (const name of readdirSync(folder)) {
  const text = readFileSync(join(folder, name), 'utf8');
  const sums = sumByTown(Papa.parse<Sale>(text, { header: true, dynamicTyping: true }).data);
  for (const [town, sum] of sums) addTo(totals, town, sum);
}
console.log(totals);
