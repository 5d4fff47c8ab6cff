// This installation of the package, as far as a worker needs it. A host then needs no npm and no registry.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, PackSync, ReadEntry } from 'tar';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import { digestOf } from './digest.js';

export const ROOT = path.dirname(createRequire(import.meta.url).resolve('superscalar/package.json'));

/** Optional dependencies stay behind: they are native, and the host may be of another kind. */
const WORKER_NEEDS = ['bullmq', 'commander', 'ioredis', 'piscina', 'tar'];
const NEVER_LOADED = /\.([cm]?ts|map|tsbuildinfo)$|^(readme|changelog)\.md$|^node_modules$|^\./i;

export interface OwnPackage {
  readonly digest: string;
  /** Compressed, in base 64. */
  archive(): string;
}

function addFolder(files: Map<string, Buffer>, folder: string, place: string): void {
  for (const name of fs.readdirSync(folder).sort()) {
    if (NEVER_LOADED.test(name)) continue;
    const file = path.join(folder, name);
    if (fs.statSync(file).isDirectory()) addFolder(files, file, `${place}/${name}`);
    else files.set(`${place}/${name}`, fs.readFileSync(file));
  }
}

function locate(name: string, from: string): string {
  const folder = createRequire(path.join(from, 'package.json'))
    .resolve.paths(`${name}/package.json`)
    ?.map((each) => path.join(each, name))
    .find((each) => fs.existsSync(path.join(each, 'package.json')));
  if (folder === undefined)
    throw new ClusterProblem(`Workers need ${name}, which ${from} lacks. Install superscalar again.`);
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

/** Equal files give equal bytes. */
export function tarOf(files: ReadonlyMap<string, Buffer>): Buffer {
  const chunks: Buffer[] = [];
  const pack = new PackSync({ portable: true, noMtime: true }).on('data', (chunk) => chunks.push(chunk));
  for (const [name, bytes] of files) {
    const entry = new ReadEntry(new Header({ path: name, type: 'File', mode: 0o644, size: bytes.length }));
    pack.add(entry);
    entry.end(bytes);
  }
  pack.end();
  return Buffer.concat(chunks);
}

export function readOwnPackage(): OwnPackage {
  const files = new Map<string, Buffer>([['package.json', fs.readFileSync(path.join(ROOT, 'package.json'))]]);
  addFolder(files, path.join(ROOT, 'dist'), 'dist');
  for (const [place, folder] of layOut(ROOT, WORKER_NEEDS)) addFolder(files, folder, place);
  const bytes = tarOf(files);
  let archive: string | undefined;
  return { digest: digestOf(bytes), archive: () => (archive ??= gzipSync(bytes).toString('base64')) };
}
