// Calls that do nothing. Arguments: how many, and how they travel.
const count = Number(process.argv[2]);

/** @task */
function small(n: number): number {
  return n & 7;
}

/**
 * Its stated cost keeps it out of batches, as a task of 1 ms mostly is.
 * @task
 * @cost 0.001
 */
function single(n: number): number {
  return n & 7;
}

/** @task */
function masked(item: { n: number; name: string }, settings: { mask: number }): number {
  return item.n & settings.mask;
}

const settings = { mask: 7 };
let sum = 0;
if (process.argv[3] === 'alone') for (let n = 0; n < count; n++) sum += single(n);
else if (process.argv[3] === 'in batches') for (let n = 0; n < count; n++) sum += small(n);
else for (let n = 0; n < count; n++) sum += masked({ n, name: 'item' }, settings);
console.log(sum);
