import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const babel = isMainThread ? undefined : (await import('@babel/core')).default;
const classes = isMainThread ? undefined : (await import('@babel/plugin-transform-classes')).default;

export default function transpile([folder, name]: [string, string]): void {
  const options = { plugins: [classes], configFile: false, babelrc: false };
  writeFileSync(name, babel.transformSync(readFileSync(join(folder, name), 'utf8'), options).code);
}

if (isMainThread) {
  const folder = process.argv[2];
  await runAll(
    import.meta.url,
    transpile,
    readdirSync(folder).map((name) => [folder, name]),
  );
}
