// Compresses many small files with fflate, and lists their digests.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'fflate';

const folder = process.argv[2];
const manifest: string[] = [];
// @task
for (const name of readdirSync(folder)) {
  const packed = gzipSync(readFileSync(join(folder, name)), { level: 9, mtime: 1e12 });
  writeFileSync(`${name}.gz`, packed);
  manifest.push(`${createHash('sha256').update(packed).digest('hex')}  ${name}.gz`);
}
writeFileSync('manifest.txt', manifest.join('\n'));
