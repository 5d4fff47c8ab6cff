import type { Loss } from '../explain/explain.js';
import { listingsOf, notesOn } from '../explain/text.js';
import { durationOf, placeOfCall, type TracedCall, type Need, type Outline, type Place } from '../run.js';
import {
  formatBytes,
  formatCount,
  formatPlace,
  formatShare,
  formatTime,
  linesAround,
  plural,
  shorten,
} from '../words.js';
import { button, html, svg, type Child } from './dom.js';
import { legend } from './graph-panel.js';
import { workerName, type AnalysedRun } from './view.js';

const MOST_LINKS = 12;

export function summary({ run, explanation }: AnalysedRun, isConnected: boolean): HTMLElement {
  const { header, ending } = run;
  const { wallMs, workMs, criticalPathMs, utilisation, calls } = explanation;
  const [status, look] = ending
    ? ending.exitCode === 0
      ? ['finished', 'returned']
      : [`exit code ${ending.exitCode}`, 'threw']
    : isConnected
      ? ['running', 'running']
      : ['interrupted', 'threw'];
  const figure = (name: string, value: string, meaning: string): HTMLElement =>
    html('div', { title: meaning }, html('dt', {}, name), html('dd', {}, value));
  return html(
    'header',
    {},
    html(
      'div',
      { class: 'title' },
      html('span', { class: 'brand' }, 'superscalar'),
      html('h1', {}, header.program),
    ),
    html('span', { class: `status ${look}`, role: 'status' }, status),
    html(
      'dl',
      { class: 'figures' },
      figure('calls', formatCount(calls), 'The calls that the program has made'),
      figure('wall time', formatTime(wallMs), 'Since the start of the program'),
      figure('work', formatTime(workMs), 'The time in those calls'),
      figure('critical path', formatTime(criticalPathMs), 'The longest chain of calls that need each other'),
      figure('utilisation', formatShare(utilisation), "The share of the workers' time that the work fills"),
    ),
  );
}

export function timelinePanel(): HTMLElement {
  const keys = 'Arrow keys choose a call. + and - zoom, and 0 shows all.';
  return html(
    'section',
    { id: 'timeline', class: 'card', 'aria-label': 'Timeline' },
    html(
      'div',
      { class: 'bar' },
      html('h2', {}, 'Timeline'),
      html('span', { class: 'caption' }, 'scroll to zoom, drag to move'),
      legend([
        ['program', 'own code'],
        ['wait', 'wait'],
        ['transfer', 'transfer'],
      ]),
      html(
        'div',
        { class: 'group', role: 'group', 'aria-label': 'Zoom of the timeline' },
        button('span 0.5', { 'aria-label': 'Longer span' }, '−'),
        button('span 2', { 'aria-label': 'Shorter span' }, '+'),
        button('span 0', {}, 'All'),
      ),
    ),
    html(
      'div',
      { class: 'lanes' },
      html('canvas', { tabindex: 0, role: 'application', 'aria-label': `Timeline. ${keys}` }),
    ),
  );
}

function excerpt(outline: Outline, place: Place, distance: number): HTMLElement {
  const lines = linesAround(outline, place, distance).map(([line, text]) =>
    html(
      'div',
      { class: line === place.line ? 'here' : undefined },
      html('span', {}, String(line)),
      html('code', {}, text),
    ),
  );
  return html('div', { class: 'source' }, lines);
}

function finding(loss: Loss, index: number, { run }: AnalysedRun): HTMLElement {
  const share = loss.lostMs / run.wallMs;
  const related = loss.related && formatPlace(loss.related);
  return html(
    'li',
    {},
    html(
      'div',
      { class: 'heading' },
      html('code', {}, formatPlace(loss)),
      html('meter', { value: share, 'aria-label': 'Share of the run' }),
      html('span', {}, `${formatTime(loss.lostMs)} · ${formatShare(share)}`),
    ),
    excerpt(run.header.outline, loss, index === 0 ? 2 : 1),
    html(
      'p',
      {},
      html('b', {}, 'Cause '),
      loss.reason,
      related && related !== formatPlace(loss) && ` (see ${related})`,
      '.',
    ),
    html('p', {}, html('b', {}, 'Fix '), loss.fix),
  );
}

export function findingsPanel(analysis: AnalysedRun): HTMLElement {
  const { run, explanation } = analysis;
  const { losses, startMs } = explanation;
  return html(
    'section',
    { id: 'findings', class: 'card', 'aria-label': 'Findings' },
    html(
      'div',
      { class: 'bar' },
      html('h2', {}, 'Why not faster'),
      html('span', { class: 'caption' }, `${formatTime(startMs)} lost in starting`),
    ),
    html(
      'div',
      { class: 'body' },
      notesOn(run).map((note) => html('p', { class: 'note' }, note)),
      losses.length > 0
        ? html(
            'ol',
            {},
            losses.map((loss, index) => finding(loss, index, analysis)),
          )
        : html('p', {}, 'No line left workers idle for 1% of the run.'),
      listingsOf(explanation).map(({ title, rows }) => [
        html('h3', {}, title),
        html(
          'ul',
          { class: 'rows' },
          rows.map((row) => html('li', {}, row)),
        ),
      ]),
    ),
  );
}

