// The rounds of a cycle.
import * as Plot from '@observablehq/plot';
import { ImageDown } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { CycleConvergence } from '../../model/results-protocol.js';
import { IconButton } from '../controls/buttons.js';
import { CheckField, SelectField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { useRequest } from '../state/server.js';
import { colouredBy, Figure, formatNumber, savePlot, SERIES_COLOURS, X_AXIS, Y_AXIS } from './figure.js';
import { shownRun } from './state.js';

const MOST_ROWS = 500;

function optionsOf(
  { counter, measure, target, rounds, runs, seriesCount }: CycleConvergence,
  isLog: boolean,
): Plot.PlotOptions {
  const at = { x: 'round', y: 'value' };
  const paint = (channel: string): Plot.ChannelValueSpec =>
    seriesCount > 1 ? colouredBy(channel) : SERIES_COLOURS[0];
  const title = ({ series, round, value }: CycleConvergence['rounds'][number]): string =>
    `${series}\n${counter}: ${round}\n${measure}: ${value}`.trim();
  const targets = target === undefined ? [] : [target];
  return {
    x: {
      ...X_AXIS,
      inset: 24,
      label: counter,
      tickFormat: (value) => (Number.isInteger(value) ? String(value) : ''),
      tickSize: 0,
    },
    y: {
      ...Y_AXIS,
      inset: 14,
      label: measure,
      grid: true,
      type: isLog ? 'log' : 'linear',
      tickFormat: isLog ? '~g' : formatNumber,
    },
    ...(seriesCount > 1 && { color: { type: 'ordinal', range: SERIES_COLOURS } }),
    marks: [
      Plot.ruleY(targets, { stroke: 'var(--returned)', strokeDasharray: '5 4' }),
      Plot.text(targets, {
        y: Plot.identity,
        text: (value: number) => `target ${formatNumber(value)}`,
        frameAnchor: 'left',
        dx: 4,
        dy: -9,
        fill: 'var(--returned)',
      }),
      Plot.dot(runs, { x: 'x', y: 'y', stroke: paint('colour'), strokeOpacity: 0.45, r: 3 }),
      Plot.line(rounds, { ...at, z: 'series', stroke: paint('series'), strokeWidth: 2 }),
      Plot.dot(rounds, { ...at, fill: paint('series'), r: rounds.length > 200 ? 2 : 4.5 }),
      Plot.tip(rounds, Plot.pointer({ ...at, title, lineHeight: 1.3 })),
    ],
  };
}

export function CycleResults({ cycle, version }: { cycle: string; version: string }): ReactNode {
  const [measure, setMeasure] = useState<string>();
  const [wantsLog, setLog] = useState<boolean>();
  const place = useRef<HTMLDivElement>(null);
  const { output, failure } = useRequest('results.convergence', { cycle, measure }, version);
  const values = output?.rounds.map(({ value }) => value) ?? [];
  const canLog = values.every((value) => value > 0);
  const isLog = canLog && (wantsLog ?? values[0] > 100 * values.at(-1)!);
  const options = useMemo(() => output && optionsOf(output, isLog), [output, isLog]);
  if (failure) return <Callout severity="note" message={failure.message} fix={failure.fix} />;
  if (!output || !options) return undefined;
  const { counter, rounds, summary, until, seriesCount } = output;
  const drawn = new Set(rounds.map(({ series }) => series)).size;
  return (
    <>
      <section className="card plot" aria-label="Convergence">
        <div className="bar">
          <SelectField label="Show" value={output.measure} options={output.measures} onCommit={setMeasure} />
          <span className="caption">
            The line follows the {summary === 'best' ? 'best run' : 'mean'} of each round, and the rings are
            all its runs.
            {drawn < seriesCount &&
              ` Of the ${seriesCount} points in this cycle, the first ${drawn} are shown.`}
          </span>
          {canLog && <CheckField label="Log y" value={isLog} onCommit={setLog} />}
          <IconButton icon={ImageDown} label="Save the plot" onClick={() => savePlot(place.current, cycle)} />
        </div>
        <Figure
          options={options}
          points={output.runs}
          label={`${output.measure} in each round`}
          legend={seriesCount > 1 ? 'Point' : undefined}
          place={place}
        />
      </section>
      <section className="card rounds" aria-label="Rounds">
        <div className="bar">
          <h2>Rounds</h2>
          <span className="caption">
            {until && (
              <>
                The cycle ends once <code>{until}</code>
              </>
            )}
          </span>
        </div>
        <div className="scroll">
          <table className="steps">
            <thead>
              <tr>
                <th>{counter}</th>
                {seriesCount > 1 && <th>Point</th>}
                <th>{output.measure}</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {rounds.slice(-MOST_ROWS).map(({ id, series, round, value }) => (
                <tr key={id}>
                  <th scope="row">{round}</th>
                  {seriesCount > 1 && <td>{series}</td>}
                  <td>{formatNumber(value)}</td>
                  <td className="wide">
                    <button type="button" className="link" onClick={() => shownRun.set(id)}>
                      {summary === 'best' ? 'See its best run' : 'See its first run'}
                    </button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </section>
    </>
  );
}
