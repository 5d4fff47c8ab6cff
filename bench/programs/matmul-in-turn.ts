// The matmul sample, with its calls dealt round the workers w0, w1 and so on, wherever their files are.
import { mkdirSync } from 'node:fs';
import {
  blockPath,
  checkProduct,
  clear,
  folder,
  generate,
  multiplyAdd,
} from '../../samples/matmul/blocks.js';

/** @task @out path @requires host.name === name */
function generateOn(name: string, path: string, side: number, seed: number): void {
  generate(path, side, seed);
}

/** @task @out path @requires host.name === name */
function clearOn(name: string, path: string, side: number): void {
  clear(path, side);
}

/** @task @in left, right @inout sum @requires host.name === name */
function multiplyAddOn(name: string, left: string, right: string, sum: string, side: number): void {
  multiplyAdd(left, right, sum, side);
}

const [side, blocks, workers] = process.argv.slice(2).map(Number);
let turn = 0;

mkdirSync(folder, { recursive: true });
for (let i = 0; i < blocks; i++) {
  for (let j = 0; j < blocks; j++) {
    generateOn(`w${turn++ % workers}`, blockPath('a', i, j), side, 2 * (i * blocks + j));
    generateOn(`w${turn++ % workers}`, blockPath('b', i, j), side, 2 * (i * blocks + j) + 1);
    clearOn(`w${turn++ % workers}`, blockPath('c', i, j), side);
  }
}

for (let i = 0; i < blocks; i++) {
  for (let j = 0; j < blocks; j++) {
    for (let k = 0; k < blocks; k++)
      multiplyAddOn(
        `w${turn++ % workers}`,
        blockPath('a', i, k),
        blockPath('b', k, j),
        blockPath('c', i, j),
        side,
      );
  }
}

checkProduct(blocks, side);
