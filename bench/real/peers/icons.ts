import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('svgo');

export default async function optimise([folder, name]: [string, string]): Promise<number> {
  const { data } = library!.optimize(await readFile(join(folder, name), 'utf8'), { multipass: true });
  await writeFile(name, data);
  return data.length;
}

if (isMainThread) {
  const folder = process.argv[2];
  const names = await readdir(folder);
  const sizes = await runAll(
    import.meta.url,
    optimise,
    names.map((name) => [folder, name]),
  );
  names.forEach((name, index) => console.log(name, sizes[index]));
}
