// A function may travel only if its text and a copy of its variables are all that there is to it.
let count = 0;
let level = 1;
const currentLevel = () => level;

function counter(): () => number {
  let next = 0;
  return () => next++;
}

function base(): number {
  return 0;
}

function label(target: object & { bias?: number }): void {
  target.bias = 4;
}

const biasOf = (target: object & { bias?: number }) => target.bias ?? 0;
label(base);

/** @task */
function call(f: () => number): number {
  return f();
}

/** @task */
function unseen(holder: unknown): number {
  return (holder as { f: () => number }).f();
}

/** @task */
function levelled(n: number): number {
  return n + currentLevel();
}

/** @task */
function biased(n: number): number {
  return n + biasOf(base);
}

for (const f of [counter(), () => count++, () => count, currentLevel]) {
  for (let i = 0; i < 2; i++) {
    console.log(call(f));
    level += 10;
    console.log(levelled(i), biased(i));
    level += 10;
    console.log(unseen({ f }));
  }
}

class Scaler {
  factor = 2;
  scale = async (n: number) => n * this.factor;
}

/** @task */
function show(f: (n: number) => unknown): void {
  console.log(f, f.length);
}

const derived = [(n: number) => n];
Object.setPrototypeOf(derived[0], null);
for (const f of [new Scaler().scale, ...derived]) show(f);
