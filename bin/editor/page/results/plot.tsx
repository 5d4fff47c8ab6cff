// Any result of a block against its parameters: as a chart, or as a map over two of them.
import { ImageDown } from 'lucide-react';
import { type ReactNode, useMemo, useRef } from 'react';
import type { ResultColumn, ResultsSelection } from '../../model/results-protocol.js';
import { IconButton, Segments } from '../controls/buttons.js';
import { CheckField, SelectField } from '../controls/fields.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';
import { Figure, savePlot } from './figure.js';
import { blockChoices, chooseFor, type PlotChoice } from './state.js';
import { defaultChoice, isGrid, optionsOf, remarkOn } from './plot-options.js';

export function ResultsPlotCard(props: {
  selection: ResultsSelection;
  columns: readonly ResultColumn[];
  version: string;
}): ReactNode {
  const { selection, columns, version } = props;
  const { block } = selection;
  const chosen = useStore(blockChoices).get(block);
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
        points: output.points,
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
