import test from 'ava';
import { Pace } from '../../../runtime/main/pace.js';

test('calls back off when the scout falls behind, unless the epoch had overlapped some', (t) => {
  const pace = new Pace([0]);
  t.is(pace.backOffAfterOutrun(2, true), 0);
  t.is(pace.backOffAfterOutrun(2, false), 300);
  t.is(pace.backOffAfterOutrun(2, false), 600);
  t.is(pace.backOffAfterOutrun(2, true), 0);
});

test('a long task backs off only when the scout has fallen behind twice in a row', (t) => {
  const pace = new Pace([0]);
  t.is(pace.backOffAfterOutrun(400, false), 0);
  t.is(pace.backOffAfterOutrun(400, false), 10_000);
});

function firstRestMs(isChain: boolean): number {
  const pace = new Pace([0]);
  pace.record(0, 0.125, 16.125, 0);
  return pace.takeBackOff(0, isChain);
}

test('calls that may gain once the runtime is warm are tried again soon, and a chain is not', (t) => {
  t.is(firstRestMs(false), 100);
  t.is(firstRestMs(true), 1600);
});

test('a chain gives up on longer tasks than calls that might yet overlap do', (t) => {
  const pace = new Pace([0, 0]);
  for (let call = 0; call < 50; call++) pace.record(0, 2, 0.1, 2.3);
  t.true(pace.isLosing(0, true));
  t.false(pace.isLosing(0, false));
  pace.record(1, 50, 0.1, 50.3);
  t.false(pace.isLosing(1, true));
});
