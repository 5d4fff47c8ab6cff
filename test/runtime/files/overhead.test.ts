import test from 'ava';
import { Overhead } from '../../../runtime/effects/sandbox/overhead.js';

/** How many of 200 calls are run in a sandbox of 20 ms, if each has this much work of its own. */
function sandboxed(workMs: (call: number) => number, cores: number): number {
  const overhead = new Overhead(() => cores);
  let count = 0;
  for (let call = 0; call < 200; call++) {
    if (overhead.declines(0)) continue;
    count++;
    overhead.noteRun(20 + workMs(call), 10 + workMs(call));
    overhead.judge(0, 20 + workMs(call));
  }
  return count;
}

test('calls that are shorter than their sandbox run in place, unless many cores make up for it', (t) => {
  t.true(sandboxed(() => 3, 2) < 12);
  t.is(
    sandboxed(() => 3, 16),
    200,
  );
  t.is(
    sandboxed(() => 50, 2),
    200,
  );
});

test('a task whose calls grow longer returns to the workers', (t) => {
  t.true(sandboxed((call) => (call < 100 ? 1 : 500), 2) > 68);
});
