import type { Declared } from '../../../effects/files/types.js';
import type { Completion } from '../../../main/commit.js';
import type { Reason } from '../../../shared/reasons.js';
import type { Visit } from '../run.js';
import type { FlowInputs } from './flow.js';

/** A call that the program has reached, and that is not over. */
export interface Arrival extends Pick<Visit, 'order' | 'reached' | 'mark' | 'fence' | 'args'> {
  readonly id: number;
  inputs: FlowInputs;
  /** The slot that was matched with it. */
  call?: number;
  key?: number;
  declared?: readonly Declared[];
  reason?: Reason;
  start?: number;
  /** The order of the call in whose body it is made. */
  readonly parent: number | undefined;
  /** Whether the stream knows that its body has begun. */
  isAnnounced?: boolean;
  /** It only seems to have thrown. */
  isInDoubt?: boolean;
  /** What its body has printed on the main thread, and what an async one is about to return. */
  output?: string;
  value?: unknown;
}

/** How a call has ended. Without a value, it has thrown an error that has not been seen. */
export type Fate = Completion | { readonly threw: true };

export const UNSEEN_ERROR: Fate = { threw: true };
