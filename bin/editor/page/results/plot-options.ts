// From the runs and the reader's choice to the marks of a plot.
import * as Plot from '@observablehq/plot';
import { nthColour } from '../../../../runtime/plugins/monitor/page/kit/palette.js';
import type { PlottedRun, ResultColumn, ResultsPlot } from '../../model/results-protocol.js';
import { colouredBy, formatNumber, SERIES_COLOURS, X_AXIS, Y_AXIS } from './figure.js';
import type { PlotChoice } from './state.js';

const MOST_LINES = 60;
const MOST_CELLS = 50;
const MOST_COLOURS = 40;
const MOST_TICKS = 12;

const distinct = (points: readonly PlottedRun[], key: 'x' | 'y' | 'colour' | 'line') => [
  ...new Set(points.map((each) => each[key])),
];
const varietyOf = ({ values }: ResultColumn): number => values?.length ?? Number.MAX_SAFE_INTEGER;

/** The first numeric result that varies, along the parameter that varies most, in the colours of the next. */
export function defaultChoice(columns: readonly ResultColumn[]): PlotChoice | undefined {
  const results = columns.filter(({ kind }) => kind === 'result');
  const shown =
    results.find((each) => each.isNumeric && varietyOf(each) > 1) ??
    results.find(({ isNumeric }) => isNumeric) ??
    results.at(0);
  const parameters = columns.filter((each) => each.kind === 'parameter' && varietyOf(each) > 1);
  // Of those that vary together, the first stands for all.
  const [first, ...others] = parameters
    .filter(({ factor }, i) => parameters.findIndex((each) => each.factor === factor) === i)
    .sort((a, b) => varietyOf(b) - varietyOf(a));
  const second = others.find((each) => each.isNumeric || varietyOf(each) <= SERIES_COLOURS.length);
  return (
    shown &&
    first && {
      kind: 'chart',
      shown: shown.name,
      first: first.name,
      second: second?.name ?? '',
      isLog: [false, false],
    }
  );
}

function axisOf(
  label: string,
  values: readonly unknown[],
  isLog: boolean,
  isBand: boolean,
): Plot.ScaleOptions {
  const common = { label, grid: !isBand };
  if (isBand || typeof values[0] === 'string') {
    const domain = values.toSorted((a, b) =>
      typeof a === 'number' ? a - (b as number) : String(a).localeCompare(String(b), 'en', { numeric: true }),
    );
    const ticks = domain.filter((_, i) => i % Math.ceil(domain.length / MOST_TICKS) === 0);
    return {
      ...common,
      type: isBand ? 'band' : 'point',
      domain,
      ticks,
      tickFormat: formatNumber,
      ...(isBand && { padding: 0.04, round: false }),
    };
  }
  if (isLog) return { ...common, type: 'log', inset: 10, tickFormat: '~g' };
  const isWhole = values.length <= MOST_TICKS && values.every(Number.isInteger);
  return {
    ...common,
    type: 'linear',
    inset: 10,
    tickFormat: (value) => (isWhole && !Number.isInteger(value) ? '' : formatNumber(value)),
  };
}

export function isGrid({ points, count }: ResultsPlot): boolean {
  return (
    points.length === count &&
    distinct(points, 'x').length <= MOST_CELLS &&
    distinct(points, 'y').length <= MOST_CELLS
  );
}

export function remarkOn(plot: ResultsPlot, kind: PlotChoice['kind']): string {
  const { points, count } = plot;
  if (points.length < count) return 'Runs that overlap are drawn once.';
  const isShared = new Set(points.map(({ x, y }) => `${x}\n${y}`)).size < count;
  return kind === 'map' && isShared && isGrid(plot) ? 'A cell has the mean of its runs.' : '';
}

export function optionsOf({ points, count }: ResultsPlot, choice: PlotChoice): Plot.PlotOptions {
  const { kind, first, isLog } = choice;
  const [up, colour] = kind === 'map' ? [choice.second, choice.shown] : [choice.shown, choice.second];
  const [xs, ys, colours] = (['x', 'y', 'colour'] as const).map((key) => distinct(points, key));
  const isWhole = points.length === count;
  const hasCells = kind === 'map' && isGrid({ points, count });
  const isRamp = typeof colours[0] === 'number' && (kind === 'map' || colours.length > SERIES_COLOURS.length);
  const paint = colour ? colouredBy('colour') : SERIES_COLOURS[0];
  const categories =
    colours.length <= SERIES_COLOURS.length
      ? SERIES_COLOURS
      : colours.map((_, i) => `var(--${nthColour(i % MOST_COLOURS)})`);
  const title = (each: PlottedRun): string =>
    [
      [first, each.x],
      [up, each.y],
      [colour, each.colour],
    ]
      .flatMap(([name, value]) => (name ? `${name}: ${value}` : []))
      .join('\n');
  const hasLines =
    kind === 'chart' &&
    isWhole &&
    typeof xs[0] === 'number' &&
    distinct(points, 'line').length <= Math.min(MOST_LINES, points.length - 1);
  const at = { x: 'x', y: 'y' };
  const y = axisOf(up, ys, isLog[1], hasCells);
  return {
    x: { ...axisOf(first, xs, isLog[0], hasCells), ...X_AXIS },
    y: { ...y, ...Y_AXIS, reverse: hasCells },
    ...(colour && {
      color: isRamp
        ? { type: 'linear', scheme: 'viridis', nice: true }
        : { type: 'ordinal', range: categories },
    }),
    marks: hasCells
      ? [
          Plot.cell(points, Plot.group({ fill: 'mean' }, { ...at, fill: 'colour' })),
          Plot.tip(points, Plot.pointer({ ...at, title, lineHeight: 1.3 })),
        ]
      : [
          hasLines &&
            Plot.line(points, {
              ...at,
              z: 'line',
              sort: 'x',
              stroke: paint,
              strokeWidth: 1.5,
              strokeOpacity: 0.6,
            }),
          Plot.dot(points, {
            ...at,
            fill: paint,
            ...(points.length > 500 ? { r: 2.2 } : { r: 4.5, stroke: 'var(--card)', strokeWidth: 1 }),
          }),
          Plot.tip(points, Plot.pointer({ ...at, title, lineHeight: 1.3 })),
        ].filter((mark) => mark !== false),
  };
}
