import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import test from 'ava';
import { applyPatch } from 'diff';
import { peakReady, readEvents } from '../../scripts/harness/events.js';
import { delegatingWorkers } from '../../scripts/harness/settings.js';
import { CLI, ES_PACKAGE, Workspace } from '../compiler/workspace.js';
import { needingRootAnd } from '../runtime/monitor/tools.js';

// The work is sleep, which takes its time on any machine and no CPU. No test depends on the speed-up that is measured.
const SLEEP = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);';
const WORKERS = ['--workers', delegatingWorkers(4)];
const SUGGEST = ['suggest', ...WORKERS, '--min-speed-up', '0'];

const WORK = `\uFEFFimport { readFileSync, writeFileSync } from 'node:fs';

/** Copies a file, slowly. */
export function convert(source: string, n: number, sizes: Int32Array): void {
  ${SLEEP}
  const text = readFileSync(source, 'utf8');
  writeFileSync(\`copy-\${n}.txt\`, text);
  sizes[0] = text.length + n;
}
`.replaceAll('\n', '\r\n');

const TAGGED = WORK.replace(
  '/** Copies a file, slowly. */',
  '/**\r\n * Copies a file, slowly.\r\n * @task\r\n * @in {file} source\r\n * @out {file} `copy-${n}.txt`\r\n */',
);

const MAIN = `import { convert } from './work.js';
const sizes = new Int32Array(12);
for (let n = 0; n < 12; n++) convert(process.argv[3], n, sizes.subarray(n, n + 1));
console.log(process.argv[2], sizes.join());
`;

test('prints a patch that it has tried, and with --write makes the program parallel', async (t) => {
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': MAIN, 'work.ts': WORK, 'in.txt': 'abc' });
  const shown = await workspace.cli(...SUGGEST, '--write', 'main.ts', '--help', 'in.txt');
  t.is(shown.status, 0, shown.stderr);
  t.regex(shown.stderr, /^work\.ts:4:17: convert: make it a task\n {2}\d+% of the run, 12 calls of/m);
  t.regex(shown.stderr, /^Speed-up: \d[^]*^The outputs agree: the exit code, 1 printed line and 12 files/m);
  t.is(applyPatch(WORK, shown.stdout), TAGGED);
  t.is(workspace.read('work.ts'), TAGGED);
  t.is(workspace.read('main.ts'), MAIN);

  workspace.env.SUPERSCALAR_EVENTS = workspace.path('events');
  const run = await workspace.cli('run', ...WORKERS, 'main.ts', '--help', 'in.txt');
  t.is(run.stdout, '--help 3,4,5,6,7,8,9,10,11,12,13,14\n');
  t.true(peakReady(readEvents(workspace.path('events'))) > 1);
});

const LOOP = `import { appendFileSync, readFileSync, rmSync } from 'node:fs';
const start = Date.now();
let total = 0;
for (const word of readFileSync(0, 'utf8').split(' ')) {
  const length = (${SLEEP.slice(0, -1)}, word.length);
  appendFileSync('log.txt', word);
  total += length;
}
rmSync('done.txt');
console.log(total);
console.log('took', Date.now() - start);
`;

test('tags a loop, gives each run the same stdin, and leaves the files alone', async (t) => {
  const files = { ...ES_PACKAGE, 'main.ts': LOOP, 'log.txt': 'old', 'done.txt': '' };
  const workspace = new Workspace(t, files);
  const { status, stdout, stderr } = await workspace.node(
    [CLI, ...SUGGEST, 'main.ts'],
    'a b c d e f g h i j k l',
  );
  t.is(status, 0, stderr);
  t.is(applyPatch(LOOP, stdout), LOOP.replace('for (', '// @task\nfor ('));
  t.regex(stderr, /12 rounds of[^]*The outputs agree.*\nLeft out.*stdout, line 2\./);
  t.deepEqual(Object.fromEntries(workspace.list('.').map((name) => [name, workspace.read(name)])), files);
});

const RECURSION = `function leaves(depth: number): number {
  if (depth > 0) return leaves(depth - 1) + leaves(depth - 1);
  ${SLEEP}
  return 1;
}
console.log(leaves(4));
`;

test('tags a recursive function that is called once, outside the working directory', async (t) => {
  const sources = new Workspace(t, { 'main.ts': RECURSION });
  const { stderr } = await new Workspace(t, {}).cli(...SUGGEST, '--write', sources.path('main.ts'));
  t.is(sources.read('main.ts'), `/** @task */\n${RECURSION}`, stderr);
});

const THUMBNAILS = `import sharp from 'sharp';
for (const side of [1, 2, 3, 4, 5, 6, 7, 8]) {
  const source = 'square.svg', target = \`\${side}.png\`;
  await sharp(source).resize(side).toFile((${SLEEP.slice(0, -1)}, target));
}
`;

