// Five shapes of task graph, as sequential code. Arguments: the shape, then `TASKS:ROUNDS` for each run.
import { report } from '../programs/report.js';
import { butterflyPartner, layerCount, readRuns, width, work } from './kernel.js';

function independent(count: number, rounds: number): number {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += work(i, 0, rounds);
  return sum;
}

function chain(count: number, rounds: number): number {
  let value = 0;
  for (let i = 0; i < count; i++) value = work(value, i, rounds);
  return value;
}

function stencil(count: number, rounds: number): number {
  let row = Array.from({ length: width }, (_, i) => i);
  for (let layer = 0; layer < layerCount(count); layer++) {
    const next: number[] = [];
    for (let i = 0; i < width; i++)
      next.push(work(row[Math.max(i - 1, 0)], row[Math.min(i + 1, width - 1)], rounds));
    row = next;
  }
  return row.reduce((a, b) => a + b);
}

function tree(from: number, to: number, rounds: number): number {
  if (from === to) return from;
  const middle = (from + to) >> 1;
  return work(tree(from, middle, rounds), tree(middle + 1, to, rounds), rounds);
}

function fft(count: number, rounds: number): number {
  let row = Array.from({ length: width }, (_, i) => i);
  for (let layer = 0; layer < layerCount(count); layer++) {
    const next: number[] = [];
    for (let i = 0; i < width; i++) next.push(work(row[i], row[butterflyPartner(i, layer)], rounds));
    row = next;
  }
  return row.reduce((a, b) => a + b);
}

function compute(graph: string, count: number, rounds: number): number {
  if (graph === 'independent') return independent(count, rounds);
  if (graph === 'chain') return chain(count, rounds);
  if (graph === 'stencil') return stencil(count, rounds);
  return graph === 'tree' ? tree(0, count, rounds) : fft(count, rounds);
}

for (const { name, count, rounds } of readRuns()) {
  const start = performance.now();
  const result = compute(process.argv[2], count, rounds);
  report(name, performance.now() - start);
  console.log(name, result);
}
