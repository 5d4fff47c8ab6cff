// Compresses style sheets with CSSO, and joins them into one file.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { minify } from 'csso';

const folder = process.argv[2];
const sheets = readdirSync(folder).map(
  /** @task */ (name): string => minify(readFileSync(join(folder, name), 'utf8')).css,
);
writeFileSync('bundle.css', sheets.join('\n'));
