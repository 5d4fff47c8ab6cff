import test from 'ava';
import { applyPatch } from 'diff';
import { peakReady, readEvents } from '../../scripts/harness/events.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

// The work is sleep, which takes its time on any machine and no CPU.
const WORK = `\uFEFFimport { readFileSync, writeFileSync } from 'node:fs';

/** Copies a file, slowly. */
export function convert(source: string, n: number, sizes: Int32Array): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  const text = readFileSync(source, 'utf8');
  writeFileSync(\`copy-\${n}.txt\`, text);
  sizes[0] = text.length + n;
}
`.replaceAll('\n', '\r\n');

const TAGGED = WORK.replace(
  '/** Copies a file, slowly. */',
  '/**\r\n * Copies a file, slowly.\r\n * @task\r\n * @in {file} source\r\n * @out {file} `copy-${n}.txt`\r\n * @inout sizes\r\n */',
);

const MAIN = `import { convert } from './work.js';
const sizes = new Int32Array(8);
for (let n = 0; n < 8; n++) convert(process.argv[3], n, sizes.subarray(n, n + 1));
console.log(process.argv[2], sizes.join());
`;

test('prints a patch, and with --write makes the program parallel', async (t) => {
  const workspace = new Workspace(t, { ...ES_PACKAGE, 'main.ts': MAIN, 'work.ts': WORK, 'in.txt': 'abc' });
  const output = '--help 3,4,5,6,7,8,9,10\n';
  const shown = await workspace.cli('suggest', '--write', 'main.ts', '--help', 'in.txt');
  t.is(shown.status, 0, shown.stderr);
  t.true(shown.stderr.startsWith(output));
  t.regex(shown.stderr, /work\.ts:4:17: convert: make it a task\n {2}\d+% of the run, 8 calls of/);
  t.is(applyPatch(WORK, shown.stdout), TAGGED);
  t.is(workspace.read('work.ts'), TAGGED);
  t.is(workspace.read('main.ts'), MAIN);

  workspace.env.SUPERSCALAR_EVENTS = workspace.path('events');
  const run = await workspace.cli('run', '--workers', '4', 'main.ts', '--help', 'in.txt');
  t.is(run.stdout, output);
  t.true(peakReady(readEvents(workspace.path('events'))) > 1);
});

const SYNTAX = `import { execFileSync } from 'node:child_process'
class Base { constructor(readonly n: number) {} get twice() { return 2 * this.n } }
class Derived extends Base {
  field = () => this.m
  constructor(private m: number) { const early = () => m; super(early()) }
}
function* count(): Generator<number | undefined, void, number> { const n = yield; yield* [n, n + 1] }
async function* later() { yield await 1 }
const curry = (a: number) => async ({ b = 2 }) => await Promise.resolve(a + b)
function strict(this: unknown) { 'use strict'; return(typeof this) }
function empty() {}
const fib = (n: number): number => n < 2 ? n : fib(n - 1) + fib(n - 2)
async function copy(job: { from: string }, to: string) {
  try { await Promise.reject(new Error()) } catch {}
  await new Promise((resolve) => setTimeout(resolve, 200))
  execFileSync(process.execPath, ['-e', 'fs.copyFileSync(...process.argv.slice(1))', job.from, to])
}
async function main() {
  const counter = count()
  counter.next()
  const derived = new Derived(3)
  for await (const one of later()) console.log(one, derived.twice, derived.field(), counter.next(5).value)
  console.log(await curry(1)({}), strict(), empty(), fib(10), require.main === module)
  for (const name of ['a', 'b', 'c', 'd']) await copy({ from: 'main.ts' }, name + '.out')
  process.exit(0)
}
void main()
`;

test('profiles CommonJS, classes, generators, async functions and external programs', async (t) => {
  const workspace = new Workspace(t, { 'main.ts': SYNTAX });
  const { status, stdout, stderr } = await workspace.cli('suggest', 'main.ts');
  t.is(workspace.read('main.ts'), SYNTAX);
  t.is(status, 0, stderr);
  t.true(stderr.startsWith('1 6 3 5\n3 undefined undefined 55 true\n'), stderr);
  t.regex(stderr, /It starts a program/);
  t.true(stdout.includes('+ * @in {file} job.from\n+ * @out {file} to\n+ */\n async function copy'), stdout);
});

test('proposes nothing for a run that fails', async (t) => {
  const workspace = new Workspace(t, {
    'main.ts': 'function fail() { throw new Error("no input"); }\nfail();',
  });
  const { status, stdout, stderr } = await workspace.cli('suggest', '--write', 'main.ts');
  t.deepEqual([status, stdout], [1, '']);
  t.regex(stderr, /no input\n\s+at fail \(.*main\.ts:1:[^]*ended with exit code 1/);
});
