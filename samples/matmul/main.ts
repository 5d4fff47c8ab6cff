// Multiplies two matrices that are kept on disk, one file to a block.
import { mkdirSync } from 'node:fs';
import { sizeArgument } from '../arguments.js';
import { blockPath, checkProduct, clear, folder, generate, multiplyAdd } from './blocks.js';

const side = sizeArgument(0, 'The side of a block', 200);
const blocks = sizeArgument(1, 'The number of blocks to a side', 5);

mkdirSync(folder, { recursive: true });
for (let i = 0; i < blocks; i++) {
  for (let j = 0; j < blocks; j++) {
    generate(blockPath('a', i, j), side, 2 * (i * blocks + j));
    generate(blockPath('b', i, j), side, 2 * (i * blocks + j) + 1);
    clear(blockPath('c', i, j), side);
  }
}

for (let i = 0; i < blocks; i++) {
  for (let j = 0; j < blocks; j++) {
    for (let k = 0; k < blocks; k++) {
      multiplyAdd(blockPath('a', i, k), blockPath('b', k, j), blockPath('c', i, j), side);
    }
  }
}

checkProduct(blocks, side);