export function callPanel(call: TracedCall, analysis: AnalysedRun): HTMLElement {
  const { calls, header } = analysis.run;
  const { id, state, ran, visit, issued, needs, discarded = [] } = call;
  const place = placeOfCall(call, header.outline);
  const row = (name: string, value: Child): Child =>
    value !== undefined && value !== false && [html('dt', {}, name), html('dd', {}, value)];
  const links = (others: readonly Need[]): Child =>
    others.length > 0 && [
      others
        .slice(0, MOST_LINKS)
        .map(({ call: other, name }) =>
          button(
            `select ${other}`,
            { class: 'link' },
            `${analysis.nameOf(calls[other])} #${other + 1} · ${shorten(name, 40)}`,
          ),
        ),
      others.length > MOST_LINKS && `and ${formatCount(others.length - MOST_LINKS)} more`,
    ];
  const users = calls.filter((other) => other.needs.some((need) => need.call === id));
  const waitedMs = ran && visit && Math.min(ran.end, visit.retired) - visit.reached;
  return html(
    'section',
    { id: 'call', class: 'card', 'aria-label': 'Selected call', 'aria-live': 'polite' },
    html(
      'div',
      { class: 'bar' },
      html('h2', {}, `${analysis.nameOf(call)} #${id + 1}`),
      html('span', { class: `status ${state}` }, state),
      html('span', { class: 'caption' }, analysis.critical.has(id) && 'on the critical path'),
      html('div', { class: 'group' }, button('close', { 'aria-label': 'Close the call' }, '×')),
    ),
    html(
      'div',
      { class: 'body' },
      html(
        'dl',
        { class: 'facts' },
        row('Arguments', visit && html('code', {}, visit.args || 'none')),
        row('Result', visit?.result && html('code', {}, visit.result)),
        row('Error', visit?.error && html('pre', { class: 'error' }, visit.error)),
        row('Output', visit?.output && html('pre', {}, visit.output)),
        row(
          'Ran',
          ran &&
            `${formatTime(durationOf(ran))} on ${workerName(ran.worker)} of ${ran.worker >= (header.localWorkers ?? Infinity) ? 'the cluster' : header.host}`,
        ),
        row('In place', visit?.reason && `It ${visit.reason}.`),
        row(
          'Times',
          [
            issued && `foreseen at ${formatTime(issued.time)}`,
            ran && `started at ${formatTime(ran.start)}`,
            visit && `retired at ${formatTime(visit.retired)}`,
          ]
            .filter(Boolean)
            .join(', '),
        ),
        row('Waited for', visit?.bytes !== undefined && waitedMs! > 0 && formatTime(waitedMs!)),
        row('Data', visit?.bytes !== undefined && formatBytes(visit.bytes)),
        discarded.map((attempt) =>
          row('Discarded', `${formatTime(durationOf(attempt))}: it ${attempt.reason}`),
        ),
        row('Needs', links(needs)),
        row(
          'Needed by',
          links(users.map((user) => ({ ...user.needs.find((need) => need.call === id)!, call: user.id }))),
        ),
        row('Source', html('code', {}, formatPlace(place))),
      ),
      excerpt(header.outline, place, 1),
    ),
  );
}

function chart(
  name: string,
  value: string,
  points: readonly (readonly [number, number])[],
  colour: string,
): HTMLElement {
  const line = points.map(([x, y]) => `${(100 * x).toFixed(2)},${(30 - 28 * Math.min(1, y)).toFixed(2)}`);
  const [first, last] = [points[0], points.at(-1)].map((point) => 100 * (point?.[0] ?? 0));
  return html(
    'figure',
    {},
    html('figcaption', {}, name, html('b', {}, value)),
    svg(
      'svg',
      { class: colour, viewBox: '0 0 100 30', preserveAspectRatio: 'none', 'aria-hidden': true },
      svg('polygon', { points: `${first},30 ${line.join(' ')} ${last},30` }),
      svg('polyline', { points: line.join(' ') }),
    ),
  );
}

export function hostPanel({ run }: AnalysedRun): HTMLElement {
  const { header, samples, calls, wallMs, ending } = run;
  const busyMs = new Float64Array(header.workers);
  for (const { ran } of calls) if (ran && ran.worker >= 0) busyMs[ran.worker] += durationOf(ran);
  const mostBytes = samples.reduce((most, { sharedBytes }) => Math.max(most, sharedBytes), 0);
  const total = samples.reduce(
    (sum, { time, load }, index) => sum + load * (time - (samples[index - 1]?.time ?? 0)),
    0,
  );
  const latest = samples.at(-1);
  const load = latest === undefined ? 0 : ending ? total / (latest.time || 1) : latest.load;
  const share = (ms: number): number => ms / (wallMs || 1);
  return html(
    'section',
    { id: 'host', class: 'card', 'aria-label': 'Host' },
    html(
      'div',
      { class: 'bar' },
      html('h2', {}, 'Host'),
      html('span', { class: 'caption' }, `${header.host} · ${plural(header.cores, 'core')}`),
    ),
    html(
      'div',
      { class: 'body' },
      html(
        'div',
        { class: 'charts' },
        chart(
          ending ? 'Mean load' : 'Load',
          `${load.toFixed(1)} cores`,
          samples.map((one) => [share(one.time), one.load / (header.cores || 1)]),
          'c0',
        ),
        chart(
          ending ? 'Most data held' : 'Data held',
          formatBytes(ending ? mostBytes : (latest?.sharedBytes ?? 0)),
          samples.map((one) => [share(one.time), one.sharedBytes / (mostBytes || 1)]),
          'c1',
        ),
      ),
      Array.from(busyMs, (ms, worker) =>
        html(
          'div',
          { class: 'heading' },
          workerName(worker),
          html('meter', { value: share(ms), 'aria-label': `Busy share of ${workerName(worker)}` }),
          html('span', {}, `${formatShare(share(ms))} busy`),
        ),
      ),
    ),
  );
}
