// fflate: a CommonJS script that compresses each log and removes the original.
// overlap: 2
import fs = require('node:fs');
import path = require('node:path');
import fflate = require('fflate');

/**
 * @task
 * @in source
 * @out archive
 */
function compress(source: string, archive: string): number {
  const bytes = fs.readFileSync(source);
  const packed = fflate.gzipSync(bytes, { level: 9, mtime: 0, filename: path.basename(source) });
  fs.writeFileSync(archive, packed);
  return packed.length / bytes.length;
}

function writeLogs(folder: string): void {
  fs.mkdirSync(folder);
  const requests = Array.from({ length: 15_000 }, (_, i) => `GET /item/${(i * i) % 9973} ${200 + (i % 3)}\n`);
  for (let day = 10; day < 34; day++)
    fs.writeFileSync(path.join(folder, `${day}.log`), requests.join(`day ${day} `));
}

function rotate(folder: string): void {
  for (const name of fs.readdirSync(folder)) {
    const source = path.join(folder, name);
    const ratio = compress(source, `${source}.gz`);
    fs.unlinkSync(source);
    console.log('%s: %s%%', name, (100 * ratio).toFixed(2));
  }
}

if (require.main === module) {
  writeLogs('logs');
  rotate('logs');
}
