// Elements that are stale may lead a call into a loop without end.
import { mayActOnWorker } from '../../manifest.js';
import type { Board } from '../../shared/board.js';
import { CallState, Field } from '../../shared/slots.js';
import { someContainer } from '../../stores.js';
import { blocksOf } from '../../values/blocks/references.js';
import { CannotTravel } from '../../values/codec/index.js';
import { encodeContents } from '../../values/stores/contents.js';
import { needsContents, type Cut } from '../../values/stores/cut.js';

/** Whether the stores that the call reads are just as it was told. */
function contentsMatch({ slots, arena }: Board, call: number, cut: Cut | undefined): boolean {
  const read = cut?.targets.filter(({ form }) => needsContents(form)) ?? [];
  const blocks = blocksOf(slots, call).slice(-read.length);
  try {
    return read.every(({ value }, i) => {
      const bytes = encodeContents(value as object, cut!.realm);
      return bytes.length === 0 || Buffer.compare(bytes, arena.view(blocks[i].at, blocks[i].length)) === 0;
    });
  } catch (error) {
    if (error instanceof CannotTravel) return false;
    throw error;
  }
}

/** Whether the call waits for a worker while later ones, which read elements, may hold them all for ever. */
function isCrowdedOut({ slots, setup, scout }: Board, call: number): boolean {
  const state = slots.state(call);
  const task = slots.get(call, Field.Task);
  // A call counts as running while it is in a host's queue, where it comes before the later ones of its own task.
  if (state !== CallState.Ready && !(setup.hasDispatcher && state === CallState.Running)) return false;
  for (let later = call + 1; later < scout.issued.get(); later++) {
    const other = slots.get(later, Field.Task);
    if (slots.state(later) !== CallState.Running || (state === CallState.Running && other === task)) continue;
    const inputs = setup.manifest.tasks[other].stores?.inputs ?? [];
    if (inputs.some(({ plan }) => someContainer(plan, ({ reads }) => reads))) return true;
  }
  return false;
}

/** For a call that is overdue. One that has outside effects, or needs a worker, is never given up for the sake of others. */
export function mayWaitForStaleReads(board: Board, call: number, cut: Cut | undefined): boolean {
  const task = board.setup.manifest.tasks[board.slots.get(call, Field.Task)];
  return !contentsMatch(board, call, cut) || (!mayActOnWorker(task) && isCrowdedOut(board, call));
}
