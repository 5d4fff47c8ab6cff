// Minifies each script of a folder with terser.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minify } from 'terser';

const folder = process.argv[2];
let saved = 0;
// @task
for (const name of readdirSync(folder)) {
  const source = readFileSync(join(folder, name), 'utf8');
  const { code = '' } = await minify(source, { toplevel: true });
  writeFileSync(name, code);
  saved += source.length - code.length;
}
console.log(`Saved ${saved} bytes.`);
