// Updates read a few properties of what the work has made, also where an earlier update changes them.
// overlap: 2
import { pause } from '../lib/pause.js';

interface Tree {
  size: number;
  print?: () => string;
  children: { parent: Tree }[];
  meta: { title: string; missing?: { deep: number } };
}

function parse(n: number, withFunction = false): Tree {
  pause(15);
  const tree: Tree = { size: n, children: [], meta: { title: `tree ${n}` } };
  tree.children.push({ parent: tree });
  if (withFunction) tree.print = () => tree.meta.title;
  return tree;
}
const seen: unknown[] = [];

// What cannot travel is never read.
// @task
for (let n = 0; n < 4; n++) {
  const tree = parse(n, true);
  if (!tree) continue;
  seen.push(tree.size, tree.children.length, tree.meta.title.length, tree.meta.missing?.deep);
}

// A part that is used whole leads back to the rest.
// @task
for (let n = 0; n < 4; n++) {
  const tree = parse(n);
  seen.push(tree.children.map(({ parent }) => parent.size++));
  seen.push(tree.size);
}

// The result is one of the program's own objects, or the work has stored it in one.
const known = [parse(1), parse(2)];
const holder: { last?: Tree } = {};
const grow: Record<string, () => void> = {
  known: () => known.forEach((tree) => tree.size++),
  last: () => void (holder.last!.size *= 10),
};
function pick(n: number): Tree {
  pause(15);
  return known[n % 2];
}
function keep(into: { last?: Tree }, n: number): Tree {
  for (;;) return (into.last = parse(n));
}
// @task
for (let n = 0; n < 4; n++) {
  const picked = pick(n);
  seen.push(grow['known'](), picked.size);
  const kept = keep(holder, n);
  seen.push(grow['last'](), kept.size);
}

class Counter {
  #reads = 0;
  constructor(readonly start: number) {
    pause(15);
  }
  get next(): number {
    return this.start + this.#reads++;
  }
}
// @task
for (let n = 0; n < 4; n++) {
  const counter = new Counter(n);
  seen.push(counter.next, counter.next);
}

// Each round has one element of a list, which the work may change or replace.
const trees = [1, 2, 3].map((n) => parse(n));
function double(tree: Tree, replaces: boolean): number {
  if (replaces) trees[2] = parse(9);
  return (tree.size *= parse(2).size);
}
// @task
for (let i = 0; i < trees.length; i++) seen.push(double(trees[i], i === 1));
// @task
const sum = trees.reduce((total, tree) => total + parse(tree.size).size, 0);
console.log(seen.join(), sum);
