import assert from 'node:assert';
import { readFileSync, writeFileSync } from 'node:fs';

export const folder = 'out/matmul';

export function blockPath(matrix: string, row: number, column: number): string {
  return `${folder}/${matrix}-${row}-${column}.f64`;
}

function readBlock(path: string): Float64Array {
  return new Float64Array(new Uint8Array(readFileSync(path)).buffer);
}

/**
 * Writes a block of small whole numbers, whose sums and products are exact.
 * @task
 * @out path
 */
export function generate(path: string, side: number, seed: number): void {
  const block = new Float64Array(side * side);
  let state = seed + 1;
  for (let i = 0; i < block.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    block[i] = state >> 28;
  }
  writeFileSync(path, block);
}

/** @task @out path */
export function clear(path: string, side: number): void {
  writeFileSync(path, new Float64Array(side * side));
}

/**
 * Adds the product of two blocks to a third.
 * @task
 * @in left, right
 * @inout sum
 */
export function multiplyAdd(left: string, right: string, sum: string, side: number): void {
  const a = readBlock(left);
  const b = readBlock(right);
  const c = readBlock(sum);
  for (let i = 0; i < side; i++) {
    for (let k = 0; k < side; k++) {
      const factor = a[i * side + k];
      for (let j = 0; j < side; j++) c[i * side + j] += factor * b[k * side + j];
    }
  }
  writeFileSync(sum, c);
}

function timesVector(matrix: string, vector: Float64Array, blocks: number, side: number): Float64Array {
  const product = new Float64Array(vector.length);
  for (let row = 0; row < blocks; row++) {
    for (let column = 0; column < blocks; column++) {
      const block = readBlock(blockPath(matrix, row, column));
      for (let i = 0; i < side; i++) {
        for (let j = 0; j < side; j++)
          product[row * side + i] += block[i * side + j] * vector[column * side + j];
      }
    }
  }
  return product;
}

/** Freivalds' test: C x must equal A (B x), which takes only quadratic time to compute. */
export function checkProduct(blocks: number, side: number): void {
  const x = Float64Array.from({ length: blocks * side }, (_, i) => 1 + ((i * 7) % 13));
  const cx = timesVector('c', x, blocks, side);
  assert.deepStrictEqual(cx, timesVector('a', timesVector('b', x, blocks, side), blocks, side));
  console.log(`C = A B for order ${x.length}, checksum ${cx.reduce((sum, value) => sum + value)}`);
}
