// Searches that add what they find to a list or a counter, which their pieces only update.
// overlap: 2
/** @task */
function place(solutions: string[], queens: number[], size: number): void {
  if (queens.length === size) {
    solutions.push(queens.join(''));
    return;
  }
  for (let column = 0; column < size; column++) {
    if (queens.some((q, row) => q === column || Math.abs(q - column) === queens.length - row)) continue;
    queens.push(column);
    place(solutions, queens, size);
    queens.pop();
  }
}

let nodes = 0;

/** @task */
function paths(across: number, down: number): number {
  nodes++;
  return across === 0 || down === 0 ? 1 : paths(across - 1, down) + paths(across, down - 1);
}

const taken = new Uint8Array(6);

/** @task */
function derangements(position: number): number {
  if (position === taken.length) return 1;
  let count = 0;
  for (let i = 0; i < taken.length; i++) {
    if (taken[i] || i === position) continue;
    taken[i] = 1;
    count += derangements(position + 1);
    taken[i] = 0;
  }
  return count;
}

const solutions: string[] = [];
place(solutions, [], 7);
console.log(solutions.join(' '));
// @barrier
console.log(paths(6, 6), nodes);
// @barrier
console.log(derangements(0));
