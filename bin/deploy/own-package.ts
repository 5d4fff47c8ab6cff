// This installation of the package, as far as a worker needs it. A host then needs no npm and no registry.
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, PackSync, ReadEntry } from 'tar';
import { layOut, PACKAGE_ROOT } from '../../compiler/build/own-package.js';
import { digestOf } from './digest.js';

/** Optional dependencies stay behind: they are native, and the host may be of another kind. */
const WORKER_NEEDS = ['commander', 'piscina'];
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
  const files = new Map<string, Buffer>([
    ['package.json', fs.readFileSync(path.join(PACKAGE_ROOT, 'package.json'))],
  ]);
  addFolder(files, path.join(PACKAGE_ROOT, 'dist'), 'dist');
  for (const [place, folder] of layOut(PACKAGE_ROOT, WORKER_NEEDS)) addFolder(files, folder, place);
  const bytes = tarOf(files);
  let archive: string | undefined;
  return { digest: digestOf(bytes), archive: () => (archive ??= gzipSync(bytes).toString('base64')) };
}
