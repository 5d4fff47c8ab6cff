import { wordsFor } from '../../../shared/reasons.js';
import type { Tie } from '../graph.js';
import { durationOf, placeOfCall, type TracedCall, type Visit } from '../run.js';
import { formatBytes, formatCount, formatPlace, formatTime, linesAround, plural, shorten } from '../words.js';
import { button, html, type Child } from './kit/dom.js';
import { caption, card, facts, group, log, sourceLines } from './kit/parts.js';
import type { AnalysedRun } from './view.js';

const MOST_LINKS = 12;

const UNSEEN_ERROR = 'The error was not seen, since no catch block round the call received it.';

function code(text: string | undefined): Child {
  return text && html('code', {}, text);
}

/** For lines of `name=value`. */
function valueTable(text: string | undefined): Child {
  const rows = (text ? text.split('\n') : []).map((line) => /^(.*?)=(.*)$/s.exec(line) ?? ['', '', line]);
  return rows.length > 0 && facts(rows.map(([, name, value]) => [name, code(value)]));
}

function failure({ error, causes = [], thrownAt, step }: Visit): HTMLElement {
  const lines = thrownAt && linesAround({ sources: [thrownAt] }, thrownAt, 2);
  return html(
    'div',
    { class: 'failure' },
    html('pre', { class: 'error' }, error || UNSEEN_ERROR),
    causes.map((cause) => html('p', {}, html('b', {}, 'Caused by '), code(cause))),
    step?.fix && html('p', {}, html('b', {}, 'Fix '), step.fix),
    thrownAt && [
      html('p', {}, html('b', {}, 'Thrown at '), code(formatPlace(thrownAt))),
      sourceLines(lines!, thrownAt.line),
    ],
  );
}

function links(ties: readonly Tie[], analysis: AnalysedRun): Child {
  const link = ({ call: id, name, kind }: Tie): HTMLElement => {
    const call = analysis.run.calls[id];
    const text = analysis.isWorkflow || kind === 'inner' ? analysis.describe(call) : analysis.titleOf(call);
    return button(
      `select ${id}`,
      { class: 'link' },
      shorten(text, 60),
      name && kind !== 'inner' && ` · ${shorten(name, 40)}`,
    );
  };
  const more = ties.length - MOST_LINKS;
  return (
    ties.length > 0 && [ties.slice(0, MOST_LINKS).map(link), more > 0 && `and ${formatCount(more)} more`]
  );
}

function whereItRan({ ran, visit }: TracedCall, analysis: AnalysedRun): Child {
  if (ran === undefined) return false;
  const { host, localWorkers } = analysis.run.header;
  const isRemote = ran.worker >= (localWorkers ?? Infinity);
  const place = `on ${analysis.workerName(ran.worker)}${isRemote ? ', a remote worker' : ` of ${host}`}`;
  if (visit?.until !== undefined)
    return `${formatTime(visit.until - ran.start)} with its inner calls, ${place}`;
  const share = visit?.frame ? `, as its share of a batch of ${plural(visit.frame, 'call')}` : '';
  return `${formatTime(durationOf(ran))} ${place}${share}`;
}

export function callPanel(call: TracedCall, analysis: AnalysedRun): HTMLElement {
  const { isWorkflow, graph, run } = analysis;
  const { outline } = run.header;
  const { id, state, ran, visit, issued, discarded = [] } = call;
  const place = placeOfCall(call, outline);
  const args = visit?.args ?? call.args;
  const waitedMs = ran && visit?.bytes !== undefined ? Math.min(ran.end, visit.retired) - visit.reached : 0;
  const [before, after] = [graph.tiesOf(call), graph.tiesFrom(call)];
  const inner = (ties: readonly Tie[], isInner: boolean): Child =>
    links(
      ties.filter(({ kind }) => (kind === 'inner') === isInner),
      analysis,
    );
  const times = [
    issued && `foreseen at ${formatTime(issued.time)}`,
    ran && `started at ${formatTime(ran.start)}`,
    visit && `received at ${formatTime(visit.until ?? visit.retired)}`,
  ];
  const hasReason = visit?.reason !== undefined && visit.until === undefined;
  const panel = card(
    'call',
    analysis.titleOf(call),
    [
      html('span', { class: `status ${state}` }, analysis.stateOf(call)),
      caption(graph.critical.has(id) && 'on the critical path'),
      group('Selection', button('close', { 'aria-label': `Close the ${analysis.callNoun}` }, '×')),
    ],
    html(
      'div',
      { class: 'body' },
      visit?.error !== undefined && failure(visit),
      facts([
        isWorkflow
          ? ['Parameters', valueTable(args)]
          : ['Arguments', args !== undefined && code(args || 'none')],
        isWorkflow ? ['Results', valueTable(visit?.result)] : ['Result', code(visit?.result)],
        ['Output', visit?.output && log(visit.output)],
        ['Command', code(visit?.step?.command)],
        ['Folder', code(visit?.step?.folder)],
        [state === 'running' ? 'Running' : 'Ran', whereItRan(call, analysis)],
        ['Main thread', hasReason && `It ${visit.reason}.`],
        ['Fix', hasReason && visit.code && !isWorkflow && wordsFor(visit.code).fix],
        ['Times', times.filter(Boolean).join(', ')],
        ['Waited for', waitedMs > 0 && formatTime(waitedMs)],
        ['Data', visit?.bytes !== undefined && !isWorkflow && formatBytes(visit.bytes)],
        ...discarded.map(
          (attempt) => ['Discarded', `${formatTime(durationOf(attempt))}: it ${attempt.reason}`] as const,
        ),
        ['Called by', inner(before, true)],
        ['Inner calls', inner(after, true)],
        ['Needs', inner(before, false)],
        ['Needed by', inner(after, false)],
        ['Source', code(formatPlace(place))],
      ]),
      sourceLines(linesAround(outline, place, 1), place.line),
    ),
  );
  panel.ariaLive = 'polite';
  return panel;
}
