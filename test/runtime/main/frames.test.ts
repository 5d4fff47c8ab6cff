// Which calls share a batch, and that no batch holds up work which could overlap.
import { join } from 'node:path';
import test from 'ava';
import { MemberWriter } from '../../../runtime/values/codec/frame.js';
import { CannotTravel } from '../../../runtime/values/codec/index.js';
import { peakReady, readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

const { cwd, main } = build(
  'batches',
  `/** @task */ function work(n: number, ms: number) { if (ms > 0) sleep(ms); return n + 1; }
  /** @task */ function long(n: number) { sleep(500); return n; }
  /** @task */ function sign(value: bigint) { return value < 0n ? -1 : 1; }
  /** @task */ function larger(a: { n: number }, b: { n: number }) { return a.n > b.n ? a : b; }
  function slowly(n: number) { sleep(600); return n; }
  const cases: Record<string, () => number> = {
    small() {
      let sum = 0;
      for (let n = 0; n < 3000; n++) sum += work(n, 0);
      return sum;
    },
    objects() {
      const middle = { n: 1999 };
      let wins = 0;
      for (let n = 0; n < 3000; n++) wins += Number(larger({ n }, middle) === middle);
      return wins;
    },
    grown() {
      let sum = 0;
      for (let n = 0; n < 3012; n++) sum += work(n, n < 3000 ? 0 : 150);
      return sum;
    },
    overtaken() {
      let sum = 0;
      for (let n = 0; n < 3020; n++) sum += work(n, n < 3000 ? 0 : 150);
      return sum + work(slowly(0), 0);
    },
    behind() {
      for (let n = 0; n < 600; n++) work(n, 0);
      const first = long(1);
      const late = work(first, 0);
      const early = work(2, 0);
      return long(early) + late;
    },
    huge() {
      const values = [1n, -(1n << 5000n)];
      let sum = 0;
      for (let n = 0; n < 3000; n++) sum += sign(values[n < 2000 ? 0 : 1]);
      return sum;
    },
    held() {
      let sum = 0;
      for (let n = 0; n < 600; n++) sum += work(n, 0);
      const count = slowly(600);
      for (let n = 0; n < count; n++) sum += work(n, 0);
      return sum;
    },
  };
  console.log(cases[process.argv[2]]());`,
);

async function run(name: string) {
  const file = join(cwd, `${name}.jsonl`);
  const env = { SUPERSCALAR_WORKERS: '3', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: file };
  const { stdout } = await runNode([main, name], { cwd, env, timeoutMs: 60_000 });
  return { result: Number(stdout), events: readEvents(file) };
}

test.serial('small calls travel many at a time', async (t) => {
  const { result, events } = await run('small');
  t.is(result, (3000 * 3001) / 2);
  t.is(events.length, 3000);
  t.true(events.some(({ batch = 1 }) => batch >= 16));
});

test.serial('so do small calls with objects, which keep their identity', async (t) => {
  const { result, events } = await run('objects');
  t.is(result, 2000);
  t.true(events.some(({ batch = 1 }) => batch >= 16));
});

test.serial('calls that turn out long leave their batch, and overlap', async (t) => {
  const { result, events } = await run('grown');
  t.is(result, (3012 * 3013) / 2);
  t.true(peakReady(events.slice(3000)) >= 2);
});

test.serial(
  'so do those that had begun to run in place, since the scout was late with their batch',
  async (t) => {
    const { result, events } = await run('overtaken');
    t.is(result, (3020 * 3021) / 2 + 1);
    t.true(peakReady(events.slice(3000)) >= 2);
  },
);

test.serial('a call does not wait for a long one that only its neighbour needs', async (t) => {
  const { result, events } = await run('behind');
  t.is(result, 5);
  t.is(peakReady(events.filter(({ task }) => task === 'long')), 2);
});

test.serial('a call with a huge bigint travels alone', async (t) => {
  const { result, events } = await run('huge');
  t.is(result, 1000);
  t.true(events.slice(0, 2000).some(({ batch }) => batch !== undefined));
  t.true(events.slice(2000).every(({ batch }) => batch === undefined));
});

test('the inputs of a batch are bounded, however long the results that it takes prove to be', (t) => {
  const writer = new MemberWriter(512);
  const text = 'x'.repeat(1 << 20);
  const fill = (): void => {
    for (let member = 0; member < 8; member++) writer.token(text);
  };
  t.throws(fill, { instanceOf: CannotTravel });
});

test.serial('calls that a busy scout holds back run in place, and the epoch goes on', async (t) => {
  const { result, events } = await run('held');
  t.is(result, 600 * 601);
  t.is(events.length, 1200);
  t.true(events.slice(600).some(({ where }) => where === 'worker'));
});
