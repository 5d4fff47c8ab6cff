import type { Board } from '../shared/board.js';
import { CALLS_PER_ROUND } from '../shared/policy/index.js';
import { Field } from '../shared/slots.js';

/** Tells a main thread that runs calls itself whether the scout can do without their results. */
export class Dependences {
  readonly #board: Board;
  /** The tasks whose calls have been waited for by those of another, and those others. */
  readonly #leaders = new Set<number>();
  readonly #followers = new Set<number>();

  constructor(board: Board) {
    this.#board = board;
  }

  /** Another task's call that follows closely is taken for a part of the same round, unless the two take turns. Such calls may form a chain. */
  note(earlier: number, later: number): void {
    const { slots } = this.#board;
    const [leader, follower] = [slots.get(earlier, Field.Task), slots.get(later, Field.Task)];
    if (leader !== follower) {
      this.#leaders.add(leader);
      this.#followers.add(follower);
      if (later - earlier >= CALLS_PER_ROUND) this.needResults();
      else if (this.#followers.has(leader) && this.#leaders.has(follower)) this.needResults();
    } else if (!this.#followers.has(follower)) this.needResults();
  }

  needResults(): void {
    this.#board.sharing.needsResults.store(1);
  }

  endsInPlace(call: number): boolean {
    const task = this.#board.slots.get(call, Field.Task);
    return this.#board.sharing.endsInPlace[task] === 1 && !this.#leaders.has(task);
  }
}
