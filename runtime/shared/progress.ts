// What the program tells the scout at a resume point, besides its variables.
import type { RandomState } from './random.js';
import type { StrideLengths } from './strides.js';

/** It is the last of the values that are sent, as JSON. */
export interface Progress {
  /** How often the statement has called its callback, as in `xs.map(callback)`. */
  readonly rounds: number;
  readonly random: RandomState | undefined;
  readonly strides: StrideLengths;
}

/** It is sent in place of a stream. The scout cannot know what follows these. */
export interface Upcoming {
  readonly $ss_upcoming: readonly unknown[];
}
