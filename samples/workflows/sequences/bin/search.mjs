#!/usr/bin/env node
// search.mjs QUERIES PART HITS: the best local alignment of each query with each sequence (Smith-Waterman).
import { rmSync, writeFileSync } from 'node:fs';
import { readFasta } from './fasta.mjs';

const [MATCH, MISMATCH, GAP] = [2, -3, -4];

function align(query, subject) {
  const column = new Int32Array(query.length + 1);
  let best = { score: 0, end: 0 };
  for (let j = 0; j < subject.length; j++) {
    for (let i = 1, diagonal = 0; i <= query.length; i++) {
      const paired = diagonal + (query[i - 1] === subject[j] ? MATCH : MISMATCH);
      diagonal = column[i];
      column[i] = Math.max(0, paired, column[i] + GAP, column[i - 1] + GAP);
      if (column[i] > best.score) best = { score: column[i], end: j + 1 };
    }
  }
  return best;
}

const [queries, part, hits] = process.argv.slice(2);
const subjects = readFasta(part);
const rows = readFasta(queries).flatMap((query) =>
  subjects.map((subject) => {
    const { score, end } = align(query.bases, subject.bases);
    return `${query.name}\t${subject.name}\t${end}\t${score}\n`;
  }),
);
writeFileSync(hits, rows.join(''));
rmSync(part);
