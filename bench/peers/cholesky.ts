// A promise for each tile orders the jobs. Tiles are shared or, after `--messages`, sent to and fro.
import { isMainThread } from 'node:worker_threads';
import { checkFactor, factor, makeTiles, solve, update } from '../../samples/cholesky/tiles.js';
import { createPool, share } from './pool.js';

interface Job {
  tile: Float64Array;
  inputs: Float64Array[];
  side: number;
}

export default function doTile({ tile, inputs, side }: Job): Float64Array {
  if (inputs.length === 0) factor(tile, side);
  else if (inputs.length === 1) solve(inputs[0], tile, side);
  else update(inputs[0], inputs[1], tile, side);
  return tile;
}

if (isMainThread) {
  const [count, side] = process.argv.slice(2).map(Number);
  const byMessage = process.argv.includes('--messages');
  const pool = createPool<Job, Float64Array>(import.meta.url);
  const tiles = makeTiles(count, side).map((row) =>
    row.map((tile) => Promise.resolve(byMessage ? tile : share(tile))),
  );

  const change = (i: number, j: number, ...needed: Promise<Float64Array>[]) => {
    tiles[i][j] = Promise.all([tiles[i][j], ...needed]).then(([tile, ...inputs]) =>
      pool.run({ tile, inputs, side }),
    );
  };
  for (let k = 0; k < count; k++) {
    change(k, k);
    for (let i = k + 1; i < count; i++) change(i, k, tiles[k][k]);
    for (let i = k + 1; i < count; i++) {
      for (let j = k + 1; j <= i; j++) change(i, j, tiles[i][k], tiles[j][k]);
    }
  }
  checkFactor(await Promise.all(tiles.map((row) => Promise.all(row))), side);
}
