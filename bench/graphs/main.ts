// Five shapes of task graph, as sequential code. Arguments: the shape, the number of tasks, their rounds.
import { butterflyPartner, layerCount, width, work } from './kernel.js';

const [count, rounds] = process.argv.slice(3).map(Number);

function independent(): number {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += work(i, 0, rounds);
  return sum;
}

function chain(): number {
  let value = 0;
  for (let i = 0; i < count; i++) value = work(value, i, rounds);
  return value;
}

function stencil(): number {
  let row = Array.from({ length: width }, (_, i) => i);
  for (let layer = 0; layer < layerCount(count); layer++) {
    const next: number[] = [];
    for (let i = 0; i < width; i++)
      next.push(work(row[Math.max(i - 1, 0)], row[Math.min(i + 1, width - 1)], rounds));
    row = next;
  }
  return row.reduce((a, b) => a + b);
}

function tree(from: number, to: number): number {
  if (from === to) return from;
  const middle = (from + to) >> 1;
  return work(tree(from, middle), tree(middle + 1, to), rounds);
}

function fft(): number {
  let row = Array.from({ length: width }, (_, i) => i);
  for (let layer = 0; layer < layerCount(count); layer++) {
    const next: number[] = [];
    for (let i = 0; i < width; i++) next.push(work(row[i], row[butterflyPartner(i, layer)], rounds));
    row = next;
  }
  return row.reduce((a, b) => a + b);
}

const graph = process.argv[2];
if (graph === 'independent') console.log(independent());
else if (graph === 'chain') console.log(chain());
else if (graph === 'stencil') console.log(stencil());
else if (graph === 'tree') console.log(tree(0, count));
else console.log(fft());
