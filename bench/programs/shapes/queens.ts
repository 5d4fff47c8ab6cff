// Counts the ways to place the queens, with no cut-off written.
/** @task */
function place(size: number, row: number, columns: number, left: number, right: number): number {
  if (row === size) return 1;
  let count = 0;
  for (let column = 0; column < size; column++) {
    const bit = 1 << column;
    if ((columns | left | right) & bit) continue;
    count += place(size, row + 1, columns | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return count;
}

console.log(place(Number(process.argv[2]), 0, 0, 0, 0));
