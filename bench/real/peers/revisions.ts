import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('diff');

export default function compare([before, after]: [string, string]): { added: number; removed: number } {
  const changes = library!.diffWords(before, after);
  return {
    added: changes.filter(({ added }) => added).length,
    removed: changes.filter(({ removed }) => removed).length,
  };
}

if (isMainThread) {
  const folder = process.argv[2];
  const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  const counts = await runAll(
    import.meta.url,
    compare,
    texts.slice(1).map((text, i) => [texts[i], text]),
  );
  console.log(counts.reduce((a, b) => ({ added: a.added + b.added, removed: a.removed + b.removed })));
}
