import test from 'ava';
import fc from 'fast-check';
import { Scheduler, Vertex } from '../../runtime/scout/scheduler.js';

const options = { seed: 1, numRuns: 400 };

/** A call adds up what it reads. It learns of its second input only from the value of its first. */
const programs = fc.array(
  fc.record({ reads: fc.array(fc.nat(), { maxLength: 3 }), fails: fc.nat(11).map((n) => n === 0) }),
  {
    minLength: 1,
    maxLength: 30,
  },
);
type Program = { reads: number[]; fails: boolean }[];

function inputsOf(program: Program, index: number, values: (number | undefined)[]): number[] {
  const direct = index === 0 ? [] : program[index].reads.map((read) => read % index);
  const first = values[direct[0]];
  return first === undefined ? direct : [...direct, first % index];
}

function compute(program: Program, index: number, values: (number | undefined)[]): number | undefined {
  const inputs = inputsOf(program, index, values).map((input) => values[input]);
  if (program[index].fails || inputs.includes(undefined)) return undefined;
  return inputs.reduce<number>((sum, value) => (31 * sum + value!) % 1009, index + 1);
}

function sequentially(program: Program): (number | undefined)[] {
  const values: (number | undefined)[] = [];
  for (const index of program.keys()) values.push(compute(program, index, values));
  return values;
}

/** Each choice either issues the next call or completes one of those that are running. */
function drive(
  program: Program,
  choices: number[],
  afterEachMove = (_steps: Vertex[], _values: (number | undefined)[]) => {},
) {
  const values: (number | undefined)[] = program.map(() => undefined);
  const [steps, running, started, dropped]: Vertex[][] = [[], [], [], []];
  const scheduler = new Scheduler<Vertex>({
    prepare(step) {
      for (const input of inputsOf(program, step.order, values)) scheduler.block(step, steps[input]);
    },
    start(step) {
      started.push(step);
      running.push(step);
    },
    drop: (step) => void dropped.push(step),
  });
  for (let move = 0; steps.length < program.length || running.length > 0; move++) {
    const choice = choices[move % choices.length];
    if (steps.length < program.length && (running.length === 0 || choice % 3 > 0)) {
      steps.push(new Vertex(steps.length));
      scheduler.issue(steps.at(-1)!);
    } else {
      const [step] = running.splice(choice % running.length, 1);
      values[step.order] = compute(program, step.order, values);
      if (program[step.order].fails) scheduler.fail(step);
      else scheduler.finish(step);
    }
    afterEachMove(steps, values);
  }
  return { values, steps, started, dropped };
}

const schedules = fc.array(fc.nat(), { minLength: 1, maxLength: 60 });

test('any order of completion gives the sequential values', (t) => {
  fc.assert(
    fc.property(programs, schedules, (program, choices) => {
      t.deepEqual(drive(program, choices).values, sequentially(program));
    }),
    options,
  );
});

test('each step either starts or is dropped, once, and none is left waiting', (t) => {
  fc.assert(
    fc.property(programs, schedules, (program, choices) => {
      const { steps, started, dropped } = drive(program, choices);
      const orders = [...started, ...dropped].map(({ order }) => order).sort((a, b) => a - b);
      t.deepEqual(orders, [...program.keys()]);
      t.true(steps.every(({ stage }) => stage === 'done' || stage === 'failed'));
    }),
    options,
  );
});

test('a step waits exactly as long as one of its inputs is unfinished', (t) => {
  fc.assert(
    fc.property(programs, schedules, (program, choices) => {
      drive(program, choices, (steps, values) => {
        const wrong = steps.filter(({ order, stage }) => {
          const isReady = inputsOf(program, order, values).every((input) => steps[input].stage === 'done');
          return stage === 'waiting' ? isReady : stage !== 'failed' && !isReady;
        });
        t.deepEqual(wrong, []);
      });
    }),
    options,
  );
});

test('a chain far deeper than the stack finishes in order', (t) => {
  const steps = Array.from({ length: 100_000 }, (_, order) => new Vertex(order));
  const finished: number[] = [];
  const scheduler = new Scheduler<Vertex>({
    prepare: (step) => (step.order > 0 ? scheduler.block(step, steps[step.order - 1]) : undefined),
    start(step) {
      if (step.order === 0) return;
      finished.push(step.order);
      scheduler.finish(step);
    },
    drop: () => t.fail(),
  });
  for (const step of steps) scheduler.issue(step);
  scheduler.finish(steps[0]);
  t.true(finished.length === steps.length - 1 && finished.every((order, index) => order === index + 1));
});
