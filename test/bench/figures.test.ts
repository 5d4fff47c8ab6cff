import test from 'ava';
import { defaultWorkers } from '../../bin/bench/bench.js';
import { predict } from '../../bin/bench/predict.js';
import { type TracedCall, MAIN, type TracedRun } from '../../runtime/plugins/monitor/run.js';

interface Shape {
  readonly needs?: (id: number) => number[];
  readonly flight?: (id: number) => number;
  readonly worker?: number;
  readonly retireMs?: number;
  readonly programMs?: number;
}

/** 64 calls of 10 ms, as one worker would run them. */
function recording({
  needs = () => [],
  flight = () => 1,
  worker = 0,
  retireMs = 0,
  programMs = 0,
}: Shape): TracedRun {
  const calls = Array.from({ length: 64 }, (_, id): TracedCall => {
    const [start, end] = [10 * id, 10 * id + 10];
    return {
      id,
      task: 0,
      state: 'returned',
      issued: { time: 0, flight: flight(id) },
      ran: { worker, start, end },
      visit: { order: id, reached: start, retired: end + retireMs, args: '' },
      needs: needs(id).map((call) => ({ call, kind: 'result', name: 'x' })),
    };
  });
  const outline = { tasks: [{ file: 'a.ts', line: 1, name: 'work', inputs: [] }], marks: [], sources: [] };
  const header = { program: 'a.ts', host: '', cores: 1, workers: 1, outline };
  const stretches = [{ kind: 'program' as const, start: 640, end: 640 + programMs }];
  return { header, calls, stretches, samples: [], wallMs: 640 + programMs };
}

const speedUps = (shape: Shape) =>
  predict(recording(shape), 0, [4, 64, 1024]).speedUps.map(({ speedUp }) => speedUp);

test('the prediction follows the graph', (t) => {
  t.deepEqual(speedUps({}), [4, 64, 64]);
  t.deepEqual(speedUps({ needs: (id) => (id > 0 ? [id - 1] : []) }), [1, 1, 1]);
  // Eight chains, one after another in the program.
  t.deepEqual(speedUps({ needs: (id) => (id % 8 > 0 ? [id - 1] : []) }), [4, 8, 8]);
});

test('the prediction counts what is serial', (t) => {
  t.deepEqual(speedUps({ worker: MAIN }), [1, 1, 1]);
  t.deepEqual(speedUps({ flight: (id) => id >> 4 }), [4, 16, 16]);
  t.is(speedUps({ programMs: 640 })[2], 1280 / 650);
  t.is(speedUps({ retireMs: 0.5 })[2], 640 / (10 + 32));
});

test('a large machine is timed at powers of two', (t) => {
  t.deepEqual(defaultWorkers(3), [1, 2, 3]);
  t.deepEqual(defaultWorkers(12), [1, 2, 4, 8, 12]);
});
