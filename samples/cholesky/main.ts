// Factors a symmetric positive definite matrix in place, tile by tile.
import { sizeArgument } from '../arguments.js';
import { checkFactor, factor, makeTiles, solve, update } from './tiles.js';

const count = sizeArgument(0, 'The number of tiles to a side', 20);
const side = sizeArgument(1, 'The side of a tile', 96);
const tiles = makeTiles(count, side);

for (let k = 0; k < count; k++) {
  factor(tiles[k][k], side);
  for (let i = k + 1; i < count; i++) solve(tiles[k][k], tiles[i][k], side);
  for (let i = k + 1; i < count; i++) {
    for (let j = k + 1; j <= i; j++) update(tiles[i][k], tiles[j][k], tiles[i][j], side);
  }
}

checkFactor(tiles, side);
