// The runs of a block. Only the rows in sight are asked for, and are elements.
import { type CSSProperties, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { revealRow, ROW_HEIGHT, rowAfterKey } from '../../../../runtime/plugins/monitor/page/kit/table.js';
import type {
  RecordedStatus,
  ResultColumn,
  ResultRow,
  ResultsSelection,
} from '../../model/results-protocol.js';
import { Callout } from '../controls/messages.js';
import { formatMoment } from '../run/steps.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';
import { useSize } from './size.js';
import { chooseFor, shownRun } from './state.js';

const PAGE = 100;
const SPARE_ROWS = 6;
const MOST_DIGITS = 7;

export const STATUS_COLOURS: Record<RecordedStatus, string> = {
  finished: 'returned',
  failed: 'threw',
  superseded: 'cancelled',
};

/** The whole value is in the cell's tip, in the run's details and in an export. */
function shortened(text: string, { name, kind, isNumeric }: ResultColumn): string {
  if (kind === 'own' && name.endsWith('started') && text) return formatMoment(text);
  const isLong =
    kind === 'result' && isNumeric && text.length > MOST_DIGITS + 2 && !Number.isInteger(Number(text));
  return isLong ? String(Number(Number(text).toPrecision(MOST_DIGITS))) : text;
}

function widthOf({ name, kind, width, isNumeric }: ResultColumn): number {
  const characters = Math.max(name.length + 2, Math.min(width, isNumeric && kind === 'result' ? 13 : 40));
  return Math.ceil(7.2 * characters) + (isNumeric ? 16 : 28);
}

export function ResultsTable(props: {
  selection: ResultsSelection;
  columns: readonly ResultColumn[];
  version: string;
  onCount: (count: number | undefined) => void;
}): ReactNode {
  const { selection, columns, version, onCount } = props;
  const { block, order } = selection;
  const grid = useRef<HTMLDivElement>(null);
  const { height } = useSize(grid);
  const [top, setTop] = useState(0);
  const [wanted, setWanted] = useState<number>();
  const selected = useStore(shownRun);
  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const offset = Math.floor(first / PAGE) * PAGE;
  const { output, failure } = useRequest('results.rows', { ...selection, offset, limit: 3 * PAGE }, version);
  const count = output?.count ?? 0;
  const rowAt = (index: number): ResultRow | undefined => output?.rows[index - output.offset];
  const found = output?.rows.findIndex(({ id }) => id === selected) ?? -1;
  const active = found < 0 ? -1 : output!.offset + found;

  useEffect(() => onCount(output?.count), [output?.count]);
  useEffect(() => void (grid.current!.scrollTop = 0), [JSON.stringify(selection)]);
  // A key may lead to a row that has yet to come.
  useEffect(() => {
    const row = wanted === undefined ? undefined : rowAt(wanted);
    if (!row) return;
    shownRun.set(row.id);
    setWanted(undefined);
  }, [wanted, output]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const from = wanted ?? (active < 0 ? Math.ceil(top / ROW_HEIGHT) - 1 : active);
    const to = event.target === grid.current ? rowAfterKey(grid.current!, event.key, from, count) : undefined;
    if (to === undefined) return;
    event.preventDefault();
    revealRow(grid.current!, to);
    setWanted(to);
  };
  const sortBy = (column: string): void => {
    const isSame = order?.column === column;
    chooseFor(block, { order: isSame && order.isDescending ? undefined : { column, isDescending: isSame } });
  };
  const widths = columns.map(widthOf);
  const style = {
    '--columns': ['26px', ...widths.map((each) => `minmax(${each}px, ${each}fr)`)].join(' '),
    '--least': `${widths.reduce((sum, each) => sum + each, 32)}px`,
  } as CSSProperties;
  const classOf = ({ kind, isNumeric }: ResultColumn): string => `${kind}${isNumeric ? ' number' : ''}`;
  const shown = Array.from(
    { length: Math.max(0, Math.min(count - first, Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS)) },
    (_, i) => first + i,
  );
  return (
    <div
      ref={grid}
      className="table runs"
      role="grid"
      tabIndex={0}
      aria-label={`Runs of ${block}`}
      aria-rowcount={count + 1}
      aria-activedescendant={shown.includes(active) ? `run-${active}` : undefined}
      style={style}
      onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div role="row" className="head" aria-rowindex={1}>
        <div role="columnheader" aria-label="Status" />
        {columns.map((column) => (
          <div
            key={column.name}
            role="columnheader"
            className={classOf(column)}
            aria-sort={
              order?.column === column.name ? (order.isDescending ? 'descending' : 'ascending') : undefined
            }
          >
            <button type="button" title={`Sort by ${column.name}`} onClick={() => sortBy(column.name)}>
              {column.name}
            </button>
          </div>
        ))}
      </div>
      <div
        role="rowgroup"
        style={{ height: count * ROW_HEIGHT, paddingTop: Math.min(first, count) * ROW_HEIGHT }}
      >
        {shown.map((index) => {
          const row = rowAt(index);
          return (
            <div
              key={index}
              id={`run-${index}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === active}
              data-action
              onClick={() => row && shownRun.set(row.id)}
            >
              {row && (
                <div role="gridcell">
                  <i
                    className={`dot ${STATUS_COLOURS[row.status]}`}
                    role="img"
                    aria-label={row.status}
                    title={row.status}
                  />
                </div>
              )}
              {row &&
                columns.map((column) => (
                  <div
                    key={column.name}
                    role="gridcell"
                    className={classOf(column)}
                    title={row.cells[column.name]}
                  >
                    {shortened(row.cells[column.name] ?? '', column)}
                  </div>
                ))}
            </div>
          );
        })}
      </div>
      {failure && <Callout severity="warning" message={failure.message} fix={failure.fix} />}
      {output?.count === 0 && <p className="empty">No run fits.</p>}
    </div>
  );
}
