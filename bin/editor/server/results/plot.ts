// The points of a plot, few enough for a browser to draw.
import type { RunRow } from '../../../../runtime/workflows/experiments/results.js';
import { numberOf, textOf } from '../../../../runtime/workflows/values.js';
import type { PlottedRun, ResultColumn, ResultsPlot } from '../../model/results-protocol.js';
import { textIn, valueIn } from './table.js';

const MOST_POINTS = 4000;
const FINEST_GRID = 400;

/** Gives the place of a value between 0 and 1, or a category as it is. */
function scaleOf(
  values: readonly (number | string)[],
  isLog: boolean,
): (value: number | string, cells: number) => number | string {
  const warp = isLog ? Math.log : (value: number): number => value;
  let [least, most] = [Infinity, -Infinity];
  for (const value of values)
    if (typeof value === 'number')
      [least, most] = [Math.min(least, warp(value)), Math.max(most, warp(value))];
  return (value, cells) =>
    typeof value === 'string' ? value : Math.round((cells * (warp(value) - least)) / (most - least || 1));
}

/** Keeps one point for each cell of a grid, so that the outline and the outliers stay, which a sample would lose. */
export function thinned(
  points: readonly PlottedRun[],
  [isLogX, isLogY] = [false, false] as readonly boolean[],
): readonly PlottedRun[] {
  if (points.length <= MOST_POINTS) return points;
  const column = scaleOf(
    points.map(({ x }) => x),
    isLogX,
  );
  const row = scaleOf(
    points.map(({ y }) => y),
    isLogY,
  );
  let kept = points;
  for (let cells = FINEST_GRID; kept.length > MOST_POINTS && cells > 1; cells /= 1.25) {
    const byCell = new Map<string, PlottedRun>();
    // Each colour comes out on top somewhere, since a cell keeps whichever run has the least id.
    for (const point of kept) {
      const cell = `${column(point.x, cells)}\n${row(point.y, cells)}`;
      const other = byCell.get(cell);
      if (!other || point.id < other.id) byCell.set(cell, point);
    }
    kept = [...byCell.values()];
  }
  return kept.slice(0, MOST_POINTS);
}

export function plotOf(
  rows: readonly RunRow[],
  columns: readonly ResultColumn[],
  {
    x,
    y,
    colour,
    isLog = [false, false],
  }: { x: string; y: string; colour?: string | undefined; isLog?: readonly boolean[] },
): ResultsPlot {
  const readerOf = (name: string | undefined, needsPositive = false) => {
    const isNumeric = columns.find((column) => column.name === name)?.isNumeric;
    return (row: RunRow): number | string | undefined => {
      const value = name === undefined ? undefined : valueIn(row, name);
      if (value === undefined || !isNumeric) return value === undefined ? value : textOf(value);
      const number = numberOf(value);
      return needsPositive && !(number! > 0) ? undefined : number;
    };
  };
  const [xOf, yOf, colourOf] = [readerOf(x, isLog[0]), readerOf(y, isLog[1]), readerOf(colour)];
  const along = columns.find(({ name }) => name === x)?.factor;
  const others = columns.filter(
    ({ name, kind, factor }) => kind === 'parameter' && (factor !== along || name === colour),
  );
  const lines = new Map<string, number>();
  const points = rows.flatMap((row): PlottedRun | [] => {
    const [across, up] = [xOf(row), yOf(row)];
    if (across === undefined || up === undefined) return [];
    const key = others.map(({ name }) => textIn(row, name)).join('\n');
    if (!lines.has(key)) lines.set(key, lines.size);
    return { id: row.run.id, x: across, y: up, colour: colourOf(row), line: lines.get(key)! };
  });
  return { points: thinned(points, isLog), count: points.length };
}
