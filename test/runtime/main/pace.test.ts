import test from 'ava';
import { Pace } from '../../../runtime/main/pace.js';

function firstRestMs(isChain: boolean): number {
  const pace = new Pace([0]);
  pace.record(0, 0.125, 16.125, 0);
  return pace.takeRest(0, isChain);
}

test('calls that may gain once the runtime is warm are tried again soon, and a chain is not', (t) => {
  t.is(firstRestMs(false), 100);
  t.is(firstRestMs(true), 1600);
});
