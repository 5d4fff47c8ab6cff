import { formatCompleteness } from '../completeness.js';
import type { Loss } from '../explain/explain.js';
import { listingsOf, notesOn } from '../explain/text.js';
import { busyTimes } from '../measure.js';
import {
  formatBytes,
  formatCount,
  formatPlace,
  formatShare,
  formatTime,
  linesAround,
  plural,
} from '../words.js';
import { button, html, svg } from './kit/dom.js';
import { caption, card, group, legend, sourceLines } from './kit/parts.js';
import type { AnalysedRun } from './view.js';

function statusOf({ run: { ending }, isLive }: AnalysedRun): [text: string, colour: string] {
  if (ending)
    return ending.exitCode === 0 ? ['finished', 'returned'] : [`exit code ${ending.exitCode}`, 'threw'];
  return isLive ? ['running', 'running'] : ['interrupted', 'interrupted'];
}

export function summary(analysis: AnalysedRun): HTMLElement {
  const { run, explanation, graph, failures, callNoun } = analysis;
  const { wallMs, workMs, criticalPathMs, utilisation } = explanation;
  const [status, look] = statusOf(analysis);
  const figure = (name: string, value: string, meaning: string, filter?: string): HTMLElement =>
    html(
      'div',
      { title: meaning },
      html('dt', {}, name),
      html(
        'dd',
        {},
        filter
          ? button(`only ${filter}`, { class: filter, 'aria-label': `${name}: ${value}` }, value)
          : value,
      ),
    );
  const begun = graph.calls.filter(({ ran, state }) => ran && state !== 'cancelled').length;
  return html(
    'header',
    {},
    html(
      'div',
      { class: 'title' },
      html('span', { class: 'brand' }, 'superscalar'),
      html('h1', {}, run.header.program),
    ),
    html('span', { class: `status ${look}`, role: 'status' }, status),
    html(
      'dl',
      { class: 'figures' },
      analysis.isWorkflow
        ? figure(
            `${callNoun}s done`,
            formatCompleteness(analysis.completenessOf(graph.sites)),
            'Of those that are known to come',
          )
        : figure('calls', formatCount(begun), 'The calls that have begun, and were not cancelled'),
      figure(
        'failed',
        formatCount(failures.length),
        `The ${callNoun}s that failed`,
        failures.length > 0 ? 'failed' : undefined,
      ),
      figure('wall time', formatTime(wallMs), 'Since the start of the program'),
      figure('work', formatTime(workMs), `The time in ${callNoun}s, wherever they ran`),
      figure(
        'critical path',
        formatTime(criticalPathMs),
        `The longest chain of ${callNoun}s that had to follow each other`,
        'critical',
      ),
      figure(
        'utilisation',
        formatShare(utilisation),
        `The share of their time in which the workers were busy${explanation.isMainWorker ? ', with the main thread in the place of one' : ''}`,
      ),
    ),
  );
}

export function timelinePanel(): HTMLElement {
  const keys = 'Arrow keys choose a call. + and - zoom, and 0 shows all.';
  return card(
    'timeline',
    'Timeline',
    [
      caption('scroll to zoom, drag to move'),
      legend([
        ['program', 'own code'],
        ['wait', 'wait'],
        ['transfer', 'transfer'],
      ]),
      group(
        'Zoom of the timeline',
        button('span 0.5', { 'aria-label': 'Longer span' }, '−'),
        button('span 2', { 'aria-label': 'Shorter span' }, '+'),
        button('span 0', {}, 'All'),
      ),
    ],
    html(
      'div',
      { class: 'lanes' },
      html('canvas', { tabindex: 0, role: 'application', 'aria-label': `Timeline. ${keys}` }),
    ),
  );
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
    sourceLines(loss.line > 0 ? linesAround(run.header.outline, loss, index === 0 ? 2 : 1) : [], loss.line),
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
  return card(
    'findings',
    'Why not faster',
    caption(`${formatTime(startMs)} lost in starting`),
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

export function hostPanel(analysis: AnalysedRun): HTMLElement {
  const { header, samples, wallMs } = analysis.run;
  const isOver = !analysis.isLive;
  const mostBytes = samples.reduce((most, { sharedBytes }) => Math.max(most, sharedBytes), 0);
  const total = samples.reduce(
    (sum, { time, load }, index) => sum + load * (time - (samples[index - 1]?.time ?? 0)),
    0,
  );
  const latest = samples.at(-1);
  const load = latest === undefined ? 0 : isOver ? total / (latest.time || 1) : latest.load;
  const share = (ms: number): number => ms / (wallMs || 1);
  return card(
    'host',
    'Host',
    caption(`${header.host} · ${plural(header.cores, 'core')}`),
    html(
      'div',
      { class: 'body' },
      html(
        'div',
        { class: 'charts' },
        chart(
          isOver ? 'Mean load' : 'Load',
          `${load.toFixed(1)} cores`,
          samples.map((one) => [share(one.time), one.load / (header.cores || 1)]),
          'c0',
        ),
        chart(
          isOver ? 'Most data held' : 'Data held',
          formatBytes(isOver ? mostBytes : (latest?.sharedBytes ?? 0)),
          samples.map((one) => [share(one.time), one.sharedBytes / (mostBytes || 1)]),
          'c1',
        ),
      ),
      busyTimes(analysis.run)
        .map((ms, lane) => [ms, lane - 1])
        .slice(analysis.explanation.isMainWorker ? 0 : 1)
        .map(([ms, worker]) =>
          html(
            'div',
            { class: 'heading' },
            analysis.workerName(worker),
            html('meter', { value: share(ms), 'aria-label': `Busy share of ${analysis.workerName(worker)}` }),
            html('span', {}, `${formatShare(share(ms))} busy`),
          ),
        ),
    ),
  );
}
