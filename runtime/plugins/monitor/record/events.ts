// The event stream, from the main program and the scout to the monitor's thread. Times are those of `now()`.
import { MOST_MEMBERS } from '../../../shared/slots.js';
import type { StepNote, WorkflowEvent } from '../../../workflows/watch.js';
import type { RunFacts, TracedExecution, Need, Stretch, Visit } from '../run.js';

declare module '../../../shared/board.js' {
  interface Setup {
    /** Set if the run is watched. */
    readonly tap?: Tap;
  }
}

/** How the scout and the dispatcher join the stream. */
export interface Tap {
  readonly ring: SharedArrayBuffer;
  /** Each pool numbers its slots from 0, and its keys from here. */
  readonly firstKey: number;
  readonly outline: string;
}

/** What the stream calls a call, or a member of a frame. Those of one frame follow each other. */
export function keyOf(firstKey: number, call: number, member = 0): number {
  return firstKey + call * MOST_MEMBERS + member;
}

/** A member that has retired. Its times are whole microseconds after the event's `time`, which are short in JSON. */
export type RetiredMember = [
  task: number,
  reached: number,
  retired: number,
  mark: number | null | undefined,
  args: string,
  result: string | null | undefined,
  rest?: Partial<Visit> & { needs?: Need[] },
];

/** A need as the scout sees it: `call` is a key, and an input may be known only by its index. */
export type ForeseenNeed = Omit<Need, 'name'> & { readonly name: string | number };

export type RunEvent =
  | {
      type: 'issued';
      key: number;
      task: number;
      time: number;
      epoch: number;
      needs: ForeseenNeed[];
      args: string | undefined;
    }
  /** For each member its task, and by their places the needs of those that have any. */
  | {
      type: 'framed';
      key: number;
      tasks: number[];
      time: number;
      epoch: number;
      needs: Record<number, ForeseenNeed[]>;
    }
  /** Members that follow each other, from this key and this order on. `first` is the share of the first in the frame's time. */
  | {
      type: 'members';
      key: number;
      order: number;
      time: number;
      size: number;
      parent: number | undefined;
      first: TracedExecution;
      members: RetiredMember[];
    }
  | { type: 'needs'; key: number; needs: ForeseenNeed[]; args: string | undefined }
  | { type: 'repeated'; key: number; ran: TracedExecution }
  /** So many calls have left the window. Those that the program has not made are cancelled. */
  | { type: 'released'; key: number; count: number; ran: TracedExecution | undefined }
  /** The program is about to run the body, and needs the slot no more. */
  | { type: 'refused'; key: number; ran: TracedExecution | undefined; reason: string }
  /** A body has begun on the main thread. */
  | { type: 'began'; key: number | undefined; task: number; order: number; time: number; args: string }
  /** Its parent, and the calls in its needs, are given by their orders. If it `isOpen`, amendments follow, and if it `isSplit`, inner calls too. */
  | {
      type: 'made';
      key: number | undefined;
      task: number;
      ran: TracedExecution;
      visit: Visit;
      needs: Need[];
      isOpen: boolean;
      isSplit?: true;
    }
  /** More is known of a call that has been made. An `error` of `null` takes one back. */
  | {
      type: 'amended';
      order: number;
      visit?: Omit<Partial<Visit>, 'error'> & { error?: string | null };
      stack?: string;
      lineage?: Pick<StepNote, 'id' | 'parents'>;
      isLast?: boolean;
    }
  | (WorkflowEvent & { type: 'expected' })
  | { type: 'host'; host: RunFacts['hosts'][number] }
  | { type: 'stretch'; stretch: Stretch };

/** With these limits a trace can still be read back. Past the first, short calls in place are only counted. */
export const MOST_SHORT_CALLS = 150_000;
export const MOST_CALLS = 250_000;
export const MOST_NEEDS_OF_A_CALL = 10_000;