needingRootAnd().test('names the files that a loop hands to an add-on', async (t) => {
  const square = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>';
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': THUMBNAILS, 'square.svg': square });
  workspace.link('sharp');
  const { stdout, stderr } = await workspace.cli(...SUGGEST, 'main.ts');
  t.true(stdout.includes('+// @task @in {file} source @out {file} target\n'), stderr);
});

const SYNTAX = `import assert from 'node:assert'
class Base { constructor(readonly n: number) {} get twice() { return Number(2 * this.n) } }
class Derived extends Base {
  field = () => Number(this.m)
  constructor(private m: number) { const early = () => Number(m); super(early()) }
}
function* count(): Generator<number | undefined, void, number> { for (;;) { const n = yield; yield* [n, n + 1] } }
async function* later() { for (const n of [1]) yield await n }
const curry = (a: number) => async ({ b = 2 }) => await Promise.resolve(a + b)
function strict(this: unknown) { 'use strict'; return(String(typeof this)) }
function empty() {}
const fib = (n: number): number => n < 2 ? n : fib(n - 1) + fib(n - 2)
function loops(seen: unknown[]) {
  a: b: for (var i = 0; i < 3; i++) for (const key in { x: 1, y: 2 }) if (seen.push(key) % 2) continue b; else break a
  if (i) do seen.push(i++); while (i < 3)
  else while (i) seen.pop()
  for (;;) return seen.join('') + i
}
async function main() {
  const counter = count()
  counter.next()
  const derived = new Derived(3)
  const seen: unknown[] = []
  for await (const one of later()) seen.push(one, derived.twice, derived.field(), counter.next(5).value)
  seen.push(await curry(1)({}), strict(), empty(), fib(10), loops([]), require.main === module)
  assert.deepStrictEqual(seen, [1, 6, 3, 5, 3, 'undefined', undefined, 55, 'xx123', true])
  let last = 1
  for (let round = await 0; ; round++) {
    try { await Promise.reject(new Error()) } catch {}
    last = await new Promise((resolve) => setTimeout(resolve, 300, last + 1))
    if (round === 3) process.exit(0)
  }
}
void main()
`;

test('profiles CommonJS, classes, generators, async functions and loops of every form', async (t) => {
  const workspace = new Workspace(t, { 'main.ts': SYNTAX });
  const { status, stdout, stderr } = await workspace.cli(
    'suggest',
    '--write',
    '--min-speed-up',
    '99',
    'main.ts',
  );
  t.deepEqual([status, stdout, workspace.read('main.ts')], [0, '', SYNTAX], stderr);
  t.regex(stderr, /loop@28: blocked\n.* 4 rounds of [^]*No tags to propose/);
});

test('makes no request by itself, and with --allow-effects makes it once', async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${12 * ++requests}`)).listen(0, '127.0.0.1');
  t.teardown(() => void server.close());
  await once(server, 'listening');
  const source = `const url = 'http://127.0.0.1:${(server.address() as AddressInfo).port}/';
const count = Number(await (await fetch(url, { method: 'POST' })).text());
for (let n = 0; n < count; n++) console.log(n, ${SLEEP.slice(0, -1)});
`;
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': source });
  const refused = await workspace.cli(...SUGGEST, 'main.ts');
  t.deepEqual([refused.status, refused.stdout, requests], [1, '', 0]);
  t.regex(refused.stderr, /127\.0\.0\.1[^]*--allow-effects/);

  const { stdout, stderr } = await workspace.cli(...SUGGEST, '--allow-effects', 'main.ts');
  t.is(applyPatch(source, stdout), source.replace('for (', '// @task\nfor ('), stderr);
  t.is(requests, 1);
});

test('stops a program before it writes outside the working directory', async (t) => {
  const other = new Workspace(t, { 'data.txt': 'kept' });
  const workspace = new Workspace(t, { 'main.cjs': 'require("fs").writeFileSync(process.argv[2], "lost");' });
  const { status, stderr } = await workspace.cli(
    'suggest',
    '--allow-effects',
    'main.cjs',
    other.path('data.txt'),
  );
  t.deepEqual([status, other.read('data.txt')], [1, 'kept']);
  t.regex(stderr, /The program writes to .*data\.txt/);
});

test('proposes nothing for a run that fails', async (t) => {
  const workspace = new Workspace(t, {
    'main.ts': 'function fail() { throw new Error("no input"); }\nfail();',
  });
  const { status, stdout, stderr } = await workspace.cli('suggest', '--write', 'main.ts');
  t.deepEqual([status, stdout], [1, '']);
  t.regex(stderr, /ended with exit code 1[^]*no input\n\s+at fail \(.*main\.ts:1:/);
});
