import test from 'ava';
import { Pace } from '../../../runtime/main/pace.js';

test('calls rest when the scout falls behind, unless the flight had overlapped some', (t) => {
  const pace = new Pace([0]);
  t.is(pace.restAfterOutrun(2, true), 0);
  t.is(pace.restAfterOutrun(2, false), 300);
  t.is(pace.restAfterOutrun(2, false), 600);
  t.is(pace.restAfterOutrun(2, true), 0);
});

test('a long task rests only when the scout has fallen behind twice in a row', (t) => {
  const pace = new Pace([0]);
  t.is(pace.restAfterOutrun(400, false), 0);
  t.is(pace.restAfterOutrun(400, false), 10_000);
});
