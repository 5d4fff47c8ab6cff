import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('fflate');

export default function pack([folder, name]: [string, string]): string {
  const packed = library!.gzipSync(readFileSync(join(folder, name)), { level: 9, mtime: 1e12 });
  writeFileSync(`${name}.gz`, packed);
  return `${createHash('sha256').update(packed).digest('hex')}  ${name}.gz`;
}

if (isMainThread) {
  const folder = process.argv[2];
  const manifest = await runAll(
    import.meta.url,
    pack,
    readdirSync(folder).map((name) => [folder, name]),
  );
  writeFileSync('manifest.txt', manifest.join('\n'));
}
