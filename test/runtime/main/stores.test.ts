// Calls that share a store do not wait for each other, and their logs replay from a checkpoint.
import { join } from 'node:path';
import test from 'ava';
import { peakReady, readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

const { cwd, main } = build(
  'stores',
  `const image = { width: 2, data: new Uint8Array(8).fill(9) };
  const signal = Float64Array.of(1, 2, 3, 4);
  const rows = [[1], [2], [3], [4]];
  const stats = { nodes: 0 };
  let total = 0.5;
  function put({ width, data }: typeof image, y: number) { data[y * width] = y; }
  function visit(n: number) { stats.nodes++; total += n; }
  /** @task */ function paint(y: number) { for (let i = 0; i < 1; i++) { sleep(100); put(image, y); } }
  /** @task */ function filter(y: number) { for (let i = 0; i < 1; i++) { sleep(100); signal[y] = signal[y] / 2; } }
  /** @task */ function double(y: number) { for (let i = 0; i < 1; i++) { sleep(100); rows[y][1] = 2 * rows[y][0]; } }
  /** @task */ function count(y: number) { for (let i = 0; i < 2; i++) { sleep(50); visit(y); } }
  for (let y = 0; y < 4; y++) { paint(y); filter(y); double(y); count(y); }
  console.log(image.data.join(), signal.join(), rows.join(), stats.nodes, total);`,
);

const EXPECTED = '0,9,1,9,2,9,3,9 0.5,1,1.5,2 1,2,2,4,3,6,4,8 8 12.5\n';

async function run(name: string, more: Record<string, string> = {}) {
  const file = join(cwd, `${name}.jsonl`);
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: file, ...more };
  return { ...(await runNode([main], { cwd, env, timeoutMs: 60_000 })), events: readEvents(file) };
}

test.serial('no call waits for another that has the same store', async (t) => {
  const { stdout, events } = await run('plain');
  t.is(stdout, EXPECTED);
  for (const name of ['paint', 'filter', 'double', 'count'])
    t.true(peakReady(events.filter(({ task }) => task === name)) >= 2, name);
});

test.serial('a checkpoint replays their logs', async (t) => {
  const env = { SUPERSCALAR_CHECKPOINT: join(cwd, 'checkpoint'), SUPERSCALAR_REPORT: '1' };
  t.is((await run('first', env)).stdout, EXPECTED);
  const { stdout, stderr } = await run('second', env);
  t.is(stdout, EXPECTED);
  t.regex(stderr, /16 replayed, 0 recorded, 0 not recorded/);
});
