// Compares each text with the one before it, word by word, with jsdiff.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffWords } from 'diff';

const folder = process.argv[2];
const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
const counts = { added: 0, removed: 0 };
// @task
for (let i = 1; i < texts.length; i++) {
  const changes = diffWords(texts[i - 1], texts[i]);
  counts.added += changes.filter(({ added }) => added).length;
  counts.removed += changes.filter(({ removed }) => removed).length;
}
console.log(counts);
