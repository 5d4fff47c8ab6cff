// Both calls are tasks, and each merge needs the one before. The work takes about a millisecond.
/** @task */
function work(seed: number): number[] {
  const counts = [0, 0, 0, 0];
  for (let i = 0, state = seed; i < 500_000; i++) {
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + i) | 0;
    counts[state & 3]++;
  }
  return counts;
}

/** @task */
function merge(total: number[], counts: number[]): number[] {
  return total.map((count, i) => count + counts[i]);
}

let total = [0, 0, 0, 0];
for (let i = 0; i < Number(process.argv[2]); i++) total = merge(total, work(i));
console.log(total);
