import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('terser');

export default async function shrink([folder, name]: [string, string]): Promise<number> {
  const source = readFileSync(join(folder, name), 'utf8');
  const { code = '' } = await library!.minify(source, { toplevel: true });
  writeFileSync(name, code);
  return source.length - code.length;
}

if (isMainThread) {
  const folder = process.argv[2];
  const savings = await runAll(
    import.meta.url,
    shrink,
    readdirSync(folder).map((name) => [folder, name]),
  );
  console.log(`Saved ${savings.reduce((sum, bytes) => sum + bytes, 0)} bytes.`);
}
