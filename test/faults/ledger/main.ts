import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';

/**
 * @task
 * @in entry
 * @inout total, log
 */
function book(entry: string, total: string, log: string): number {
  const sum = Number(fs.readFileSync(total, 'utf8')) + fs.readFileSync(entry).length;
  fs.writeFileSync(total, String(sum));
  fs.appendFileSync(log, `booked ${entry}\n`);
  console.log('booked', entry);
  return sum;
}

/**
 * @task
 * @in entry
 * @out copy
 */
function shout(entry: string, copy: string): void {
  execFileSync('sh', ['-c', `tr e E < ${entry} > ${copy}`]);
}

fs.writeFileSync('runs.txt', String(Number(fs.readFileSync('runs.txt', 'utf8')) + 1));
fs.mkdirSync('done');
fs.mkdirSync('loud');
const descriptor = fs.openSync('log.txt', 'a');
for (const name of fs.readdirSync('inbox')) {
  shout(`inbox/${name}`, `loud/${name}`);
  const sum = book(`inbox/${name}`, 'total.txt', 'log.txt');
  fs.appendFileSync('log.txt', `sum ${sum}\n`);
  fs.writeSync(descriptor, `moving ${name}\n`);
  fs.renameSync(`inbox/${name}`, `done/${name}`);
}
fs.closeSync(descriptor);

await fs.promises.rename('old', 'older');
await fs.promises.appendFile('older/a/b.txt', ' and more');
await fs.promises.rm('inbox', { recursive: true });
const handle = await fs.promises.open('total.txt', 'r+');
await handle.write('9', 0);
await handle.close();
await once(fs.createWriteStream('log.txt', { flags: 'a' }).end('closed\n'), 'close');
fs.symlinkSync('log.txt', 'latest');
fs.appendFileSync('latest', 'through a link\n');
console.log(fs.readFileSync('log.txt', 'utf8'));
