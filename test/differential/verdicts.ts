import { type CallEvent, countPlaces } from '../../scripts/harness/events.js';

/** Fewer calls may come from statements outside the loop, or each from a run of the loop with one round. */
const FEWEST_CALLS = 3;
/** On a busy machine, a shorter call may be over before the next has been foreseen. */
const SHORTEST_CALL_MS = 10;

/** Whether any two of them could have run at one moment, as far as the clock can show that. */
function overlap(own: readonly CallEvent[], all: readonly CallEvent[]): boolean {
  const onWorkers = own.filter(({ where }) => where === 'worker');
  const meet = (a: CallEvent, b: CallEvent): boolean =>
    a !== b && b.where === 'worker' && (a.ready ?? a.start) < b.end && (b.ready ?? b.start) < a.end;
  // The calls inside a split call stand for it.
  if (own.some(({ code }) => code === 'split')) return true;
  // Of very few calls, timing decides how many a wrong prediction takes with it.
  if (onWorkers.length === 1 && own.length - 1 <= FEWEST_CALLS) return true;
  if (onWorkers.length < 2) return onWorkers.some((event) => all.some((other) => meet(event, other)));
  return (
    onWorkers.filter(({ start, end }) => end - start >= SHORTEST_CALL_MS).length < FEWEST_CALLS ||
    onWorkers.some((event) => event.batch !== undefined || all.some((other) => meet(event, other)))
  );
}

/** A loop that `check` calls parallel. */
export interface Claim {
  readonly place: string;
  readonly tasks: readonly string[];
}

/** The claims whose calls ran one after the other. The run must have had workers enough. */
export function falseClaims(claims: readonly Claim[], events: readonly CallEvent[]): string[] {
  return claims.flatMap(({ place, tasks }) => {
    const own = events.filter(({ task }) => tasks.includes(task));
    if (own.length < FEWEST_CALLS || overlap(own, events)) return [];
    return `${place}: ${tasks.join(', ')} ran serially: ${JSON.stringify([...countPlaces(own)])}`;
  });
}
