import { argumentsOf, durationOf, MAIN, placeOfCall, type TracedCall } from '../run.js';
import { formatCount, formatPlace, formatTime } from '../words.js';
import { button, html } from './kit/dom.js';
import { caption, card, group } from './kit/parts.js';
import { sortRows, table, type TableColumn } from './kit/table.js';
import { capitalised, colourOf, type AnalysedRun, type Choices } from './view.js';

const FILTERS: Record<string, [label: string, admits: (call: TracedCall, analysis: AnalysedRun) => boolean]> =
  {
    all: ['All', () => true],
    failed: ['Failed', ({ state }) => state === 'threw'],
    running: ['Running', ({ state }) => state === 'running'],
    critical: ['Critical path', ({ id }, { graph }) => graph.critical.has(id)],
    main: ['Main thread', ({ ran }) => ran?.worker === MAIN],
  };

/** A first click on one of these puts the largest first. */
export const DURATION_COLUMN = 6;

let listed: { analysis: AnalysedRun; signature: string; rows: TracedCall[] } | undefined;

function outcomeOf({ visit }: TracedCall): string | undefined {
  return visit?.error?.split('\n', 1)[0] ?? visit?.result?.replaceAll('\n', ', ');
}

/** With its inner calls, if it has any. */
function timeOf({ ran, visit }: TracedCall): number | undefined {
  return ran && durationOf({ start: ran.start, end: visit?.until ?? ran.end });
}

function columnsOf(analysis: AnalysedRun, { colouring }: Choices): TableColumn<TracedCall>[] {
  const text = (name: string, width: string, key: (call: TracedCall) => string | undefined) => ({
    name,
    width,
    key,
    cell: (call: TracedCall) => html('code', { title: key(call) }, key(call)),
  });
  const time = (name: string, key: (call: TracedCall) => number | undefined) => ({
    name,
    width: '84px',
    isNumeric: true,
    key,
    cell: (call: TracedCall) => call.ran && formatTime(key(call)!),
  });
  return [
    {
      name: '#',
      width: '62px',
      isNumeric: true,
      key: ({ id }) => id,
      cell: ({ id }) => [
        analysis.graph.critical.has(id) && html('i', { class: 'path', title: 'On the critical path' }),
        String(analysis.positionOf(id) + 1),
      ],
    },
    {
      name: capitalised(analysis.stepNoun),
      width: 'minmax(96px, 1fr)',
      key: (call) => analysis.nameOf(call),
      cell: (call) => [html('i', { class: colourOf(call, colouring) }), analysis.nameOf(call)],
    },
    text(analysis.isWorkflow ? 'Parameters' : 'Arguments', 'minmax(120px, 2.4fr)', argumentsOf),
    {
      name: 'State',
      width: '96px',
      key: (call) => analysis.stateOf(call),
      cell: (call) => html('span', { class: `status ${call.state}` }, analysis.stateOf(call)),
    },
    {
      name: 'Worker',
      width: '96px',
      key: ({ ran }) => ran?.worker,
      cell: ({ ran }) => ran && analysis.workerName(ran.worker),
    },
    time('Start', ({ ran }) => ran?.start),
    time('Duration', timeOf),
    text('Result or error', 'minmax(120px, 1.8fr)', outcomeOf),
  ];
}

function searchedText(call: TracedCall, analysis: AnalysedRun): string {
  const { visit, ran } = call;
  const parts = [
    analysis.describe(call),
    analysis.stateOf(call),
    ran && analysis.workerName(ran.worker),
    formatPlace(placeOfCall(call, analysis.run.header.outline)),
    visit && [visit.result, visit.error, visit.causes, visit.output, visit.reason].join(' '),
  ];
  return parts.join(' ').toLowerCase();
}

/** A word is found anywhere, except that `n=1` does not find `n=10`, nor `an=1`. */
function finder(word: string): (text: string) => boolean {
  if (!/.=./.test(word)) return (text) => text.includes(word);
  const pattern = new RegExp(`(?<!\\w)${word.replace(/\W/g, '\\$&')}(?![\\w.])`);
  return (text) => pattern.test(text);
}

export function listedCalls(analysis: AnalysedRun, choices: Choices): readonly TracedCall[] {
  const { filter, search, order } = choices;
  const signature = JSON.stringify([filter, search, order]);
  if (listed?.analysis === analysis && listed.signature === signature) return listed.rows;
  const finders = (search.toLowerCase().match(/\S+/g) ?? []).map(finder);
  const isFound = (text: string): boolean => finders.every((finds) => finds(text));
  const found = analysis.graph.calls.filter(
    (call) =>
      FILTERS[filter][1](call, analysis) && (finders.length === 0 || isFound(searchedText(call, analysis))),
  );
  listed = { analysis, signature, rows: sortRows(found, columnsOf(analysis, choices), order) };
  return listed.rows;
}

export function listPanel(analysis: AnalysedRun, choices: Choices): HTMLElement {
  const { run, graph, callNoun, isLive } = analysis;
  const rows = listedCalls(analysis, choices);
  const filters = Object.entries(FILTERS)
    .filter(([name]) => name !== 'running' || isLive || choices.filter === name)
    .map(([name, [label]]) => button(`filter ${name}`, { 'aria-pressed': name === choices.filter }, label));
  const title = `${capitalised(callNoun)}s`;
  const search = `Search ${callNoun}s`;
  return card(
    'list',
    title,
    [
      caption(
        rows.length < graph.calls.length && `${formatCount(rows.length)} of `,
        formatCount(graph.calls.length),
      ),
      html('input', { id: 'search', type: 'search', placeholder: `${search} ( / )`, 'aria-label': search }),
      group('Show', filters),
    ],
    table({
      id: 'rows',
      label: `${title}. Arrow keys choose one.`,
      columns: columnsOf(analysis, choices),
      rows,
      order: choices.order,
      selected: run.calls[choices.selected ?? -1],
      whenEmpty: graph.calls.length > 0 ? `No ${callNoun} matches.` : '',
      actionOf: ({ id }) => `select ${id}`,
    }),
  );
}
