// The results of one block: a filter, which holds for both the plot and the table.
import { Download, ListFilter, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatCount, plural } from '../../../../runtime/plugins/monitor/words.js';
import {
  type BlockResults,
  columnsFor,
  type RecordedStatus,
  type ResultsSelection,
} from '../../model/results-protocol.js';
import { Button, Segments } from '../controls/buttons.js';
import { showMenu } from '../controls/menu.js';
import { download } from '../run/parts.js';
import { notifyOfError } from '../state/notices.js';
import { request } from '../state/server.js';
import { useStore } from '../state/store.js';
import { ResultsPlotCard } from './plot.js';
import { blockChoices, chooseFor } from './state.js';
import { ResultsTable } from './table.js';

const TYPING_MS = 250;

function FilterInput({
  block: { name, columns },
  filter,
}: {
  block: BlockResults;
  filter: string;
}): ReactNode {
  const [text, setText] = useState(filter);
  useEffect(() => {
    const timer = setTimeout(() => chooseFor(name, { filter: text }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [name, text]);
  const example = columns.find(({ kind, isNumeric }) => kind === 'result' && isNumeric);
  return (
    <input
      type="search"
      aria-label="Filter"
      placeholder={example ? `Search, or filter: ${example.name} > 0` : 'Search'}
      spellCheck={false}
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

function exportRuns(selection: ResultsSelection, format: 'csv' | 'json'): void {
  // Without the mark, Excel takes UTF-8 for an older encoding.
  const markFor = (text: string): string => (format === 'csv' && /\P{ASCII}/u.test(text) ? '\uFEFF' : '');
  request('results.export', { ...selection, format }).then(
    (text) => download(`${selection.block}.${format}`, [markFor(text), text]),
    notifyOfError,
  );
}

export function BlockResultsView({ block, version }: { block: BlockResults; version: string }): ReactNode {
  const { name, finished, failed, superseded } = block;
  const { status: wanted, filter = '', values = {}, order } = useStore(blockChoices).get(name) ?? {};
  const [count, setCount] = useState<number>();
  const status = wanted && block[wanted] > 0 ? wanted : finished + failed === 0 ? 'superseded' : undefined;
  const columns = columnsFor(block, status);
  const selection = {
    block: name,
    status,
    filter,
    values,
    order: columns.some((each) => each.name === order?.column) ? order : undefined,
  };
  const all = status ? block[status] : finished + failed;
  const statuses = [
    { value: '', label: 'Current' },
    ...(['failed', 'superseded'] as const).flatMap((value) =>
      block[value] > 0 ? { value, label: `${formatCount(block[value])} ${value}` } : [],
    ),
  ];
  const choices = columns
    .filter(
      (each) =>
        each.kind !== 'own' &&
        (each.kind === 'parameter' || !each.isNumeric) &&
        each.values &&
        each.values.length > 1,
    )
    .flatMap((column) =>
      column.values!.map((value) => ({
        title: value,
        group: column.name,
        run: () => chooseFor(name, { values: { ...values, [column.name]: value } }),
      })),
    );
  const without = (key: string): Record<string, string> =>
    Object.fromEntries(Object.entries(values).filter(([other]) => other !== key));
  const formats = [
    { title: 'CSV', detail: 'For a spreadsheet, R or pandas', run: () => exportRuns(selection, 'csv') },
    { title: 'JSON', detail: 'For programs', run: () => exportRuns(selection, 'json') },
  ];
  return (
    <>
      <header className="row wrap">
        <h2>{name}</h2>
        <span className="caption" role="status">
          {count === undefined || count === all
            ? plural(all, 'run')
            : `${formatCount(count)} of ${plural(all, 'run')}`}
        </span>
        {Object.entries(values).map(([key, value]) => (
          <button
            key={key}
            type="button"
            className="status running chip"
            aria-label={`Remove the filter ${key} = ${value}`}
            onClick={() => chooseFor(name, { values: without(key) })}
          >
            {key} = {value} <X size={12} aria-hidden />
          </button>
        ))}
        <FilterInput block={block} filter={filter} />
        {choices.length > 0 && (
          <Button
            icon={ListFilter}
            onClick={({ currentTarget }) => showMenu('Keep only', currentTarget, choices)}
          >
            Keep only
          </Button>
        )}
        {failed + superseded > 0 && (
          <Segments
            label="Status"
            value={status ?? ''}
            options={statuses}
            onChange={(next) =>
              chooseFor(name, { status: (next || undefined) as RecordedStatus | undefined })
            }
          />
        )}
        <Button icon={Download} onClick={({ currentTarget }) => showMenu('Export', currentTarget, formats)}>
          Export
        </Button>
      </header>
      {status !== 'failed' && <ResultsPlotCard selection={selection} columns={columns} version={version} />}
      <section className="card" aria-label="Table">
        <ResultsTable selection={selection} columns={columns} version={version} onCount={setCount} />
      </section>
    </>
  );
}
