import test from 'ava';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

const LIBRARY = {
  'node_modules/tools/package.json': '{ "name": "tools", "type": "module", "main": "index.js" }',
  'node_modules/tools/data.txt': 'part of the package',
  'node_modules/tools/index.js': `
    import { readFileSync } from 'node:fs';
    export const median = (values) => values.sort()[values.length >> 1];
    export const addTo = (values, amount) => values.forEach((value, i) => (values[i] = value + amount));
    export const data = () => readFileSync(new URL('data.txt', import.meta.url), 'utf8');
    export class Words { list = []; add(word) { this.list.push(word); } count() { return this.list.length; } }`,
};

/** Each finding as "line code: fix". */
function findingsIn(stderr: string): string[] {
  const findings = stderr.matchAll(/^main\.ts:(\d+):\d+: error: .* \[([\w-]+)\]\n.*\n.*\n {2}fix: (.*)/gm);
  return [...findings].map(
    ([, line, code, fix]) => `${line} ${code}: ${fix.replace(/(,| in place| \().*/, '')}`,
  );
}

test('wrong memory tags are found, each once', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    ...LIBRARY,
    'main.ts': `import { addTo, median } from 'tools';
/** @task @in values */ function middle(values: number[]) { return median(values); }
/** @task */ function untagged(box: { values: Uint8Array }) { return median(box.values); }
/** @task @out row */ function half(row: Float64Array) { row.fill(1, 0, 3); }
/** @task @out {value} list */ function first(list: string[]) { list[0] = 'x'; }
/** @task @out sums */ function add(sums: Float64Array) { addTo(sums, 2); }
let best = 0, next = 0, scale = 1, calls = 0;
/** @task @out best */ function keep(n: number) { if (n > best) best = n; }
const memo = new Map<number, number>();
/** @task @local memo, next */ function label(n: number) { memo.set(n, n); return memo.get(n)! + next++; }
/** @task @local scale */ function scaled(n: number) { return n * scale; }
/** @task @local calls */ function count() { calls++; }
/** @task */ async function draw() { return Math.random(); }
function unique(words: string[]) {
  const seen = new Set<string>();
  /** @task @local seen */ const isNew = (word: string) => seen.size < seen.add(word).size;
  return words.filter(isNew);
}
for (const n of [1, 2, 3]) {
  scale = 10 * n;
  middle([3, n, 1]); untagged({ values: Uint8Array.of(3, 1) });
  half(new Float64Array(8)); first(['a', 'b']); add(new Float64Array(2)); keep(n); count(); await draw();
  console.log(label(n), scaled(n));
}
console.log(best, calls, unique(['a', 'b', 'a']).join());`,
  });
  const { status, stdout, stderr } = await space.cli('verify', 'main.ts');
  // The tag on line 11 is true, since workers repeat the assignment to scale.
  t.deepEqual(findingsIn(stderr), [
    '2 changes-input: Write @inout values',
    '3 changes-input: Add @inout box',
    '4 partial-output: Write @inout row',
    '5 partial-output: Write @inout list',
    '6 reads-output: Write @inout sums.',
    '8 reads-output: Write @inout best.',
    '10 local-affects-result: Write @inout next',
    '25 local-affects-result: Write @inout calls',
    '13 unstable-result: Pass the seed',
    '16 local-affects-result: Write @inout seen',
  ]);
  t.regex(
    stderr,
    /leaves 5 of the 8 elements of row unwritten.*\n {2}4 \| \/\*\* @task @out row.*\n.* {16}\^{3}\n/,
  );
  t.is(stdout, '1 10\n3 40\n5 90\n3 3 a,b\n');
  t.is(status, 1);
});

test('wrong and missing file tags are found, and the files are written once', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'part1.txt': 'one',
    'main.ts': `import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
/** @task */ function read(job: { source: string }) { return fs.readFileSync(job.source, 'utf8'); }
/** @task */ function page(n: number) { fs.writeFileSync(\`p\${n}.html\`, fs.readFileSync('part1.txt')); }
/** @task @in file */ function stamp(file: string) { fs.appendFileSync(file, '!'); }
/** @task @out log */ function note(log: string) { fs.appendFileSync(log, 'x'); }
/** @task @in from */ function copy(from: string, to: string) { execFileSync('cp', [from, to]); }
/** @task @out file */ function now(file: string) { fs.writeFileSync(file, String(process.hrtime.bigint())); }
for (const n of [1, 2]) {
  read({ source: 'part1.txt' }); page(n); stamp('part1.txt'); note('log'); copy('log', 'log' + n); now('time');
}
process.exit(0);`,
  });
  const { status, stderr } = await space.cli('verify', 'main.ts');
  t.deepEqual(findingsIn(stderr), [
    '3 undeclared-file: Add @in {file} job.source',
    "4 undeclared-file: Add @in {file} 'part1.txt'",
    '4 undeclared-file: Add @out {file} `p${n}.html`',
    '5 changes-input: Write @inout file',
    '6 reads-output: Write @inout log',
    '7 undeclared-file: Add @out {file} to',
    '8 unstable-result: Pass the seed',
  ]);
  const contents = ['part1.txt', 'p2.html', 'log', 'log1'].map((name) => space.read(name));
  t.deepEqual(contents, ['one!!', 'one!', 'xx', 'x']);
  t.is(status, 1);
});

