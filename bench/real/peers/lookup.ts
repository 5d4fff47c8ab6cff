import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import type Fuse from 'fuse.js';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('fuse.js');
let index: Fuse<{ name: string }> | undefined;

function productsIn(folder: string): { name: string }[] {
  return JSON.parse(readFileSync(join(folder, 'products.json'), 'utf8')) as { name: string }[];
}

export default function nearest([folder, query]: [string, string]): string | undefined {
  index ??= new library!.default(productsIn(folder), { keys: ['name'] });
  return index.search(query, { limit: 1 })[0]?.item.name;
}

if (isMainThread) {
  const [folder, count] = process.argv.slice(2);
  const products = productsIn(folder);
  const queries = Array.from({ length: Number(count) }, (_, i) =>
    products[(i * 7) % products.length].name.replace(/[aeiou]/, 'y'),
  );
  const found = await runAll(
    import.meta.url,
    nearest,
    queries.map((query) => [folder, query]),
  );
  queries.forEach((query, i) => console.log(query, '->', found[i]));
}
