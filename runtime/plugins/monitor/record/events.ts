// The event stream, from the main program and the scout to the monitor's thread. Times are those of `now()`.
import type { Execution, Need, Stretch, Visit } from '../run.js';

declare module '../../../shared/board.js' {
  interface Setup {
    /** Set if the run is watched. */
    readonly tap?: Tap;
  }
}

/** How the scout joins the stream. */
export interface Tap {
  readonly ring: SharedArrayBuffer;
  /** Each pool numbers its calls from 0. With this added, the number is the call's key. */
  readonly firstKey: number;
}

/** A need as the scout sees it: `call` is a key, and an input may be known only by its index. */
export type ForeseenNeed = Omit<Need, 'name'> & { readonly name: string | number };

export type RunEvent =
  | { type: 'issued'; key: number; task: number; time: number; epoch: number; needs: ForeseenNeed[] }
  | { type: 'needs'; key: number; needs: ForeseenNeed[] }
  | { type: 'repeated'; key: number; ran: Execution }
  /** It has left the window. Unless the program has made it, it is cancelled. */
  | { type: 'released'; key: number; ran: Execution | undefined }
  /** The program is about to run the body, and needs the slot no more. */
  | { type: 'refused'; key: number; ran: Execution | undefined; reason: string }
  /** In its needs, `call` is an order. */
  | { type: 'made'; key: number | undefined; task: number; ran: Execution; visit: Visit; needs: Need[] }
  | { type: 'stretch'; stretch: Stretch };

/** With these limits a trace can still be read back. Past the first, short calls in place are only counted. */
export const MOST_SHORT_CALLS = 150_000;
export const MOST_CALLS = 250_000;
export const MOST_NEEDS_OF_A_CALL = 10_000;
