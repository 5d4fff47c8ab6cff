// Finds the nearest product for each misspelt name, in one index of Fuse.js.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Fuse from 'fuse.js';

const [folder, count] = process.argv.slice(2);
const products = JSON.parse(readFileSync(join(folder, 'products.json'), 'utf8')) as { name: string }[];
const index = new Fuse(products, { keys: ['name'] });

/** @task */
function nearest(query: string): string | undefined {
  return index.search(query, { limit: 1 })[0]?.item.name;
}

for (let i = 0; i < Number(count); i++) {
  const query = products[(i * 7) % products.length].name.replace(/[aeiou]/, 'y');
  console.log(query, '->', nearest(query));
}
