// Calls that do more with a large container than look entries up must get the real one.
import { types } from 'node:util';

const makeList = () => Array.from({ length: 31_000 }, (_, id) => ({ id }));
const makeMap = () => new Map(makeList().map((row) => [row.id, row]));
type List = ReturnType<typeof makeList>;

/** @task */
function sum(rows: List, from: number): number {
  let total = 0;
  for (let i = from; i < rows.length; i++) total += rows[i].id;
  return total;
}

/** @task */
function show(rows: List, depth: number): void {
  console.dir({ rows }, { depth, maxArrayLength: 2, customInspect: false });
}

/** @task */
function isReal(table: Map<number, unknown>, key: number): boolean[] {
  return [types.isMap(table), table.has(key)];
}

/** @task */
function borrow(table: Map<number, unknown>, key: number): unknown {
  try {
    return Map.prototype.get.call(table, key);
  } catch {
    return 'no map';
  }
}

/** @task */
function isAt(rows: List, row: { id: number }): boolean {
  return rows[row.id] === row;
}

/** @task It would never end with the entry as it was. */
function countTo(table: Map<number, { id: number }>, key: number): number {
  const { id } = table.get(key)!;
  let steps = 0;
  while (steps !== id) steps = (steps + 2) % 100;
  return steps;
}

const runs = [
  (rows = makeList()) => [0, 1, 2].map((from) => sum(rows, from)),
  (rows = makeList()) => [0, 1, 2].map((depth) => show(rows, depth)),
  (table = makeMap()) => [0, 1, -1].map((key) => isReal(table, key)),
  (table = makeMap()) => [0, 1, -1].map((key) => borrow(table, key)),
  (rows = makeList()) => [0, 1, 2, 3].map((id) => isAt(rows, rows[id])),
  (table = makeMap()) => {
    const mend = Map.prototype.set.bind(table, 3, { id: 8 });
    const counts = [];
    for (const key of [2, 3, 4]) counts.push(countTo(table, key), void mend());
    return counts;
  },
];
for (const run of runs) console.log(run());
