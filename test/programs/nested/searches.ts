// Searches that change one board. Some take their moves back, some only seem to, and some depend on earlier results.
// overlap: 2
/** @task */
function queens(columns: Uint8Array, placed: number[]): number {
  if (placed.length === columns.length) return 1;
  let count = 0;
  for (let column = 0; column < columns.length; column++) {
    if (columns[column] || placed.some((q, row) => Math.abs(q - column) === placed.length - row)) continue;
    columns[column] = 1;
    placed.push(column);
    count += queens(columns, placed);
    placed.pop();
    columns[column] = 0;
  }
  return count;
}

/** @task */
function leavesTraces(marks: number[], depth: number): number {
  if (depth === marks.length) return marks.reduce((a, b) => a + b);
  let sum = 0;
  for (let move = 0; move < 3; move++) {
    marks[depth] += move;
    sum += leavesTraces(marks, depth + 1);
    marks[depth] -= move >> 1;
  }
  return sum;
}

/** @task */
function alphaBeta(position: number, depth: number, alpha: number, beta: number): number {
  if (depth === 0) return ((position * 7919) % 201) - 100;
  for (let move = 1; move <= 4; move++) {
    alpha = Math.max(alpha, -alphaBeta(4 * position + move, depth - 1, -beta, -alpha));
    if (alpha >= beta) break;
  }
  return alpha;
}

/** @task */
function subset(chosen: number[], from: number, left: number): boolean {
  if (left <= 0) return left === 0 && chosen.length > 3;
  // @speculate
  for (let next = from; next < 14; next++) {
    chosen.push(next);
    if (subset(chosen, next + 1, left - next * next)) return true;
    chosen.pop();
  }
  return false;
}

let visited = 0;

/** @task @inout visited */
function visit(depth: number): void {
  visited++;
  for (let i = 0; i < depth; i++) visit(depth - 1);
}

/** @task */
function quicksort(items: Float64Array): void {
  if (items.length < 2) return;
  let end = 0;
  for (let i = 1; i < items.length; i++) if (items[i] < items[0]) [items[end + 1], items[i]] = [items[i], items[++end]];
  [items[0], items[end]] = [items[end], items[0]];
  quicksort(items.subarray(0, end));
  quicksort(items.subarray(end + 1));
}

console.log(queens(new Uint8Array(7), []));
// @barrier
const marks = [0, 0, 0, 0];
console.log(leavesTraces(marks, 0), marks);
// @barrier
console.log(alphaBeta(0, 6, -1000, 1000));
// @barrier
const chosen: number[] = [];
console.log(subset(chosen, 1, 330), chosen);
// @barrier
visit(5);
console.log(visited);
// @barrier
const items = Float64Array.from({ length: 300 }, (_, i) => (i * 7919 + 150) % 307);
quicksort(items);
console.log(items.join(' '));
