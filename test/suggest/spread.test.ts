import test from 'ava';
import { obstacleInTrial } from '../../compiler/tools/suggest/spread.js';
import type { Subject } from '../../compiler/tools/suggest/subjects.js';
import { because } from '../../runtime/shared/reasons.js';

function judge(workerMs: number, calls: { tooShort?: number; ownShare?: number }, overlap = 5) {
  const losses = Object.fromEntries(
    (['tooShort', 'ownShare'] as const).flatMap((code) =>
      calls[code] ? [[code, { reason: because(code), calls: calls[code] }]] : [],
    ),
  );
  const subject = { name: 'work', probed: { isLoop: false } } as Subject;
  return obstacleInTrial(subject, 1000, { tasks: [{ name: 'work', workerMs, losses }], overlap });
}

test("the main thread's own share of the calls is no obstacle", (t) => {
  t.is(judge(250, { tooShort: 40, ownShare: 35 }), undefined);
  t.is(judge(250, { ownShare: 4 }, 1), undefined);
  t.regex(judge(900, {}, 1)!.reason, /each call waited/);
});

test('a trial that was too short for workers asks for a larger input', (t) => {
  t.regex(judge(0, { tooShort: 100 })!.fix, /^Try a larger input/);
});
