import test from 'ava';
import { compareOutcomes, judge } from '../../bin/bench/agreement.js';
import { defaultWorkers } from '../../bin/bench/bench.js';
import { predict } from '../../bin/bench/predict.js';
import type { BenchOutcome } from '../../bin/bench/runner.js';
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

test('only what is steady between sequential runs is compared', (t) => {
  const outcome = (stdout: string, files = {}, status = 0): BenchOutcome => ({
    ms: 0,
    status,
    stdout: Buffer.from(stdout),
    stderr: Buffer.alloc(0),
    files: new Map(Object.entries(files)),
  });
  const reference = outcome('42\n7 ms\n', { out: 'a' });
  const sequential = compareOutcomes(reference, outcome('42\n8 ms\n', { out: 'a' }));
  const differences = (other: BenchOutcome) =>
    judge(sequential, new Map([['P', compareOutcomes(reference, other)]])).differences;

  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'a' })), []);
  t.deepEqual(differences(outcome('41\n3 ms\n', { out: 'a' })), ['P: stdout, line 1: "41" in place of "42"']);
  t.deepEqual(differences(outcome('42\n', { out: 'a' })), ['P: stdout: from line 2, "" in place of "7 ms"']);
  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'b' })), ['P: the file out: other contents']);
  t.deepEqual(differences(outcome('42\n3 ms\n')), ['P: the file out: not written']);
  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'a' }, 1)), ['P: the exit code: 1 in place of 0']);
});

test('a large machine is timed at powers of two', (t) => {
  t.deepEqual(defaultWorkers(3), [1, 2, 3]);
  t.deepEqual(defaultWorkers(12), [1, 2, 4, 8, 12]);
});
