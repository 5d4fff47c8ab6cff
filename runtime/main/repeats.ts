// What becomes of the outside effects of an `@unordered` call that must run in place after it has had them.
import { writeSync } from 'node:fs';
import { replayResponses } from '../effects/io/responses.js';
import type { Board } from '../shared/board.js';
import { isMisprediction, type Reason } from '../shared/reasons.js';
import { Field, Payload, type Conditions } from '../shared/slots.js';
import type { RunEvents } from './events.js';
import type { Pool } from './pool.js';

/** Keeps its requests from being sent again, and tells of what else is repeated. */
export class Repeats implements RunEvents {
  #board: Board | undefined;
  #replay: (() => () => void) | undefined;

  poolStarted({ board }: Pool): void {
    this.#board = board;
  }

  refused(call: number, reason: Reason): void {
    const { slots, setup } = this.#board!;
    const { name, place, unordered } = setup.manifest.tasks[slots.get(call, Field.Task)];
    const { responses, lasting } = slots.readData<Conditions>(call, Payload.Conditions) ?? {};
    // With other inputs, the worker's call was one that the program never reached.
    let isSettled = !unordered || isMisprediction(reason.code) || reason.code === 'inputsChanged';
    const tell = (effect = 'uses the network'): void => {
      if (isSettled) return;
      isSettled = true;
      writeSync(
        2,
        `superscalar: A call of ${name} (${place}) failed on its worker, since it ${reason.text}. ` +
          `It runs again on the main thread, and again ${effect}. Remove @unordered to rule that out.\n`,
      );
    };
    if (lasting !== undefined) tell(lasting);
    this.#replay = responses && (() => replayResponses(responses, tell));
  }

  /** For the body that is about to run. What this gives is called at its end. */
  beginReplay(): (() => void) | undefined {
    const replay = this.#replay;
    this.#replay = undefined;
    return replay?.();
  }
}
