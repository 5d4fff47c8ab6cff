import test from 'ava';
import { Policy, restAfterFailuresMs } from '../../runtime/shared/policy/index.js';
import { StrideChoice } from '../../runtime/shared/policy/strides.js';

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

test('after a long round, small calls may lose more before they back off again', (t) => {
  const policy = new Policy([0]);
  t.true(policy.endsBackOff(200));
  for (let call = 0; call < 400; call++) policy.record(0, 0.001, 0.101, 0);
  t.false(policy.isLosing(0, false));
  for (let call = 0; call < 400; call++) policy.record(0, 0.001, 0.101, 0);
  t.true(policy.isLosing(0, false));
});

test('calls rest after a long run of failures, and not after a few or short ones', (t) => {
  t.deepEqual(
    [restAfterFailuresMs(4, 9000), restAfterFailuresMs(50, 100), restAfterFailuresMs(5, 400)],
    [0, 0, 1200],
  );
});

test('a stride grows until a call outweighs its comparison, and shrinks when rounds get long', (t) => {
  const choice = new StrideChoice();
  for (let call = 0; call < 40; call++) choice.record(choice.length, choice.length / 64, 1);
  t.is(choice.length, 512);
  t.true(choice.record(512, 2048, 1));
  t.is(choice.length, 2);
});

test('after a result that took far longer to take in than to make, only a longer round ends the back-off', (t) => {
  const policy = new Policy([0]);
  policy.record(0, 11, 330, 140);
  t.deepEqual([policy.wasCostly, policy.isLosing(0, false)], [true, true]);
  t.deepEqual([policy.endsBackOff(80), policy.endsBackOff(400)], [false, true]);
  policy.record(0, 500, 330, 0);
  t.false(policy.wasCostly);
});
