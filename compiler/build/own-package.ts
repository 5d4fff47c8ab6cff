import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = path.dirname(require.resolve('superscalar/package.json'));

export const { version: VERSION } = require('superscalar/package.json') as { version: string };

/** A file of the built package, which is what other processes and threads load. */
export function builtFile(...segments: string[]): string {
  return path.join(PACKAGE_ROOT, 'dist', ...segments);
}

/** The `@types` folder that holds the Node.js types which we bring along. */
export function ownTypeRoot(): string {
  return path.resolve(require.resolve('@types/node/package.json'), '../..');
}

function locate(name: string, from: string): string {
  const folder = createRequire(path.join(from, 'package.json'))
    .resolve.paths(`${name}/package.json`)
    ?.map((each) => path.join(each, name))
    .find((each) => fs.existsSync(path.join(each, 'package.json')));
  if (folder === undefined)
    throw new Error(`${from} lacks its dependency ${name}. Install superscalar again.`);
  return fs.realpathSync(folder);
}

/** Each package's folder here, by its place there. The first of a name goes on top, and another under its user. */
export function layOut(root: string, names: readonly string[]): Map<string, string> {
  const places = new Map<string, string>();
  const queue = [{ folder: root, names, above: [''] }];
  for (const user of queue) {
    for (const name of user.names) {
      const folder = locate(name, user.folder);
      const seen = user.above.map((each) => places.get(`${each}node_modules/${name}`)).find(Boolean);
      if (seen === folder) continue;
      const above = seen === undefined ? [''] : user.above;
      const place = `${above[0]}node_modules/${name}`;
      places.set(place, folder);
      const { dependencies = {} } = JSON.parse(
        fs.readFileSync(path.join(folder, 'package.json'), 'utf8'),
      ) as {
        dependencies?: object;
      };
      queue.push({ folder, names: Object.keys(dependencies), above: [`${place}/`, ...above] });
    }
  }
  return places;
}
