// big.js: the precision is a setting of the library, made at the top level, which the tasks must see.
// overlap: 2
import Big from 'big.js';

Big.DP = 400;
Big.RM = Big.roundDown;

// @task
const squareRoot = (n: number): string => new Big(n).sqrt().toFixed();

const numbers = Array.from({ length: 40 }, (_, i) => i + 2).filter((n) => !Number.isInteger(Math.sqrt(n)));
const roots = numbers.map((n) => squareRoot(n));

roots.forEach((root, i) =>
  console.log(`√${numbers[i]} = ${root.slice(0, 12)}…${root.slice(-10)} (${root.length})`),
);
console.log(roots.reduce((sum, root) => sum.plus(root), new Big(0)).toFixed());
