// Between the rounds of a `map` that is one piece, packages are compared again only if the program can have run.
import test from 'ava';
import { AdjacentRounds } from '../../../runtime/main/adjacent-rounds.js';
import type { ActualCall } from '../../../runtime/main/program.js';

const CLAIM = { shared: '', local: '', required: [] };
const SUBJECT = {};

/** The rounds in which the packages are read. Those in `inPlace` do not retire. */
function roundsThatRead(list: number[], inPlace: number[] = [], task: object = {}, prints = false): number[] {
  const adjacent = new AdjacentRounds();
  const site = { id: 0, task: { assigns: [], ...task } } as unknown as ActualCall;
  const read: number[] = [];
  const round = (n: unknown): void => {
    adjacent.digestsOf(site, SUBJECT, () => (read.push(n as number), CLAIM));
    if (!inPlace.includes(n as number)) adjacent.noteRetired(site, CLAIM, prints);
  };
  for (let run = 0; run < 2; run++) list.forEach(adjacent.follow(0, list, 'forEach', round));
  return read;
}

test('each run reads them once, and again after a round in place', (t) => {
  t.deepEqual(roundsThatRead([0, 1, 2, 3]), [0, 0]);
  t.deepEqual(roundsThatRead([0, 1, 2, 3], [1]), [0, 2, 0, 2]);
});

test('they are read after anything else that can run code, or change what they hold', (t) => {
  class Steps extends Array<number> {}
  const all = [0, 1, 0, 1];
  t.deepEqual(roundsThatRead(Object.defineProperty([0, 1, 2], 1, { get: () => 1 })), all);
  t.deepEqual(roundsThatRead(new Proxy([0, 1], {})), all);
  t.deepEqual(roundsThatRead(Steps.of(0, 1)), all);
  t.deepEqual(
    roundsThatRead(Object.assign([0, 1], { forEach: (each: Function) => [each(0), each(1)] })),
    all,
  );
  t.deepEqual(roundsThatRead([0, 1], [], { assigns: [3] }), all);
  t.deepEqual(roundsThatRead([0, 1], [], {}, true), all);
});

test('one look follows the rounds that run in place, before any other code does', (t) => {
  const adjacent = new AdjacentRounds();
  const site = { id: 0, task: {} } as ActualCall;
  const steps: string[] = [];
  const list = [0, 1, 2, 3, 4];
  const round = (n: unknown): void => {
    if (n === 0 || n === 2) adjacent.digestsOf(site, SUBJECT, () => (steps.push('read'), CLAIM));
    steps.push(String(n));
    adjacent.afterRounds(site.task, () => steps.push('look'));
    if (n === 3) throw new Error('ends the rounds');
  };
  t.throws(() => list.forEach(adjacent.follow(0, list, 'forEach', round)));
  adjacent.afterRounds(site.task, () => steps.push('at once'));
  t.is(steps.join(), 'read,0,1,look,read,2,3,look,at once');
});

test('that look is not put off for an element that the last round has added', (t) => {
  const adjacent = new AdjacentRounds();
  const site = { id: 0, task: {} } as ActualCall;
  const list = [0];
  let looks = 0;
  const round = (): void => {
    adjacent.digestsOf(site, SUBJECT, () => CLAIM);
    list.push(1);
    adjacent.afterRounds(site.task, () => looks++);
  };
  list.forEach(adjacent.follow(0, list, 'forEach', round));
  t.is(looks, 1);
});
