// These tasks leave their inputs alone, although they look as if they might not.
const WORD = /\w+/g;

function sorted(values: number[], inPlace = false): number[] {
  if (inPlace) return values.sort((a, b) => a - b);
  return values.toSorted((a, b) => a - b);
}

/** @task @in grid, values */
function revise(grid: number[][], values: number[], text: string): unknown {
  const next = grid.slice();
  next[0] = next[0].slice();
  next[0][0] = 9;
  WORD.lastIndex = 0;
  return [next, sorted(values), WORD.exec(text)?.[0]];
}

const [grid, values] = [[[1], [2]], [3, 1, 2]];
for (const text of ['one two', 'three']) console.log(revise(grid, values, text), grid, values);
