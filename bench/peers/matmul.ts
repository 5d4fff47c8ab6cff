// One job for each block of the product, after one for each block of the factors.
import { mkdirSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import {
  blockPath,
  checkProduct,
  clear,
  folder,
  generate,
  multiplyAdd,
} from '../../samples/matmul/blocks.js';
import { createPool, range } from './pool.js';

interface Job {
  phase: 'generate' | 'multiply';
  index: number;
  side: number;
  blocks: number;
}

export default function doBlock({ phase, index, side, blocks }: Job): void {
  const [i, j] = [Math.floor(index / blocks), index % blocks];
  if (phase === 'generate') {
    generate(blockPath('a', i, j), side, 2 * index);
    generate(blockPath('b', i, j), side, 2 * index + 1);
    clear(blockPath('c', i, j), side);
    return;
  }
  for (let k = 0; k < blocks; k++)
    multiplyAdd(blockPath('a', i, k), blockPath('b', k, j), blockPath('c', i, j), side);
}

if (isMainThread) {
  const [side, blocks] = process.argv.slice(2).map(Number);
  const pool = createPool<Job, void>(import.meta.url);
  mkdirSync(folder, { recursive: true });
  for (const phase of ['generate', 'multiply'] as const) {
    await Promise.all(range(blocks ** 2).map((index) => pool.run({ phase, index, side, blocks })));
  }
  checkProduct(blocks, side);
}
