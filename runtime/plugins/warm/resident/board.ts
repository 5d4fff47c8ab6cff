// The one board of a resident process, which all its runs use in turn.
import { deserialize, serialize } from 'node:v8';
import type { Manifest, TaskInfo } from '../../../manifest.js';
import type { Board } from '../../../shared/board.js';
import { CallState, Payload } from '../../../shared/slots.js';
import { type CallForm, load, payloadsOf } from '../../cluster/host/loading.js';
import type { AttemptId } from '../../cluster/messages.js';
import type { WarmOrder, WarmResults } from '../messages.js';

/** The board is laid out by this, and the threads keep their pulse for its sake. Each run then puts its own in its place. */
export const BLANK_MANIFEST = { tasks: [{ isAsync: true } as TaskInfo] } as unknown as Manifest;

/** Of a call, as its `Hints`. */
export interface CallPlace {
  readonly run: number;
  readonly folder: string;
}

/** A try of a call, from its order until its report. */
export interface Trip {
  readonly run: number;
  readonly order: WarmOrder;
  /** Its number on this board. */
  call?: number;
  pulses?: number;
}

/** Unlike a remote host's, these calls see the disk as it is, behind the versions that they have inherited. */
export function localForm(trips: ReadonlyMap<AttemptId, Trip>): CallForm {
  return {
    load(board: Board, call, order, files, held) {
      const trip = Object.assign(trips.get(order.attempt)!, { call });
      const { folder, inherited } = trip.order;
      load(board, call, order, files, held);
      board.slots.putData(call, Payload.Inherited, inherited && deserialize(inherited));
      board.slots.putData(call, Payload.Hints, { run: trip.run, folder } satisfies CallPlace);
    },
    pack({ slots, arena }, call, { targets }) {
      const hasResults = slots.state(call) !== CallState.Abandoned;
      const record = hasResults ? slots.readData(call, Payload.FileRecord) : undefined;
      const results: WarmResults = {
        ...payloadsOf(slots, call),
        targets: hasResults ? targets.map(({ at, length }) => arena.view(at, length)) : [],
        record: record === undefined ? undefined : serialize(record),
      };
      return { body: serialize(results), made: [] };
    },
  };
}
