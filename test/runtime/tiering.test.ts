import test from 'ava';
import { Tiering } from '../../runtime/shared/tiering.js';

/** The calls at which V8's budget changes, and to what multiple of the usual. */
function changes(workMsOf: (call: number) => number) {
  const seen: number[][] = [];
  let call = 0;
  const tiering = new Tiering((budget) => seen.push([call, budget / 67_584]));
  while (++call <= 20_000) tiering.noteCalls(1, workMsOf(call));
  return seen.join(' ');
}

test('V8 waits longer only while calls are few and long', (t) => {
  t.is(
    changes(() => 1),
    '16,8 8192,1',
  );
  t.is(
    changes(() => 0.05),
    '',
  );
  t.is(
    changes((call) => (call === 1 ? 20 : 0.01)),
    '16,8 128,1',
  );
});

test('the members of a batch count as calls, and code that runs alone does not wait', (t) => {
  const seen: number[] = [];
  const tiering = new Tiering((budget) => seen.push(budget / 67_584));
  tiering.noteCalls(16, 16);
  tiering.noteIdle();
  t.deepEqual(seen, [8, 1]);
  tiering.noteCalls(1, 1);
  t.deepEqual(seen, [8, 1, 8]);
  tiering.noteCalls(500, 2);
  t.deepEqual(seen, [8, 1, 8, 1]);
});
