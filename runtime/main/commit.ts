import type { FileRecord } from '../files/view.js';
import { canReplayOutput, replayOutput, type Output } from '../io/output.js';
import { applyOutcome, CannotTravel, type Graph } from '../memory/codec/index.js';
import { bytesOf, decodePlans, matches } from '../memory/span-plan.js';
import type { Board } from '../threads/board.js';
import { Payload, State } from '../threads/slots.js';
import { fileRetirement } from './pool.js';
import type { ProgramState, Site } from './site.js';

export const UNFORESEEN = 'was given inputs that could not be foreseen';

/** How a call ended. */
export interface Ending {
  readonly value: unknown;
  readonly threw: boolean;
}

/**
 * Makes a finished call visible, if its worker saw just what the body would see now: the input's bytes
 * have been compared, and its typed arrays and files are compared here. Otherwise nothing changes, and the
 * result is the reason.
 */
export function commit(
  board: Board,
  call: number,
  site: Site,
  input: Graph,
  program: ProgramState,
): Ending | string {
  const { slots, arena } = board;
  const state = slots.state(call);
  if (state === State.Abandoned) return board.reasonOf(call);

  const plans = input.spans.length > 0 ? decodePlans(slots.read(call, Payload.Spans)) : undefined;
  if (plans?.some((plan, index) => !matches(plan, arena, input.spans[index]))) return UNFORESEEN;
  const output = slots.readData<Output>(call, Payload.Output);
  if (output && !canReplayOutput(output)) return 'prints through a console that the program has changed';
  const files = slots.readData<FileRecord>(call, Payload.FileRecord);
  if (files && !fileRetirement().stillHolds(files))
    return 'read a file too early, perhaps one that no tag names';

  let values: unknown[];
  try {
    values = applyOutcome(slots.read(call, Payload.Outcome), input, program);
  } catch (error) {
    if (error instanceof CannotTravel) return `gives back ${error.message}`;
    throw error;
  }
  plans?.forEach(({ target }, index) => {
    const span = input.spans[index];
    if (target !== 0) bytesOf(span).set(arena.view(target, span.length));
  });
  if (values.length > 1) program.assign(site, values);
  if (files) fileRetirement().commit(files);
  if (output) replayOutput(output);
  return { value: values[0], threw: state === State.Threw };
}
