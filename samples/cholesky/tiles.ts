import assert from 'node:assert';

/** The lower triangle of a matrix: row `i` holds `i + 1` square tiles, each stored by rows. */
export type Tiles = Float64Array[][];

/** A symmetric matrix that is positive definite, since its entries fall convexly from the diagonal. */
function entry(row: number, column: number): number {
  return 1 / (1 + Math.abs(row - column));
}

export function makeTiles(count: number, side: number): Tiles {
  return Array.from({ length: count }, (_, row) =>
    Array.from({ length: row + 1 }, (_, column) => {
      const tile = new Float64Array(side * side);
      for (let i = 0; i < side; i++) {
        for (let j = 0; j < side; j++) tile[i * side + j] = entry(row * side + i, column * side + j);
      }
      return tile;
    }),
  );
}

function dot(a: Float64Array, aStart: number, b: Float64Array, bStart: number, length: number): number {
  let sum = 0;
  for (let k = 0; k < length; k++) sum += a[aStart + k] * b[bStart + k];
  return sum;
}

/**
 * Replaces a tile on the diagonal by its Cholesky factor.
 * @task
 * @inout tile
 */
export function factor(tile: Float64Array, side: number): void {
  for (let i = 0; i < side; i++) {
    for (let j = 0; j <= i; j++) {
      const rest = tile[i * side + j] - dot(tile, i * side, tile, j * side, j);
      tile[i * side + j] = i === j ? Math.sqrt(rest) : rest / tile[j * side + j];
    }
    tile.fill(0, i * side + i + 1, (i + 1) * side);
  }
}

/**
 * Divides a tile by the transpose of the factor above it.
 * @task
 * @in diagonal
 * @inout tile
 */
export function solve(diagonal: Float64Array, tile: Float64Array, side: number): void {
  for (let i = 0; i < side; i++) {
    for (let j = 0; j < side; j++) {
      const rest = tile[i * side + j] - dot(tile, i * side, diagonal, j * side, j);
      tile[i * side + j] = rest / diagonal[j * side + j];
    }
  }
}

/**
 * Subtracts from a tile the product of `left` and the transpose of `right`.
 * @task
 * @in left, right
 * @inout tile
 */
export function update(left: Float64Array, right: Float64Array, tile: Float64Array, side: number): void {
  for (let i = 0; i < side; i++) {
    for (let j = 0; j < side; j++) tile[i * side + j] -= dot(left, i * side, right, j * side, side);
  }
}

/** Compares the row sums of L Lᵀ with those of the matrix, which takes only quadratic time. */
export function checkFactor(tiles: Tiles, side: number): void {
  const order = tiles.length * side;
  const columnSums = new Float64Array(order);
  for (const row of tiles) {
    row.forEach((tile, column) => {
      for (let i = 0; i < side; i++) {
        for (let j = 0; j < side; j++) columnSums[column * side + j] += tile[i * side + j];
      }
    });
  }

  let logDeterminant = 0;
  for (let i = 0; i < order; i++) {
    const row = tiles[Math.floor(i / side)];
    const start = (i % side) * side;
    let residual = row.reduce(
      (sum, tile, column) => sum + dot(tile, start, columnSums, column * side, side),
      0,
    );
    for (let j = 0; j < order; j++) residual -= entry(i, j);
    assert(Math.abs(residual) < 1e-9, `row ${i} is off by ${residual}`);
    logDeterminant += 2 * Math.log(row[row.length - 1][start + (i % side)]);
  }
  console.log(`A = L Lᵀ for order ${order}, log determinant ${logDeterminant}`);
}
