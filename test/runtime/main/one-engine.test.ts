// Small calls travel in frames whatever else is going on.
import { join } from 'node:path';
import test from 'ava';
import { madeCalls } from '../../../runtime/plugins/monitor/run.js';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { WINDOW } from '../../../runtime/shared/slots.js';
import { Cluster } from '../../../scripts/harness/cluster.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';
import { needing } from '../monitor/tools.js';

const { cwd, main } = build(
  'one-engine',
  `/** @task */ function next(n: number) { if (n === 4999) console.log(n); return n + 10_000; }
  /** @task */ function first(values: Int32Array, by: Map<string, number>) { return { n: values[0] * by.get('factor')! }; }
  /** @task */ async function later(n: number) { await null; return n; }
  /** @task */ function draw() { return Math.random(); }
  const count = Number(process.argv[3]);
  const cases: Record<string, () => number | Promise<number>> = {
    pairs() {
      const made: number[] = [];
      for (let n = 0; n < count; n++) made.push(next(n));
      let sum = 0;
      for (let n = 0; n < count; n++) sum += next(made[n]);
      return sum;
    },
    arrays() {
      let sum = 0;
      for (let n = 0; n < count; n++) sum += first(Int32Array.of(n), new Map([['factor', 2]])).n;
      return sum;
    },
    async awaited() {
      let sum = 0;
      for (let n = 0; n < count; n++) sum += await later(n);
      return sum;
    },
    random() {
      const drawn: number[] = [];
      for (let n = 0; n < count; n++) drawn.push(draw());
      console.log(drawn.join('\\n'));
      return new Set(drawn).size;
    },
  };
  console.log(await cases[process.argv[2]]());`,
);

/** Slow workers let the scout fill the window before any task is known to be small. So many calls must fill it twice. */
const [FEWER, MORE] = [2 * WINDOW + 100, 5000];
const EXPECTED = { pairs: '4999\n112497500\n', arrays: '24995000\n', awaited: '12497500\n' };
let runs = 0;

async function run(name: string, count: number, settings: Record<string, string> = {}) {
  const file = join(cwd, `${runs++}.jsonl`);
  const env = {
    SUPERSCALAR_WORKERS: '2',
    SUPERSCALAR_INLINE: 'never',
    SUPERSCALAR_EVENTS: file,
    ...settings,
  };
  const result = await runNode([main, name, String(count)], { cwd, env, timeoutMs: 120_000 });
  return { ...result, isFramed: readEvents(file).some(({ batch = 1 }) => batch > 1) };
}

const recording = (name: string) => ({ SUPERSCALAR_CHECKPOINT: join(cwd, name), SUPERSCALAR_REPORT: '1' });
const counted = (replayed: number, recorded: number): string =>
  `superscalar: calls in the checkpoint: ${replayed} replayed, ${recorded} recorded, 0 not recorded.\n`;

for (const [name, stdout] of Object.entries(EXPECTED)) {
  test.serial(`${name}: a checkpoint replays each call, whichever frame it is in now`, async (t) => {
    const calls = name === 'pairs' ? 2 : 1;
    t.like(await run(name, FEWER, recording(name)), { stderr: counted(0, FEWER * calls), isFramed: true });
    const { stderr, ...longer } = await run(name, MORE, recording(name));
    t.like(longer, { stdout });
    t.is(stderr, counted(FEWER * calls, (MORE - FEWER) * calls));
  });
}

test.serial('equal calls in frames each get back the result that they had', async (t) => {
  const first = await run('random', MORE, recording('random'));
  t.true(first.isFramed);
  const again = await run('random', MORE, recording('random'));
  t.is(again.stderr, counted(MORE, 0));
  t.true(again.stdout.endsWith(`\n${MORE}\n`));
  // Several workers keep the order only while none is held up. A late frame leaves spare records, which one more call finds.
  const { stdout, stderr } = await run('random', MORE + 1, {
    ...recording('random'),
    SUPERSCALAR_WORKERS: '1',
  });
  if (stderr !== counted(MORE, 1)) t.is(stderr, counted(MORE + 1, 0));
  else t.deepEqual(stdout.split('\n', MORE), first.stdout.split('\n', MORE));
});

test.serial('a trace shows each member of a frame, and what it needed', async (t) => {
  const trace = join(cwd, 'trace.json');
  const { stdout, stderr } = await run('pairs', MORE, { SUPERSCALAR_TRACE: trace, SUPERSCALAR_EXPLAIN: '1' });
  t.is(stdout, EXPECTED.pairs);
  t.regex(stderr, /10,000 calls, of which [\d,]+ travelled in batches/);
  const { calls } = readTrace(trace);
  const made = madeCalls({ calls });
  t.deepEqual(
    made.map(({ visit }) => Number(visit.args)),
    made.map((_, order) => (order < MORE ? order : order - MORE + 10_000)),
  );
  const members = made.filter(({ visit }) => visit.frame !== undefined);
  t.true(members.every(({ visit }) => Number(visit.result) === Number(visit.args) + 10_000));
  const needs = members.flatMap(({ visit, needs }) =>
    needs.map(({ call }) => visit.order - calls[call].visit!.order),
  );
  t.deepEqual(new Set(needs), new Set([MORE]));
});

needing('redis-server').test('frames run on remote workers, and are recorded', async (t) => {
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  await cluster.addWorker('one');
  const remote = { ...recording('remote'), SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_WORKERS: '0' };
  t.like(await run('arrays', 6000, remote), { stdout: '35994000\n', isFramed: true });
  const { stdout, stderr } = await run('arrays', 6300, remote);
  t.is(stdout, '39683700\n');
  t.true(stderr.includes(counted(6000, 300)), stderr);
});
