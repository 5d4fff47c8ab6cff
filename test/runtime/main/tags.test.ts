// What the sequential run cannot show: tags that ask for something else, cancellation, and the report.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { peakOverlap, readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
const PAUSE =
  'function pause(ms: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); }';

async function run(name: string, source: string, env: Record<string, string> = {}) {
  const folder = join(workspace, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'main.ts'), `${source}\n${PAUSE}`);
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const [cwd, events] = [join(folder, 'work'), join(folder, 'events.jsonl')];
  const result = await observe([main], {
    cwd,
    timeoutMs: 60_000,
    env: { SUPERSCALAR_WORKERS: delegatingWorkers(3), SUPERSCALAR_EVENTS: events, ...env },
  });
  return { ...result, cwd, events: readEvents(events) };
}

test('@limit bounds the calls that run at once', async (t) => {
  const { events } = await run(
    'limit',
    '/** @task @limit 1 */ function work() { pause(40); }\nfor (let i = 0; i < 6; i++) work();',
  );
  t.is(events.filter(({ where }) => where === 'worker').length, 6);
  t.is(peakOverlap(events), 1);
});

test('@retries runs a lone call again, and the failed tries leave nothing', async (t) => {
  const { stdout, cwd } = await run(
    'retries',
    `import { writeFileSync } from 'node:fs';
    const tries = { count: 0 };
    /** @task @retries 2 @local tries */
    function flaky() {
      console.log('try', ++tries.count);
      writeFileSync('try-' + tries.count, '');
      if (tries.count < 3) throw new Error('not yet');
    }
    flaky();`,
  );
  t.is(stdout, 'try 3\n');
  t.deepEqual(
    [1, 2, 3].map((n) => existsSync(join(cwd, `try-${n}`))),
    [false, false, true],
  );
});

test('@timeout stops a call that never ends, and later calls still run', async (t) => {
  const { stdout } = await run(
    'timeout',
    `/** @task @timeout 1s */
    function spin(n: number) { while (n === 1); return n; }
    for (const n of [0, 1, 2]) try { console.log(spin(n)); } catch (error) { console.log((error as Error).name); }`,
  );
  t.is(stdout, '0\nTimeoutError\n2\n');
});

test('speculative calls that never end give their workers back', async (t) => {
  const { stdout, events } = await run(
    'endless',
    `/** @task */ function search(n: number) { if (n === 0) pause(300); while (n > 0); return true; }
    /** @task */ function later(n: number) { pause(50); return n; }
    // @speculate
    for (let n = 0; ; n++) if (search(n)) break;
    console.log([1, 2, 3].map(later).join());`,
  );
  t.is(stdout, '1,2,3\n');
  t.deepEqual(
    events.map(({ where }) => where),
    ['worker', 'worker', 'worker', 'worker'],
  );
});

test('the report names the calls that fell back, and why', async (t) => {
  const source =
    '/** @task */ function make(n: number): unknown { return () => n; }\nfor (const n of [1, 2]) make(n);';
  const { stderr } = await run('report', source, { SUPERSCALAR_REPORT: '1' });
  t.is(
    stderr,
    'superscalar: main.ts:1: 2 calls of make ran on the main thread: it gives back a function.\n  fix: Return plain data.\n',
  );
});

test('the stack of an error from a worker points into the source', async (t) => {
  const { stdout, events } = await run(
    'stack',
    `/** @task */ function fail(n: number) {
      throw new RangeError(String(n));
    }
    for (const n of [1, 2]) try { fail(n); } catch (error) { console.log((error as Error).stack!.split('\\n', 3).join()); }`,
  );
  t.is(events[0].where, 'worker');
  t.regex(stdout, /at fail \(.*main\.ts:2:13\), +at [^,]*main\.[jt]s:/);
});
