// The one stream of events. The report, the progress line, a trace and a checkpoint all listen to it.
import type { Setup } from '../shared/board.js';
import type { Reason } from '../shared/reasons.js';
import type { Graph } from '../values/codec/index.js';
import type { Completion } from './commit.js';
import type { Members } from './frame.js';
import type { Pool } from './pool.js';
import type { ActualCall, ProgramState } from './program.js';

/** What happens on the main thread, in the order of a call's life. `call` is the number of a slot of the latest pool. */
export interface RunEvents {
  poolStarted?(pool: Pool): void;
  /** The program has come to a task's first line. */
  arrived?(site: ActualCall, program: ProgramState): void;
  /** It is a call that the scout has issued. */
  matched?(call: number, input: Graph | undefined): void;
  /** It is taken for the call that the scout has given this number, or will, without a look at the slot. */
  presumed?(site: ActualCall, call: number): void;
  retired?(call: number, site: ActualCall, completion: Completion): void;
  /** Its worker's outcome cannot be used. */
  refused?(call: number, reason: Reason): void;
  /** Its body is about to run. */
  runsInPlace?(site: ActualCall, reason: Reason): void;
  /** A frame is over, and the calls to come are its members. */
  frameOpened?(members: Members): void;
  /** The call is the member that has just been taken. Unless that has retired, `runsInPlace` follows. */
  memberTaken?(site: ActualCall, members: Members, hasRetired: boolean): void;
  epochEnded?(): void;
  /** No call will have a worker from now on. */
  gaveUp?(reason: Reason): void;
  /** The runtime is about to end the program. */
  interrupted?(): void;
}

export interface Plugin extends RunEvents {
  /** It must hear even of the calls that come while the scout is not ahead. */
  readonly hearsEveryCall?: boolean;
  readonly hasWarmWorkers?: boolean;
  /** What its parts on the other threads need, for a pool that is about to start. */
  share?(): Partial<Setup>;
}

const EVENTS = {
  poolStarted: true,
  arrived: true,
  matched: true,
  presumed: true,
  retired: true,
  refused: true,
  runsInPlace: true,
  frameOpened: true,
  memberTaken: true,
  epochEnded: true,
  gaveUp: true,
  interrupted: true,
} satisfies Record<keyof RunEvents, true>;

type Handler = (a: unknown, b: unknown, c: unknown) => void;

/** An event that nobody listens to has no handler, and so costs nothing. */
export function joinListeners(listeners: readonly RunEvents[]): RunEvents {
  const join = (name: keyof RunEvents): Handler | undefined => {
    const handlers = listeners.flatMap((listener) => listener[name]?.bind(listener) ?? []) as Handler[];
    if (handlers.length < 2) return handlers[0];
    return (a, b, c) => {
      for (let i = 0; i < handlers.length; i++) handlers[i](a, b, c);
    };
  };
  return Object.fromEntries(Object.keys(EVENTS).map((name) => [name, join(name as keyof RunEvents)]));
}
