// Code that the compiler cannot see gives properties to the program's functions and classes, before and between calls.
import { pause } from '../lib/pause.js';

const tag = new Function('target', 'value', 'target.weight = value') as (target: unknown, value: number) => void;
const rename = new Function('target', 'Object.defineProperty(target, "name", { value: "other" })');
const weightOf = (value: unknown): unknown => (value as { weight?: number }).weight;

function double(n: number): number {
  return 2 * n;
}
const halve = (n: number): number => n / 2;
const STEPS = { list: [(n: number) => n + 1, (n: number) => n - 1], size: 2 };
const untouched = (n: number): number => n;
const marked = (): void => {};
class Shape {
  static sides = 4;
  area(): number {
    return 1;
  }
}

/** @task */
function ofFunction(n: number): unknown[] {
  pause(5);
  return [double(n), weightOf(double)];
}

/** @task */
function ofName(n: number): unknown[] {
  pause(5);
  return [halve(n), halve.name];
}

/** @task */
function ofTable(n: number): unknown[] {
  pause(5);
  return STEPS.list.map((step) => [step(n), weightOf(step)]);
}

/** @task */
function ofClass(n: number): unknown[] {
  pause(5);
  return [n, weightOf(Shape), weightOf(new Shape().area)];
}

/** @task */
function ofUntouched(n: number): unknown[] {
  pause(5);
  return [n, weightOf(untouched)];
}

/** @task */
function mark(n: number): void {
  pause(5);
  if (n === 2) Reflect.apply(Reflect.set, undefined, [marked, 'weight', n]);
}

function locally(): void {
  const local = (): void => {};
  /** @task */
  function ofLocal(n: number): unknown[] {
    pause(5);
    return [n, weightOf(local)];
  }
  for (let n = 0; n < 4; n++) {
    if (n === 2) tag(local, 9);
    console.log(ofLocal(n));
  }
}

for (let n = 0; n < 4; n++) {
  if (n === 2) tag(double, 7);
  console.log(ofFunction(n));
}
// @barrier
for (let n = 0; n < 4; n++) {
  if (n === 2) rename(halve);
  console.log(ofName(n));
}
// @barrier
for (let n = 0; n < 4; n++) {
  if (n === 2) STEPS.list.forEach((step) => tag(step, 8));
  console.log(ofTable(n));
}
// @barrier
for (let n = 0; n < 4; n++) {
  if (n === 2) tag(Shape, 5);
  console.log(ofClass(n), ofUntouched(n));
}
// @barrier
for (let n = 0; n < 4; n++) mark(n);
console.log(weightOf(marked));
locally();
