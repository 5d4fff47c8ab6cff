// One program with many scenes, so that it is built once. A task's `process.ppid` is the pid of its worker.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import os from 'node:os';
import { env } from 'node:process';

function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** @task */
function square(n: number, ms: number): number {
  pause(ms);
  return n * n;
}

/** @task */
function stall(n: number, slowWorker: number, ms: number): number {
  console.log('start', n);
  if (process.ppid === slowWorker) pause(ms);
  return n * n;
}

/** @task @requires host.tags.includes(tag) && host.memoryGb >= n / 1e6 */
function workerOf(tag: string, n: number): number {
  return tag.length < n ? 0 : process.ppid;
}

export function has(host: { tags: string[] }, tag: string): boolean {
  return host.tags.includes(tag);
}

/** @task @out {file} path @out numbers @requires has(host, 'maker') */
function make(path: string, numbers: Float64Array, seed: number): void {
  writeFileSync(path, Buffer.alloc(200_000, `seed ${seed}`));
  for (let i = 0; i < numbers.length; i++) numbers[i] = seed + i;
}

/** @task @in {file} path @in numbers @requires host.tags.includes('user') */
function use(path: string, numbers: Float64Array): string {
  return createHash('sha1').update(readFileSync(path)).update(numbers).digest('hex');
}

/** @task */
function digest(path: string, n: number): string {
  return `${n} ${createHash('sha1').update(readFileSync(path)).digest('hex')}`;
}

/** @task */
function variable(name: string): string | undefined {
  return env[name];
}

/** @task */
function tool(n: number): string {
  return execFileSync('only-on-worker', [`${n}`], { encoding: 'utf8' });
}

/** @task */
function search(n: number): boolean {
  pause(n === 0 ? 1000 : 0);
  while (n > 0) pause(1000);
  return true;
}

/** @task @timeout 500ms */
function endless(): void {
  for (;;) pause(1000);
}

/** @task */
function knock(port: number): Promise<string> {
  return new Promise((resolve) => connect(port, '127.0.0.1').on('error', () => resolve('closed')));
}

/** @task @in {file} path */
function searchIn(path: string, n: number): boolean {
  while (n > 0) pause(1000);
  return readFileSync(path).length > 0;
}

/** Stands for slow I/O. With a timer it would not stay on a worker at all. @task */
async function linger(ms: number): Promise<number> {
  await Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms).value;
  return ms;
}

/** @task @out {file} path */
function modeOf(path: string): string {
  writeFileSync(path, '');
  return statSync(path).mode.toString(8);
}

/** @task */
function mask(): number {
  return process.umask();
}

/** @task */
function dates(n: number): string {
  return `${new Date(n).getHours()} ${env.TZ} ${execFileSync('date', ['-d', '@0', '+%H'], { encoding: 'utf8' })}`;
}

/** @task @requires host.tags.length === 0 */
function publishHere(value: number): void {
  pause(2000);
  writeFileSync('value', `${value}`);
}

/** @task @requires host.tags.includes('user') */
function holdUp(): void {
  pause(3500);
}

/** @task @inout numbers */
function load(numbers: Float64Array): void {
  numbers.fill(Number(readFileSync('value', 'utf8')));
}

/** @task @in numbers @requires host.tags.length > 0 */
function firstOf(numbers: Float64Array): number {
  return numbers[0];
}

function loadTooEarly(): void {
  const numbers = new Float64Array(20_000);
  publishHere(2);
  holdUp();
  load(numbers);
  console.log(firstOf(numbers), numbers[0]);
}

/** @task */
function settings(n: number): string {
  return execFileSync('sh', ['-c', `test -f "$CONF" && cat "$CONF"; printf ${n}`], { encoding: 'utf8' });
}

/** @task */
function isAlive(pid: number): boolean {
  return process.kill(pid, 0);
}

/** @task */
function fromCopy(name: string): string | undefined {
  return { ...process.env }[name];
}

/** @task */
function describeHost(n: number): string {
  return `${n} ${os.hostname()} ${os.availableParallelism()} ${statSync('.').isDirectory()}`;
}

/** @task */
function describeNode(n: number): string {
  return `${n} ${process.execPath} ${process.platform}`;
}

/** @task */
function drawn(readsDate: boolean): number {
  return Math.random() + (readsDate ? new Date().getDay() : 0);
}

const [scene, ...args] = process.argv.slice(2);
const [first, second] = args.map(Number);

if (scene === 'squares') for (let n = 0; n < first; n++) console.log(square(n, second));
if (scene === 'stall') for (let n = 0; n < 4; n++) console.log(stall(n, first, second));
if (scene === 'tags') for (const tag of args) console.log(workerOf(tag, 1));
if (scene === 'digests') for (let n = 0; n < args.length; n++) console.log(digest(args[n], n));
if (scene === 'variables') for (const name of args) console.log(variable(name));
if (scene === 'printenv') for (const name of args) console.log(fromCopy(name));
if (scene === 'machine') for (let n = 0; n < 2; n++) console.log(describeHost(n), describeNode(n));
if (scene === 'drawn') for (const readsDate of [false, true]) console.log(drawn(readsDate));
if (scene === 'tool') for (let n = 0; n < 2; n++) console.log(tool(n));
if (scene === 'knock') for (let n = 0; n < 2; n++) console.log(await knock(first));
if (scene === 'pipeline') {
  const numbers = new Float64Array(20_000);
  for (let seed = 0; seed < first; seed++) {
    make('made.txt', numbers, seed);
    console.log(use('made.txt', numbers));
  }
}
if (scene === 'dates') for (let n = 0; n < 2; n++) console.log(dates(n).trim());
if (scene === 'early') {
  writeFileSync('value', '1');
  loadTooEarly();
}
if (scene === 'zone') {
  process.env.TZ = 'Asia/Tokyo';
  for (let n = 0; n < 2; n++) console.log(dates(n).trim());
}
if (scene === 'settings') {
  writeFileSync((env.CONF = `${process.cwd()}/own.conf`), 'set ');
  for (let n = 0; n < 2; n++) console.log(settings(n), isAlive(first));
}
if (scene === 'linger') {
  // Such a wait does not keep the process alive.
  const keepAlive = setInterval(() => {}, 1000);
  const calls: Promise<number>[] = [];
  for (let n = 0; n < 30; n++) calls.push(linger(2000));
  console.log((await Promise.all(calls)).length);
  clearInterval(keepAlive);
}
if (scene === 'umask') {
  process.umask(0o77);
  for (let n = 0; n < 2; n++) console.log(modeOf(`file-${n}`), mask());
}
if (scene === 'overtaken') {
  // @speculate
  for (let n = 0; n < 9; n++) if (searchIn(args[Math.min(n, 1)], n)) break;
  console.log('found');
}
if (scene === 'search') {
  // @speculate
  for (let n = 0; ; n++) if (search(n)) break;
  try {
    endless();
  } catch (error) {
    console.log((error as Error).name);
  }
  for (let n = 0; n < 4; n++) console.log(square(n, 0));
}
