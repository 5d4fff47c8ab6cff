// overlap: 2
// Only the pages of a large typed array that a call has read are compared, so each of these changes must be met.
const cells = new Float64Array(300_000).fill(1);
const poke = Float64Array.prototype.fill.bind(cells);

const total = (values: Float64Array, from: number): number => values[from] + values[from + 1];

/** @task */
function edges(values: Float64Array, page: number): number {
  return values[1024 * page] + values[1024 * page + 1023] + (values[values.length] ?? 0) + values[values.length - 1];
}

/** @task */
function outer(page: number, depth = 1): number {
  return depth === 0 ? cells[1024 * page] : cells[0] + outer(page, depth - 1);
}

/** @task */
function byName(values: Float64Array, page: number): number {
  return values[String(1024 * page) as never] + values[0];
}

/** @task */
function twice(values: Float64Array, holder: { values: Float64Array }, page: number): number {
  return values[0] + holder.values[1024 * page];
}

/** @task */
function helped(values: Float64Array, page: number): number {
  return values[0] + total(values, 1024 * page);
}

const holder = { values: cells };
for (let page = 1; page < 60; page++) {
  const kind = Math.floor(page / 12);
  if (page % 12 === 9) poke(page, 1024 * page, 1024 * page + 1);
  if (page === 5) poke(2, 1024 * page + 1023, 1024 * page + 1024);
  if (page === 11) poke(3, cells.length - 1);
  if (kind === 0) console.log(edges(cells, page));
  if (kind === 1) console.log(outer(page));
  if (kind === 2) console.log(byName(cells, page));
  if (kind === 3) console.log(twice(cells, holder, page));
  if (kind === 4) console.log(helped(cells, page));
}
