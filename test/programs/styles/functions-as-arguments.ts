// overlap: 2
import { pause } from '../lib/pause.js';

interface Method {
  readonly name: string;
  weight: number;
  rate(x: number): number;
}

const scale = process.argv.length;
const square = (x: number) => x * x;
const methods: Method[] = [
  { name: 'plain', weight: 1, rate: (x) => x * scale },
  {
    name: 'weighted',
    weight: 3,
    rate(x) {
      return x * this.weight++;
    },
  },
];

/** @task */
function integrate(f: (x: number) => number, steps: number) {
  pause(60);
  let sum = 0;
  for (let i = 0; i < steps; i++) sum += f(i / steps);
  return { sum, f, name: f.name, isSquare: f === square };
}

/** @task */
function apply(method: Method, x: number): number {
  return method.rate(x);
}

function main(): void {
  const offset = { by: 3 };
  function halve(x: number): number {
    return x > 0.25 ? halve(x / 2) : x + offset.by;
  }
  for (let k = 0; k < 2; k++) {
    for (const f of [square, Math.sin, halve, (x: number) => halve(x) * k]) {
      const result = integrate(f, 10);
      console.log(result, result.f === f);
    }
    offset.by++;
  }
}

main();
for (const method of methods) for (const x of [1, 2]) console.log(method.name, apply(method, x), method.weight);
