import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../compiler/build/build.js';
import { formatDiagnostics } from '../../../compiler/diagnostics/format.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';
import { writePrograms } from '../../fuzz/batch.js';
import { banner } from '../../fuzz/generate.js';
import { firstLargeSeed } from '../../fuzz/large.js';

const workspace = createWorkspace();

/** The oracle's verdicts on each part of the program, by its name. */
async function verdictsOn(entry: string, folder: string): Promise<Map<string, Set<string>>> {
  const { main, diagnostics, outputs } = buildProgram(entry, join(folder, 'built'));
  if (outputs.length === 0) throw new Error(formatDiagnostics(diagnostics));
  const link = join(folder, 'built/main.superscalar.mjs');
  const oracle = JSON.stringify(import.meta.resolve('./steady-oracle.js'));
  writeFileSync(link, readFileSync(link, 'utf8').replace(/".*"/, oracle));
  const { status, stderr } = await runNode(['--import', import.meta.resolve('tsx'), main], {
    cwd: folder,
    timeoutMs: 600_000,
  });
  if (status !== 0) throw new Error(stderr.slice(-2000));
  const parts = stderr
    .split(banner)
    .slice(1)
    .map((part) => part.trim().split('\n'));
  return new Map(parts.map(([name, ...verdicts]) => [name, new Set(verdicts)]));
}

test('nothing that is proved steady changes, in generated programs', async (t) => {
  const folder = join(workspace, 'generated');
  const seeds = Array.from(
    { length: Number(process.env.LARGE_PROGRAMS ?? 40) },
    (_, i) => firstLargeSeed + 1000 + i,
  );
  const verdicts = await verdictsOn(writePrograms(seeds, join(folder, 'source')), folder);
  const having = (verdict: string) =>
    [...verdicts].filter(([, found]) => found.has(verdict)).map(([seed]) => seed);
  t.deepEqual([...having('broken call'), ...having('broken stretch')], []);
  t.true(having('steady stretch').length > seeds.length / 20);
});

const TASKS = `
import { writeFileSync } from 'node:fs';
class Vector {
  constructor(readonly x: number, readonly y: number) {}
  get length() { return Math.hypot(this.x, this.y); }
  toString() { return 'at ' + this.x.toFixed(1); }
  add(other: Vector) { return new Vector(this.x + other.x, this.y + other.y); }
}
class Queue {
  #items: number[] = [];
  constructor(private readonly before: (a: number, b: number) => number) {}
  get size() { return this.#items.length; }
  push(item: number) { this.#items.push(item); this.#items.sort(this.before); }
  pop() { return this.#items.pop()!; }
}
class Tally {
  #seen: number[] = [];
  add(value: number) { this.#seen.push(value); }
}
class Index {
  readonly found: number[] = [];
  constructor(readonly words: Map<string, number[]>) {}
  /** @task */
  count(word: string) { return this.words.get(word)?.length ?? 0; }
  run() { for (const word of ['w1', 'w2']) this.found.push(this.count(word)); }
}
const numbers = Array.from({ length: 200 }, (_, i) => i);
const typed = Float64Array.from(numbers);
const points = numbers.map((i) => new Vector(i, i));
const edges = numbers.map((i) => [(i + 1) % 200, (i * 7) % 200]);
const index = new Index(new Map(numbers.map((i) => ['w' + i, [i]])));
/** @task */
function sum(values: ArrayLike<number>, n: number) { let s = 0; for (let i = 0; i < n; i++) s += Math.sin(values[i]); return s; }
/** @task */
function median(n: number) { return numbers.slice(n).sort((a, b) => a - b)[5]; }
/** @task @out row */
function paint(row: Float64Array, from: Float64Array) { for (let i = 0; i < row.length; i++) row[i] = from[i]; }
/** @task */
function nearest(all: Vector[], n: number) { return all.reduce((best, p) => (p.add(best).length < n ? p : best)); }
/** @task */
function reach(graph: number[][], start: number) {
  const seen = new Set([start]), depth = new Int32Array(graph.length), queue = new Queue((a, b) => depth[b] - depth[a]);
  for (queue.push(start); queue.size > 0; ) {
    const node = queue.pop();
    for (const next of graph[node]) if (!seen.has(next)) { seen.add(next); depth[next] = depth[node] + 1; queue.push(next); }
  }
  return Math.max(...depth);
}
/** @task */
function align(a: number[], n: number) {
  const table = Array.from({ length: n + 1 }, () => new Array<number>(n + 1).fill(0));
  for (let i = 1; i <= n; i++) for (let j = 1; j <= n; j++) table[i][j] = a[i] === a[j] ? a[i] : table[i - 1][j];
  return table[n];
}
function split(from: number, to: number): number {
  return to - from < 2 ? sum(typed, from) : split(from, from + 1) + split(from + 1, to);
}
`;

const usual = {
  'a total': 'let total = 0; for (let n = 0; n < 3; n++) total += sum(typed, n);',
  'a list of results': 'const all = []; for (const n of [1, 2]) all.push({ n, value: sum(numbers, n) });',
  'a map': 'const all = [1, 2].map(median);',
  'counts and output':
    'const stats = { calls: 0 }; for (const n of [1, 2]) { stats.calls++; console.log(`${sum(typed, n).toFixed(2)}`); }',
  files: 'for (const n of [1, 2]) writeFileSync(`${n}.json`, JSON.stringify(align(numbers, n)));',
  'an @out array':
    'const image = new Float64Array(8); for (let y = 0; y < 2; y++) paint(image.subarray(4 * y, 4 * y + 4), typed);',
  'instances, and a result that is one of them':
    'const best = new Map(); for (const n of [1, 2]) best.set(n, nearest(points, n));',
  'a search with a queue of its own': 'for (const n of [1, 2]) reach(edges, n);',
  'a class that only the main program uses':
    'const tally = new Tally(); for (const n of [1, 2]) tally.add(sum(numbers, n));',
  'a method': 'index.run();',
  recursion: 'split(0, 4);',
};

test('the usual loops and tasks are proved to leave their large input alone', async (t) => {
  const folder = join(workspace, 'usual');
  mkdirSync(folder);
  const parts = Object.entries(usual).map(
    ([name, code]) => `console.error('${banner}${name}');\n{ ${code} }`,
  );
  writeFileSync(join(folder, 'main.ts'), [TASKS, ...parts].join('\n'));
  const verdicts = await verdictsOn(join(folder, 'main.ts'), folder);
  for (const name of Object.keys(usual))
    t.deepEqual(verdicts.get(name), new Set(['steady stretch', 'steady call']), name);
});
