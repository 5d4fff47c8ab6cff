const changed = [1, 2, 3];
changed.forEach((...all) => (all[2][all[1]] = 9));

const disguised = { weights: [1, 2] as unknown as number };
const weights = disguised.weights;
(weights as unknown as number[])[0] = 7;

/** @task */
function look(n: number): number[] {
  return [changed[n], (disguised.weights as unknown as number[])[0]];
}

/** @task */
function scale(n: number): number {
  return n * FACTOR;
}

for (let i = 0; i < 3; i++) {
  console.log(look(i));
  try {
    console.log(scale(i));
  } catch (error) {
    console.log((error as Error).name);
  }
}
const FACTOR = 3;
for (let i = 0; i < 3; i++) console.log(scale(i));

enum Level {
  Low = 1,
}
Object.assign(Level, { High: 2 });

/** @task */
function levels(n: number): number {
  return n + Object.keys(Level).length;
}

for (let i = 0; i < 2; i++) console.log(levels(i));
