// What the scout keeps of a frame that has finished.
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import test from 'ava';
import type { TaskInfo } from '../../runtime/manifest.js';
import { Classes } from '../../runtime/values/classes.js';
import { ResultWriter } from '../../runtime/values/codec/frame.js';
import { Frame } from '../../runtime/scout/frame.js';
import { Future } from '../../runtime/scout/future.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc') as () => void;

/** Two members take `input`. The first returns it, and the second returns 7. */
function finishFrame(input: object): Future[] {
  const realm = new Classes();
  const frame = new Frame(0, 0, {} as TaskInfo, 0);
  const outcome = new ResultWriter(realm);
  const futures = [input, 7].map((result) => {
    outcome.add(result, [input]);
    return frame.add(0, false, [], [input]);
  });
  frame.absorb(outcome.written(), realm);
  frame.stage = 'done';
  return futures;
}

test('a result that is an input is that very object', (t) => {
  const input = { n: 1 };
  t.is(Future.peek(finishFrame(input)[0]), input);
});

test('one result does not keep the inputs of its frame alive', async (t) => {
  const input = new WeakRef({ n: 1 });
  const number = finishFrame(input.deref()!).pop();
  await setImmediate();
  collect();
  t.is(input.deref(), undefined);
  t.is(Future.peek(number), 7);
});
