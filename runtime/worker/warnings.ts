import { Word, type Board } from '../threads/board.js';
import { Field } from '../threads/slots.js';

/**
 * Node gives most warnings once for each thread. A call that met one here runs again in place, and warns there. Until
 * then, this thread would keep silent where the main thread would not.
 */
export class WarningDebt {
  readonly #board: Board;
  #call = -1;

  constructor(board: Board) {
    this.#board = board;
  }

  incur(call: number): void {
    if (this.#call < 0) this.#call = call;
  }

  /** Whether the program may make this call without having made the one that warned. */
  spoils(call: number): boolean {
    if (this.#call < 0) return false;
    const board = this.#board;
    if (board.slots.get(this.#call, Field.Locked) !== 1)
      return call < this.#call || board.get(Word.FirstCall) > this.#call;
    this.#call = -1;
    return false;
  }
}