test('a correct program has no findings, and what was not checked is said', async (t) => {
  const space = new Workspace(t, {
    ...LIBRARY,
    'main.mts': `import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { data, Words } from 'tools';
/** @task @in from @out to */
function double(from: Float64Array, to: Float64Array) { from.forEach((x, i) => (to[i] = 2 * x)); }
/** @task @out grid */
function fill(grid: { side: number; cells: number[] }) { for (let i = 0; i < grid.side; i++) grid.cells[i] = i; }
/** @task @out row */
function fail(row: Uint8Array) { row[0] = 1; throw new RangeError('no'); }
const memo = new Map<number, number>();
const words = new Words();
words.add('a');
/** @task @local memo, words */
function square(n: number) {
  console.error('at', process.hrtime.bigint());
  if (!memo.has(n)) memo.set(n, n * n * words.count());
  return memo.get(n);
}
/** @task @out file */
async function save(file: string) {
  await fs.promises.mkdir('out', { recursive: true });
  const folder = fs.mkdtempSync('scratch');
  fs.writeFileSync(folder + '/part', data());
  fs.renameSync(folder + '/part', file);
  fs.rmdirSync(folder);
  return gzipSync(fs.readFileSync(file));
}
/** @task */ function apply(f: () => number) { return f(); }
/** @task */ function unused() {}
const [a, b] = [Float64Array.of(1, 2), new Float64Array(2)];
for (const n of [2, 2]) {
  double(a, b); double(b, b.subarray(0)); fill({ side: 2, cells: [7, 7] });
  try { fail(new Uint8Array(2)); } catch {}
  await save('out/file');
  console.log(square(n), apply(n.valueOf.bind(n)), b.join(), process.argv[2]);
}`,
  });
  const { status, stdout, stderr } = await space.cli('verify', 'main.mts', '--flag');
  t.is(stdout, '4 2 4,8 --flag\n'.repeat(2), stderr);
  t.regex(stderr, /In the parallel run, \d+ of 14 calls ran on the main thread/);
  t.deepEqual(stderr.replace(/^at \d+n$|:\d+: note|.*In the parallel run.*\n/gm, '').split('\n'), [
    '',
    '',
    'main.mts:28: 2 of 2 calls went unchecked. Task apply is given a function in f.',
    'main.mts:29: Task unused was never called.',
    'superscalar: The outputs agree: the exit code, 2 of 4 printed lines and 1 file.',
    'superscalar: Left out, since sequential runs differ there too: stderr, line 1; stderr, line 2.',
    'superscalar: no findings; checked 12 of 14 calls; the whole run agrees.',
    '',
  ]);
  t.is(status, 0);
});

test('a request reaches its server once, and a failed program fails the command', async (t) => {
  const space = new Workspace(t, {
    'main.cts': `import http from 'node:http';
/** @task */ async function ask(port: number) { return (await fetch('http://127.0.0.1:' + port)).text(); }
let requests = 0;
const server = http.createServer((_, response) => response.end(String(++requests)));
server.listen(0, '127.0.0.1', async () => {
  console.log(await ask((server.address() as { port: number }).port));
  process.exit(3);
});`,
  });
  const { status, stdout, stderr } = await space.cli('verify', 'main.cts');
  t.is(stdout, '1\n');
  t.regex(
    stderr,
    /Task ask uses the network\.\n[^]*exit code 3\.\n.*checked 0 of 1 call; the whole run agrees\.\n$/,
  );
  t.is(status, 1);
});

test('a program that cannot be loaded is refused', async (t) => {
  const { status, stderr } = await new Workspace(t, {}).cli('verify', 'absent.ts');
  t.regex(stderr, /^superscalar: error: .*absent\.ts.*\n {2}fix: .*\n$/);
  t.is(status, 1);
});
