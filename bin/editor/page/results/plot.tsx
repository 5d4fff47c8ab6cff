// Any result of a block against its parameters: as a chart, or as a map over two of them.
import * as Plot from '@observablehq/plot';
import { ImageDown } from 'lucide-react';
import { type ReactNode, useMemo, useRef } from 'react';
import { nthColour } from '../../../../runtime/plugins/monitor/page/kit/palette.js';
import type {
  PlottedRun,
  ResultColumn,
  ResultsPlot,
  ResultsSelection,
} from '../../model/results-protocol.js';
import { IconButton, Segments } from '../controls/buttons.js';
import { CheckField, SelectField } from '../controls/fields.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';
import { Figure, formatNumber, savePlot, SERIES_COLOURS, X_AXIS, Y_AXIS } from './figure.js';
import { blockChoices, chooseFor, type PlotChoice, shownRun } from './state.js';

const MOST_LINES = 60;
const MOST_CELLS = 50;
const MOST_COLOURS = 40;
const MOST_TICKS = 12;

const distinct = (points: readonly PlottedRun[], key: 'x' | 'y' | 'colour' | 'line') => [
  ...new Set(points.map((each) => each[key])),
];
const varietyOf = ({ values }: ResultColumn): number => values?.length ?? Number.MAX_SAFE_INTEGER;

/** The first numeric result that varies, along the parameter that varies most, in the colours of the next. */
function defaultChoice(columns: readonly ResultColumn[]): PlotChoice | undefined {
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

function isGrid({ points, count }: ResultsPlot): boolean {
  return (
    points.length === count &&
    distinct(points, 'x').length <= MOST_CELLS &&
    distinct(points, 'y').length <= MOST_CELLS
  );
}

function remarkOn(plot: ResultsPlot, kind: PlotChoice['kind']): string {
  const { points, count } = plot;
  if (points.length < count) return 'Runs that overlap are drawn once.';
  const isShared = new Set(points.map(({ x, y }) => `${x}\n${y}`)).size < count;
  return kind === 'map' && isShared && isGrid(plot) ? 'A cell has the mean of its runs.' : '';
}

function optionsOf({ points, count }: ResultsPlot, choice: PlotChoice): Plot.PlotOptions {
  const { kind, first, isLog } = choice;
  const [up, colour] = kind === 'map' ? [choice.second, choice.shown] : [choice.shown, choice.second];
  const [xs, ys, colours] = (['x', 'y', 'colour'] as const).map((key) => distinct(points, key));
  const isWhole = points.length === count;
  const hasCells = kind === 'map' && isGrid({ points, count });
  const isRamp = typeof colours[0] === 'number' && (kind === 'map' || colours.length > SERIES_COLOURS.length);
  const paint = colour ? 'colour' : SERIES_COLOURS[0];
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

export function ResultsPlotCard(props: {
  selection: ResultsSelection;
  columns: readonly ResultColumn[];
  version: string;
}): ReactNode {
  const { selection, columns, version } = props;
  const { block } = selection;
  const chosen = useStore(blockChoices).get(block);
  const selected = useStore(shownRun);
  const place = useRef<HTMLDivElement>(null);
  const usual = defaultChoice(columns);
  const names = columns.flatMap(({ name, kind, isNumeric }) =>
    kind !== 'own' || isNumeric || name.endsWith('host') ? name : [],
  );
  const known = (key: 'shown' | 'first' | 'second'): string =>
    [...names, ''].includes(chosen?.[key] ?? ' ') ? chosen![key]! : (usual?.[key] ?? '');
  const [shown, first, second] = [known('shown'), known('first'), known('second')];
  const isNumeric = (name: string): boolean => columns.some((each) => each.name === name && each.isNumeric);
  const canMap = second !== '' && isNumeric(shown);
  const kind = (canMap && chosen?.kind) || 'chart';
  const [y, colour] = kind === 'map' ? [second, shown] : [shown, second];
  const isLog = [first, y].map((name, i) => isNumeric(name) && Boolean(chosen?.isLog?.[i])) as [
    boolean,
    boolean,
  ];
  const choice: PlotChoice = { kind, shown, first, second, isLog };
  const question = { ...selection, order: undefined, x: first, y, colour: colour || undefined, isLog };
  const { output, isLoading } = useRequest('results.plot', usual && question, version);
  // The labels change only with the points.
  const figure = useMemo(
    () =>
      output &&
      output.points.length > 0 && {
        options: optionsOf(output, choice),
        legend: colour || undefined,
      },
    [output],
  );
  if (!usual) return undefined;
  const hasScales = kind === 'chart' || !output || !isGrid(output) || isLog.includes(true);
  const choose = (changes: Partial<PlotChoice>): void => chooseFor(block, changes);
  return (
    <section className="card plot" aria-label="Plot" aria-busy={isLoading}>
      <div className="bar">
        <SelectField
          label="Show"
          value={shown}
          options={names}
          onCommit={(name) => choose({ shown: name })}
        />
        <SelectField
          label="against"
          value={first}
          options={names}
          onCommit={(name) => choose({ first: name })}
        />
        <SelectField
          label={kind === 'map' ? 'and' : 'coloured by'}
          value={second}
          options={[{ value: '', label: 'nothing' }, ...names]}
          onCommit={(name) => choose({ second: name })}
        />
        <span className="caption">{output && remarkOn(output, kind)}</span>
        {hasScales && isNumeric(first) && (
          <CheckField
            label="Log x"
            value={isLog[0]}
            onCommit={(value) => choose({ isLog: [value, isLog[1]] })}
          />
        )}
        {hasScales && isNumeric(y) && (
          <CheckField
            label="Log y"
            value={isLog[1]}
            onCommit={(value) => choose({ isLog: [isLog[0], value] })}
          />
        )}
        {canMap && (
          <Segments
            label="Kind of plot"
            value={kind}
            options={[
              { value: 'chart', label: 'Chart' },
              { value: 'map', label: 'Map' },
            ]}
            onChange={(next) => choose({ kind: next })}
          />
        )}
        <IconButton
          icon={ImageDown}
          label="Save the plot"
          onClick={() => savePlot(place.current, `${block}-${shown}`)}
        />
      </div>
      {figure ? (
        <Figure
          {...figure}
          label={`${shown} against ${first}`}
          marked={output?.points.find(({ id }) => id === selected)}
          place={place}
        />
      ) : (
        <p className="empty">
          {output && `No run has ${isLog.includes(true) ? 'values above 0' : 'these values'} to show.`}
        </p>
      )}
    </section>
  );
}
