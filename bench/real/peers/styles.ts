import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('csso');

export default function compress(path: string): string {
  return library!.minify(readFileSync(path, 'utf8')).css;
}

if (isMainThread) {
  const folder = process.argv[2];
  const sheets = await runAll(
    import.meta.url,
    compress,
    readdirSync(folder).map((name) => join(folder, name)),
  );
  writeFileSync('bundle.css', sheets.join('\n'));
}
