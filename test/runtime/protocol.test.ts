// The protocol between the main program, the scout and the workers, through random orders, cancellations and deaths.
import test from 'ava';
import { CallState } from '../../runtime/shared/slots.js';
import { body, generateProgram, randomNumbers, Simulation, type Statement } from './simulator.js';

const SEEDS = Number(process.env.SIMULATED_SEEDS ?? 60);

/** The states from which a call of a program without files, turns and awaits may come to each. */
const SOURCES = new Map<CallState, readonly CallState[]>([
  [CallState.Ready, [CallState.Waiting]],
  [CallState.Returned, [CallState.Running]],
  [CallState.Threw, [CallState.Running]],
  [CallState.Abandoned, [CallState.Waiting, CallState.Running]],
  [CallState.Void, [CallState.Waiting, CallState.Void]],
]);

function runInOrder(statements: readonly Statement[]): number[] {
  const results: number[] = [];
  for (const { task, from, constant } of statements)
    results.push(constant === 0 ? -1 : body(task, from === undefined ? 0 : results[from], constant));
  return results;
}

/** The other steps are exchanges, which can only start from their own state. */
function watchSteps({ board: { slots } }: Simulation, wrong: string[]): void {
  const check = (call: number, to: CallState): void => {
    if (!SOURCES.get(to)?.includes(slots.state(call)))
      wrong.push(`call ${call}: ${slots.state(call)} to ${to}`);
  };
  const [makeReady, end] = [slots.makeReady.bind(slots), slots.end.bind(slots)];
  slots.makeReady = (call, time) => (check(call, CallState.Ready), makeReady(call, time));
  slots.end = (call, state) => (check(call, state), end(call, state));
}

test('in any order, the results are the sequential ones, each step is legal, and nothing is left', (t) => {
  const total = new Map<string, number>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = randomNumbers(seed);
    const statements = generateProgram(random, 600);
    const simulation = new Simulation(random, statements);
    const wrong: string[] = [];
    watchSteps(simulation, wrong);
    t.deepEqual(simulation.run(), runInOrder(statements), `seed ${seed}`);
    t.deepEqual(wrong, [], `seed ${seed}`);
    t.is(simulation.board.arena.liveBytes, 0, `seed ${seed}`);
    const { retired, members, inPlace } = simulation.counts;
    t.is(retired + members + inPlace, statements.length, `seed ${seed}`);
    for (const [name, count] of Object.entries(simulation.counts))
      total.set(name, (total.get(name) ?? 0) + count);
  }
  t.log(total);
  for (const [name, count] of total) t.true(count >= SEEDS / 4, `too few ${name}`);
  t.true(total.get('inPlace')! < total.get('retired')! + total.get('members')!);
});
