// Optimises each icon of a folder with SVGO, through node:fs/promises.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { optimize } from 'svgo';

const folder = process.argv[2];

/** @task */
async function optimise(name: string): Promise<number> {
  const { data } = optimize(await readFile(join(folder, name), 'utf8'), { multipass: true });
  await writeFile(name, data);
  return data.length;
}

for (const name of await readdir(folder)) console.log(name, await optimise(name));
