// overlap: 2
// Small calls that take small objects travel in batches too, and each sees its objects as they were at the call.
import { pause } from '../lib/pause.js';

interface Point {
  x: number;
  y: number;
  tags?: string[];
}

const weights = [1, 2, 3];

/** @task */
function weigh({ x, y }: Point): number {
  return x * weights[x % 3] + y;
}

/** @task */
function farther(a: Point, b: Point): Point {
  return a.x > b.x ? a : b;
}

/** @task */
function wrap(point: Point) {
  return { point, tags: point.tags, same: point.tags === point.tags };
}

/** @task */
function areSame(a: object, b: object): boolean {
  return a === b;
}

/**
 * The tag is wrong for one call, in a way that the compiler cannot see.
 * @task
 * @in point
 */
function meddle(point: Point): number {
  if (point.x === 450) Reflect.apply(Reflect.set, undefined, [point, 'y', -1]);
  return point.y;
}

/** @task */
function total(values: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** @task */
function apply(step: (n: number) => number, n: number): number {
  return step(n);
}

class Scale {
  factor = 2;

  get double(): number {
    return 2 * this.factor;
  }

  /** @task */
  convert(n: number) {
    return { by: this, copy: new Scale(), sizes: new Map([[n, n * this.double]]) };
  }
}

/** @task */
function rest(ms: number): number {
  pause(ms);
  return ms;
}

console.log([60, 61, 62].map((ms) => rest(ms)));

const points: Point[] = Array.from({ length: 700 }, (_, x) => ({ x, y: x % 7, tags: [`t${x % 5}`] }));
let sum = 0;
for (const point of points) {
  if (point.x === 400) weights[1] = 20;
  sum += weigh(point);
}
console.log(sum);

const cursor = { x: 0, y: 0 };
for (; cursor.x < 700; cursor.x++) sum += weigh(cursor);
console.log(sum);

const winners = [];
for (let i = 0; i < 700; i++) winners.push(farther(points[i], points[350]));
console.log(winners.map((winner) => points.indexOf(winner)).reduce((a, b) => a + b));

const wrapped = [];
for (const point of points) wrapped.push(wrap(point));
console.log(wrapped.every(({ point, tags }, i) => point === points[i] && tags === point.tags));
for (const { point } of wrapped) sum += weigh(point);

let same = 0;
for (let i = 0; i < 700; i++) if (areSame(points[i], i % 50 === 0 ? points[i] : { ...points[i] })) same++;
console.log(same, sum);

for (const point of points) sum += meddle(point);
console.log(sum, points[450]);

for (let i = 0; i < 700; i++) {
  const few = [i, -0, 0.5];
  sum += total(i === 300 ? Float64Array.from(few) : i === 600 ? new Array(5000).fill(1) : few);
}
console.log(sum);

for (let i = 0; i < 700; i++) sum += weigh({ x: i, y: i < 500 ? 1 : weigh({ x: 1, y: i }) });
console.log(sum);

for (let i = 0; i < 700; i++) sum += apply((n) => n * i, 3);
console.log(sum);

const scale = new Scale();
for (let i = 0; i < 700; i++) {
  if (i === 555) scale.factor = 3;
  const { by, copy, sizes } = scale.convert(i);
  sum += by === scale ? copy.double + sizes.get(i)! : -1;
}
console.log(sum);

// The scout cannot foresee this change of an argument.
const knobs = new Proxy({ value: 0 }, { set: (_, __, value: number) => Boolean((cursor.y = value)) });
for (let i = 0; i < 700; i++) {
  if (i === 500) knobs.value = 5;
  sum += weigh(cursor);
}
console.log(sum);

/** @task */
function look(one: any, other: object): string {
  return [Object.keys(one), one === other, one.y, Array.isArray(one), Object.isFrozen(one), 1 / one.x].join();
}

// Nor can it foresee these, each of which is nearly what it predicts.
const pair: any = { one: { x: 1 }, other: { x: 1 } };
const swap = new Proxy({ one: {} }, { set: (_, __, value) => Boolean((pair.one = value)) });
const lookalikes = [
  pair.other,
  { x: -0 },
  Object.freeze({ x: 1 }),
  Object.assign([], { x: 1 }),
  Object.assign(Object.create({ y: 7 }), { x: 1 }),
  Object.defineProperty({}, 'x', { value: 1, writable: true, configurable: true }),
];
const looks = new Map<string, number>();
for (let i = 0; i < 600 * lookalikes.length; i++) {
  if (i % 600 === 500) swap.one = lookalikes[Math.floor(i / 600)];
  if (i % 600 === 502) swap.one = { x: 1 };
  const seen = look(pair.one, pair.other);
  looks.set(seen, (looks.get(seen) ?? 0) + 1);
}
console.log(looks);
