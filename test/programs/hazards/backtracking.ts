// Each task changes one typed array and puts it back, where the compiler cannot see it.
// overlap: 2
import { pause } from '../lib/pause.js';

class Solver {
  constructor(private readonly board: Uint8Array) {}
  attempt(square: number): number {
    this.board[square] = 1;
    pause(150);
    const pieces = this.board.reduce((sum, piece) => sum + piece, 0);
    this.board[square] = 0;
    return pieces;
  }
}

/** @task */
function search(board: Uint8Array, square: number): number {
  return new Solver(board).attempt(square);
}

/** @task */
function extent(view: Uint8Array): number[] {
  const { buffer, byteOffset } = view;
  return [buffer.byteLength, byteOffset];
}

const board = new Uint8Array(8);
for (const square of [0, 1, 2, 3]) console.log(search(board, square), extent(board.subarray(square)));
