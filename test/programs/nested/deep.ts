// A small recursion goes as deep with a task in it as it does without.
let deepest = 0;

function depthOf(run: () => unknown): number {
  try {
    run();
  } catch {
    // It has no other end.
  }
  return deepest;
}

function plain(n: number): number {
  deepest = n;
  return 1 + plain(n + 1);
}

/** @task */
function tagged(n: number): number {
  deepest = n;
  return 1 + tagged(n + 1);
}

const holder = {
  plain(n: number, a: number, b: number): number {
    deepest = n;
    return 1 + this.plain(n + 1, a, b);
  },
  /** @task */
  tagged(n: number, a: number, b: number): number {
    deepest = n;
    return 1 + this.tagged(n + 1, a, b);
  },
};

console.log(depthOf(() => tagged(0)) > 0.98 * depthOf(() => plain(0)));
console.log(depthOf(() => holder.tagged(0, 1, 2)) > 0.98 * depthOf(() => holder.plain(0, 1, 2)));
