import { inspect } from 'node:util';
import { coloursOf } from './terminal.js';

/** How a piece of output was made, and so how it is made again. */
export const Action = {
  /** Formatted lines, to which the main console adds its indentation. */
  consoleOut: 0,
  consoleError: 1,
  streamOut: 2,
  streamError: 3,
  descriptorOut: 4,
  descriptorError: 5,
  // These use the state of the main console, so it carries them out itself.
  group: 6,
  groupEnd: 7,
  count: 8,
  countReset: 9,
  clear: 10,
} as const;
export type Action = (typeof Action)[keyof typeof Action];

/** In a worker's feed, marks an entry that is no piece of output. */
export const PREMISES = -1;

/** Whether the action is one write to `process.stdout` or `process.stderr`, and nothing more. */
export function isPlainWrite(action: Action): boolean {
  return action <= Action.streamError;
}

export function isDescriptorWrite(action: Action): boolean {
  return action === Action.descriptorOut || action === Action.descriptorError;
}

/** How many writes to those streams the task would have made for this output. */
export function countWrites({ actions }: Output): number {
  return actions.filter((action) => isPlainWrite(action) || action === Action.count).length;
}

/** What a task printed, in order. */
export interface Output {
  readonly actions: Action[];
  /** One for each action. */
  readonly data: (string | Uint8Array)[];
  /** The console methods that were called, and `SHOWS_VALUES`. */
  readonly methods: string[];
  /** `formatSettings()` of the thread that formatted the lines. */
  settings: string;
}

/** For each stream, marks that the console was given more than text, which it may colour. */
export const SHOWS_VALUES = { stdout: 'values on stdout', stderr: 'values on stderr' };

export function formatSettings(methods: readonly string[]): string {
  const colours = (name: keyof typeof SHOWS_VALUES): string =>
    methods.includes(SHOWS_VALUES[name]) ? coloursOf(process[name]) : '';
  return Object.values(inspect.defaultOptions).join() + colours('stdout') + colours('stderr');
}
