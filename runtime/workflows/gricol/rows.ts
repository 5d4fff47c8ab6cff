// The rows of a sweep's table.
import { readTable } from '../tables/table.js';
import type { Values } from '../values.js';
import type { Table } from './modules.js';
import type { PlannedSweep } from './plan.js';
import type { Item } from './points.js';
import { bytesOf, fileOf, oneRun } from './selection.js';

export function rowsIn(table: Table, bytes: Uint8Array, used: readonly string[] = []): readonly Values[] {
  const { rows, doubts } = readTable(table, bytes);
  for (const [name, doubt] of doubts) if (used.includes(name)) throw doubt;
  return rows;
}

/** Gives each point the rows that an earlier run has made for the sweep. `output` is the folder of results. */
export function tabulate(
  { block, table, used }: PlannedSweep,
  items: readonly Item[],
  output: string,
): Item[] {
  const { from, file } = table!;
  return items.flatMap(({ slot, point }) => {
    if (point.isPending) return [];
    const runs = point.ancestors.filter((each) => from!.includes(each.block));
    const input = fileOf(oneRun(`The table of ${block}`, { from }, runs), file, output);
    const rows = rowsIn({ ...table, file: input.places.at(-1)! }, bytesOf(input), used);
    return { slot: { ...slot, rows }, point };
  });
}
