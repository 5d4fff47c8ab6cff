// Elements that are stale may lead a call into a loop without end.
import type { Board } from '../../shared/board.js';
import { CallState, Field } from '../../shared/slots.js';
import { someContainer } from '../../stores.js';
import { blocksOf } from '../../values/blocks/references.js';
import { CannotTravel } from '../../values/codec/index.js';
import { encodeContents } from '../../values/stores/contents.js';
import { needsContents, type Cut } from '../../values/stores/cut.js';
import type { Pool } from '../pool.js';

/** Whether the stores that the call reads are just as it was told. */
export function contentsMatch({ slots, arena }: Board, call: number, cut: Cut | undefined): boolean {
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

/** For an overdue call that has no worker, since later ones hold them all. The one that is stopped runs in its turn. */
export function makeRoomFor(pool: Pool, call: number): void {
  const { board } = pool;
  if (board.slots.state(call) !== CallState.Ready) return;
  const mayBeStale = (other: number): boolean => {
    const { stores } = board.setup.manifest.tasks[board.slots.get(other, Field.Task)];
    const looks = stores?.inputs.some(({ plan }) => someContainer(plan, ({ reads }) => reads));
    return other > call && looks === true;
  };
  const latest = Math.max(...pool.running().filter(mayBeStale));
  if (latest > call) board.cancel(latest);
}
