// Tasks are called from an exit handler, after the pool has closed.
/** @task */
const square = (n: number): number => n * n;

console.log([1, 2, 3].map(square));
process.on('exit', () => console.log([4, 5, 6].map(square)));
