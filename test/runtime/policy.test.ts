import test from 'ava';
import { Policy } from '../../runtime/shared/policy.js';

test('calls back off when the scout falls behind, unless the epoch had overlapped some', (t) => {
  const policy = new Policy([0]);
  t.is(policy.backOffAfterOutrun(2, true), 0);
  t.is(policy.backOffAfterOutrun(2, false), 300);
  t.is(policy.backOffAfterOutrun(2, false), 600);
  t.is(policy.backOffAfterOutrun(2, true), 0);
});

test('a long task backs off only when the scout has fallen behind twice in a row', (t) => {
  const policy = new Policy([0]);
  t.is(policy.backOffAfterOutrun(400, false), 0);
  t.is(policy.backOffAfterOutrun(400, false), 10_000);
});

function firstBackOffMs(isChain: boolean): number {
  const policy = new Policy([0]);
  policy.record(0, 0.125, 16.125, 0);
  return policy.takeBackOff(0, isChain);
}

test('calls that may gain once the runtime is warm are tried again soon, and a chain is not', (t) => {
  t.is(firstBackOffMs(false), 100);
  t.is(firstBackOffMs(true), 1600);
});

test('a chain gives up on longer tasks than calls that might yet overlap do', (t) => {
  const policy = new Policy([0, 0]);
  for (let call = 0; call < 50; call++) policy.record(0, 2, 0.1, 2.3);
  t.true(policy.isLosing(0, true));
  t.false(policy.isLosing(0, false));
  policy.record(1, 50, 0.1, 50.3);
  t.false(policy.isLosing(1, true));
});
