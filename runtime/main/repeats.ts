// What becomes of the outside effects of an `@unordered` call that must run in place after it has had them.
import { writeSync } from 'node:fs';
import { replayResponses } from '../effects/io/responses.js';
import type { Board } from '../shared/board.js';
import { hadOtherInputs, type Reason } from '../shared/reasons.js';
import { Field, Payload, type Conditions } from '../shared/slots.js';
import type { RunEvents } from './events.js';
import { replayRuns } from './past-runs.js';
import { fileRetirement, type Pool } from './pool.js';

/** Keeps its requests from being sent again and its programs from running again, and tells where that fails. */
export class Repeats implements RunEvents {
  #board: Board | undefined;
  #replay: (() => () => void) | undefined;

  poolStarted({ board }: Pool): void {
    this.#board = board;
  }

  refused(call: number, reason: Reason): void {
    const { slots, setup } = this.#board!;
    const { name, place, unordered } = setup.manifest.tasks[slots.get(call, Field.Task)];
    const { responses, runs = [], unnoted } = slots.readData<Conditions>(call, Payload.Conditions) ?? {};
    let isSettled = !unordered || hadOtherInputs(reason);
    const tell = (effect: string): void => {
      if (isSettled) return;
      isSettled = true;
      writeSync(
        2,
        `superscalar: A call of ${name} (${place}) failed on its worker, since it ${reason.text}. ` +
          `It runs again on the main thread, and again ${effect}. Remove @unordered to rule that out.\n`,
      );
    };
    if (unnoted !== undefined) tell(unnoted);
    const validRuns = hadOtherInputs(reason)
      ? []
      : runs.filter(({ files }) => fileRetirement().stillHolds(files));
    if (validRuns.length < runs.length) tell('starts a program');
    this.#replay = () => {
      const endResponses = responses && replayResponses(responses, () => tell('uses the network'));
      const endRuns = replayRuns(validRuns);
      return () => {
        endResponses?.();
        if (endRuns()) tell('starts a program');
      };
    };
  }

  /** For the body that is about to run. What this gives is called at its end. */
  beginReplay(): (() => void) | undefined {
    const replay = this.#replay;
    this.#replay = undefined;
    return replay?.();
  }
}
