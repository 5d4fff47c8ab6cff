import { join } from 'node:path';
import test from 'ava';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

// Its stated cost makes the task small in a chain, and never elsewhere, however busy the machine is.
const { cwd, main } = build(
  'chains',
  `/** @task @cost 0.0015 */ function step(n: number, ms: number) { sleep(ms); return n % 7; }
  let value = 0;
  for (let i = 0; i < 1500; i++) value = step(value + i, 1.5);
  const others = [];
  for (let i = 0; i < 4; i++) others.push(step(i, 100));
  console.log(value, others.join());`,
);

test('a chain through computed values goes back to the main thread, and the loop after it does not', async (t) => {
  const file = join(cwd, 'events.jsonl');
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_EVENTS: file };
  const { stdout } = await runNode([main], { cwd, env, timeoutMs: 120_000 });
  const places = readEvents(file).map(({ where }) => where);
  t.is(stdout, `${((1499 * 1500) / 2) % 7} 0,1,2,3\n`);
  t.true(places.slice(0, 1500).filter((where) => where === 'main').length > 16);
  t.deepEqual(places.slice(1500), ['worker', 'worker', 'worker', 'worker']);
});
