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
function hasUsualMethod(table: Map<number, unknown>, key: number): boolean[] {
  const { has } = table;
  return [has === new Map().has, key > 0 ? [key].some(has, table) : table.has(key)];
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

const [list, table] = [makeList(), makeMap()];
const mend = Map.prototype.set.bind(table, 3, { id: 8 });

// The scout goes no further than each barrier, so the program hands its containers over again.
for (const from of [0, 1, 2]) console.log(sum(list, from));
// @barrier
for (const depth of [0, 1, 2]) show(list, depth);
// @barrier
for (const key of [0, 1, -1]) console.log(isReal(table, key));
// @barrier
for (const key of [0, 1, -1]) console.log(borrow(table, key));
// @barrier
for (const key of [0, 0, 0]) console.log(hasUsualMethod(table, key));
// @barrier
for (const key of [1, 2, 3]) console.log(hasUsualMethod(table, key));
// @barrier
for (const id of [0, 1, 2, 3]) console.log(isAt(list, list[id]));
// @barrier
for (const key of [2, 3, 4]) {
  console.log(countTo(table, key));
  mend();
}
