// With default settings, the main thread runs calls itself, and workers join in where that pays.
import { join } from 'node:path';
import test from 'ava';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { usableCores } from '../../../runtime/shared/cores.js';
import { callsToLeave, paysToJoin } from '../../../runtime/shared/policy/joining.js';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { createLanes } from '../../../scripts/harness/lanes.js';
import { findDifference, observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';
import { writeTree } from '../../cluster/code-project.js';

const workspace = createWorkspace();
const withCores = usableCores() >= 2 ? test : test.skip;
let projects = 0;

const PACKAGE = `const tables = {};
let count = 0;
export const pause = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
export const square = (n) => n * n;
export const next = () => ++count;
export const lookUp = (name, n) => (tables[name] ??= [...name])[n % name.length];
export const settings = { suffix: '' };
export class Scale { constructor(by) { this.by = by; } of(n) { return this.by * n; } }`;

// Workers must start while a program lasts, and they would all compete for the cores just then.
const inLane = createLanes(2);
const MOST_RUNS = 3;

/**
 * Compares it with the sequential run, and gives where each call ran. A program cannot wait for workers without
 * becoming another. So if it ends before they have run `fewest` calls, as on a busy machine, it runs again.
 */
async function placesOf(t, main, fewest = 0) {
  const folder = join(workspace, `${projects++}`);
  writeTree(folder, {
    'node_modules/p/package.json': { type: 'module', main: 'index.js' },
    'node_modules/p/index.js': PACKAGE,
    'main.ts': `import * as fs from 'node:fs';\nimport * as p from 'p';\n${main}`,
  });
  const [cwd, events] = [join(folder, 'work'), join(folder, 'events.jsonl')];
  const expected = await observe(['--import', 'tsx', join(folder, 'main.ts')], { cwd });
  const built = buildProgram(join(folder, 'main.ts'), join(folder, 'built')).main;
  t.is(expected.status, 0, expected.stderr);
  for (let runs = 1; ; runs++) {
    const actual = await inLane(() => observe([built], { cwd, env: { SUPERSCALAR_EVENTS: events } }));
    t.is(findDifference(expected, actual), undefined);
    const places = readEvents(events).map(({ where, code }) => code ?? where);
    if (runs === MOST_RUNS || places.filter((place) => place === 'worker').length >= fewest) return places;
  }
}

withCores('a short program starts no worker', async (t) => {
  const main = `/** @task */ function add(n: number) { return p.square(n) + 1; }
    for (let n = 0; n < 4; n++) console.log(add(n));`;
  t.deepEqual(await placesOf(t, main), Array(4).fill('tooShort'));
});

withCores('nor does one with a large table', async (t) => {
  const main = `const prices = new Map(Array.from({ length: 100_000 }, (_, n) => ['item' + n, n]));
    /** @task */ function priceOf(n: number) { return prices.get('item' + n); }
    for (let n = 0; n < 4; n++) console.log(priceOf(n));`;
  t.deepEqual(await placesOf(t, main), Array(4).fill('tooShort'));
});

withCores('the calls that it has made itself are not explained as cancelled', async (t) => {
  const folder = join(workspace, `${projects++}`);
  writeTree(folder, {
    'node_modules/p/package.json': { type: 'module', main: 'index.js' },
    'node_modules/p/index.js': PACKAGE,
    // The pause gives the scout time to foresee the rest.
    'main.ts': `import * as p from 'p';
      /** @task */ function add(n: number) { return p.square(n) + 1; }
      for (let n = 0; n < 4; n++) { console.log(add(n)); if (n === 1) p.pause(400); }`,
  });
  const built = buildProgram(join(folder, 'main.ts'), join(folder, 'built')).main;
  const { stderr } = await observe([built], { cwd: join(folder, 'work'), env: { SUPERSCALAR_EXPLAIN: '1' } });
  t.regex(stderr, /4 calls/);
  t.notRegex(stderr, /Cancelled/);
});

withCores('rounds with files, later pieces and an error are shared with the workers', async (t) => {
  const places = await placesOf(
    t,
    `import { createHash } from 'node:crypto';
    const digests: string[] = [];
    try {
      // @task
      for (let n = 0; n < 400; n++) {
        p.pause(25);
        if (n === 160) throw new Error('at ' + n);
        const text = 'square ' + p.square(n);
        fs.writeFileSync(n + '.txt', text);
        digests.push(createHash('sha1').update(text).digest('hex'));
        console.log(n);
      }
    } catch (error) { console.log((error as Error).message, digests); }`,
    1,
  );
  t.deepEqual([places[0], places.includes('ownShare'), places.includes('worker')], ['tooShort', true, true]);
});

withCores('a worker sees what the calls of the main thread have left in files and packages', async (t) => {
  await placesOf(
    t,
    `/** @task @cost 1 */
    function step(n: number) {
      p.pause(20);
      if (n % 25 === 24) p.settings.suffix += '!';
      const before = n % 7 === 6 ? fs.readFileSync(n - 1 + '.txt', 'utf8') : '';
      fs.writeFileSync(n + '.txt', before + p.lookUp(n % 30 ? 'usual' : 'rare' + n, n) + p.settings.suffix);
      return n % 11 === 0 ? p.next() : 0;
    }
    for (let n = 0; n < 100; n++) console.log(step(n));`,
  );
});

withCores(
  "a package's instance, which calls are counted without, reaches the workers that join",
  async (t) => {
    const places = await placesOf(
      t,
      `/** @task @cost 1 */
    function measure(scale: p.Scale, n: number) { p.pause(25); return scale.of(n); }
    const scales = [new p.Scale(2), new p.Scale(3)];
    for (let n = 0; n < 160; n++) console.log(measure(scales[n % 2], n));`,
      1,
    );
    t.deepEqual([places[0], places.includes('worker')], ['tooShort', true], places.join());
  },
);

withCores('calls that need earlier results go to the workers alone', async (t) => {
  const places = await placesOf(
    t,
    `/** @task @cost 1 */
    function grow(n: number) { p.pause(25); return p.square(n) % 1009; }
    let row = [1, 2, 3, 4, 5, 6, 7, 8];
    for (let round = 0; round < 20; round++) row = row.map((n) => grow(n + round));
    console.log(row);`,
    1,
  );
  t.is(places.at(-1), 'worker', places.join());
});

withCores('workers that join after more calls than the scout has seen take the later ones', async (t) => {
  const places = await placesOf(
    t,
    `/** @task */
    function work(n: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10); return n * n; }
    let seed = 1;
    for (let step = 0; step < 150; step++) {
      const a = work(seed), b = work(seed + 1);
      if (a + b < 0) break;
      seed = (a + b) % 1000;
    }
    console.log(seed);`,
    1,
  );
  t.true(places.includes('worker'), places.join());
});

withCores('long calls are shared though short ones have just been counted', async (t) => {
  const places = await placesOf(
    t,
    `/** @task */
    function work(ms: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); return ms; }
    function batch(count: number, ms: number) { for (let n = 0; n < count; n++) console.log(work(ms)); }
    setTimeout(() => batch(2, 0));
    setTimeout(() => batch(2, 0), 3000);
    setTimeout(() => batch(14, 200), 3010);`,
    1,
  );
  t.true(places.includes('worker'), places.join());
});

test('heavy packages need more work in sight than light ones, and less where there are more cores', (t) => {
  const facts = { elapsedMs: 400, callMs: 10, statedMs: 0, callsLeft: 200, seesEnd: true, backgroundMs: 0 };
  t.true(paysToJoin({ ...facts, loadMs: 30, spareCores: 1 }));
  t.false(paysToJoin({ ...facts, loadMs: 200, spareCores: 1 }));
  t.true(paysToJoin({ ...facts, loadMs: 200, spareCores: 7 }));
  t.true(paysToJoin({ ...facts, loadMs: 200, spareCores: 1, statedMs: 100 }));
});

test('a core on which V8 is compiling for the main thread does not count as spare', (t) => {
  const facts = { elapsedMs: 400, callMs: 70, statedMs: 0, callsLeft: 130, seesEnd: true, loadMs: 150 };
  t.true(paysToJoin({ ...facts, backgroundMs: 20, spareCores: 1 }));
  t.false(paysToJoin({ ...facts, backgroundMs: 300, spareCores: 1 }));
  t.true(paysToJoin({ ...facts, backgroundMs: 300, spareCores: 3 }));
});

test('small calls need more work in sight than long ones', (t) => {
  const facts = { elapsedMs: 200, statedMs: 0, seesEnd: true, loadMs: 0, backgroundMs: 0, spareCores: 1 };
  t.true(paysToJoin({ ...facts, callMs: 10, callsLeft: 60 }));
  t.false(paysToJoin({ ...facts, callMs: 0.2, callsLeft: 3000 }));
  t.false(paysToJoin({ ...facts, callMs: 10, callsLeft: 25 }));
});

test('work whose end is out of sight is joined once it has lasted', (t) => {
  const facts = { callMs: 1, statedMs: 0, callsLeft: 0, loadMs: 30, backgroundMs: 0, spareCores: 1 };
  t.false(paysToJoin({ ...facts, elapsedMs: 100, seesEnd: false }));
  t.true(paysToJoin({ ...facts, elapsedMs: 1000, seesEnd: false }));
  t.false(paysToJoin({ ...facts, elapsedMs: 1000, seesEnd: true }));
});

test('a worker leaves the main thread the calls that fill its lead', (t) => {
  t.deepEqual([callsToLeave(25, 1000), callsToLeave(25, 5), callsToLeave(25, 0)], [1, 5, 256]);
});

withCores('a chain that begins on the main thread does not end the calls between its links', async (t) => {
  const places = await placesOf(
    t,
    `/** @task @cost 1 */
    function work(n: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100); return [n]; }
    /** @task */
    function merge(all: number[], more: number[]) { return [...all, ...more]; }
    let total: number[] = [];
    for (let n = 0; n < 40; n++) total = merge(total, work(n));
    console.log(total.join());`,
    1,
  );
  t.true(places.includes('worker'), places.join());
  t.false(places.includes('unforeseen') || places.slice(0, -1).includes('alone'), places.join());
});

withCores('a trace has each call of the main thread once, with the files that it needs', async (t) => {
  const folder = join(workspace, 'traced');
  writeTree(folder, {
    'main.ts': `import { appendFileSync } from 'node:fs';
      /** @task @inout {file} log */
      function note(log: string, n: number) { appendFileSync(log, n + '\\n'); }
      for (let n = 0; n < 4; n++) note('log.txt', n);
      await new Promise((resolve) => setTimeout(resolve, 500));`,
  });
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const trace = join(folder, 'run.trace');
  await observe([main], { cwd: join(folder, 'work'), env: { SUPERSCALAR_TRACE: trace } });
  const { calls } = readTrace(trace);
  t.deepEqual(
    calls.map(({ state, needs }) => [state, needs.map(({ call }) => call)]),
    [[], [0], [1], [2]].map((needs) => ['returned', needs]),
  );
});

withCores('workers join a program that runs one short loop again and again', async (t) => {
  const places = await placesOf(
    t,
    `/** @task */
    function step(n: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5); return n; }
    function sweep(from: number) { let sum = 0; for (let n = 0; n < 8; n++) sum += step(from + n); return sum; }
    let total = 0;
    for (const again of Array(100).fill(sweep)) total = again(total % 7);
    console.log(total);`,
    1,
  );
  t.true(places.includes('worker'));
});

withCores('rounds that start with a short call and go on with a long one have all the workers', async (t) => {
  const places = await placesOf(
    t,
    `/** @task */ function prepare(n: number) { return [n]; }
    /** @task @cost 1 */
    function work(list: number[]) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50); return list[0]; }
    for (let n = 0; n < 100; n++) console.log(work(prepare(n)));`,
    8,
  );
  t.deepEqual(places.slice(-4), Array(4).fill('worker'), places.join());
});
