#!/usr/bin/env node
// split.mjs FASTA COUNT STEM: deals the sequences out to at most COUNT files of about equal size.
import { writeFileSync } from 'node:fs';
import { readFasta } from './fasta.mjs';

const [file, count, stem] = process.argv.slice(2);
const parts = Array.from({ length: Number(count) }, () => '');
for (const { name, bases } of readFasta(file)) {
  const smallest = parts.reduce((best, part, i) => (part.length < parts[best].length ? i : best), 0);
  parts[smallest] += `>${name}\n${bases}\n`;
}
parts.filter(Boolean).forEach((part, i) => writeFileSync(`${stem}.${i + 1}.part`, part));
