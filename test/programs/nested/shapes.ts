// Recursive tasks in every form that a function can have. Each top-level call is alone, and so is split.
// overlap: 2
interface Tree {
  value: number;
  children: Tree[];
}

function grow(depth: number, seed: number): Tree {
  const count = depth === 0 ? 0 : 1 + (seed % 3);
  return { value: seed, children: Array.from({ length: count }, (_, i) => grow(depth - 1, (seed * 7 + i) % 101)) };
}

/** @task */
function fib(n: number): number {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

/** @task */
const total = (tree: Tree): number => tree.children.map(total).reduce((a, b) => a + b, tree.value);

/** @task */
function outline({ value, children }: Tree, depth = 0, ...path: number[]): string {
  if (depth < 3) console.log(`${path.join('.')}: ${value}`);
  return `(${value}${children.map((child, i) => outline(child, depth + 1, ...path, i)).join('')})`;
}

/** @task */
function evens(n: number): number {
  return n <= 0 ? 1 : odds(n - 1) + odds(n - 2);
}

/** @task */
function odds(n: number): number {
  return n <= 0 ? 0 : 2 * evens(n - 1) - evens(n - 3);
}

class Part {
  readonly weight: number;
  readonly parts: Part[];

  constructor(tree: Tree) {
    this.weight = tree.value;
    this.parts = tree.children.map((child) => (child.value % 2 ? new Part(child) : new Hollow(child)));
  }

  /** @task */
  mass(scale: number): number {
    let sum = scale * this.weight;
    for (const part of this.parts) sum += part.mass(scale);
    return sum;
  }

  /** @task */
  #height(): number {
    return 1 + Math.max(0, ...this.parts.map((part) => part.#height()));
  }

  height(): number {
    return this.#height();
  }

  /** @task */
  static ways(across: number, down: number): number {
    return across === 0 || down === 0 ? 1 : this.ways(across - 1, down) + this.ways(across, down - 1);
  }
}

class Hollow extends Part {
  override mass(scale: number): number {
    return super.mass(scale) - 1;
  }
}

let modulus = 1000;

function paths(step: number): number {
  /** @task */
  function from(n: number): number {
    return n <= 0 ? 1 : (from(n - step) + from(n - 2 * step)) % modulus;
  }
  return from(24);
}

const tree = grow(6, 5);
console.log(fib(20));
// @barrier
console.log(total(tree));
// @barrier
console.log(outline(tree).length);
// @barrier
console.log(evens(16));
// @barrier
console.log(new Part(tree).mass(0.1));
// @barrier
console.log(new Part(tree).height());
// @barrier
console.log(Part.ways(7, 6));
// @barrier
console.log(paths(2));
modulus = 77;
console.log(paths(3), fib(1));
