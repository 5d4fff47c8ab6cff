// The page of `run --monitor` and of `superscalar report`.
import { countWorkersOf, type TracedRun } from '../run.js';
import type { Update } from '../server.js';
import { html, morph } from './dom.js';
import { firstShown, graphPanel, turnPage } from './graph-panel.js';
import { callPanel, findingsPanel, hostPanel, summary, timelinePanel } from './panels.js';
import { Timeline } from './timeline.js';
import { AnalysedRun, WINDOW, type Choices, type Colouring } from './view.js';

const SHORTEST_PAUSE_MS = 250;
/** However large the run, news take no more than one part in so many of the page's time. */
const PAUSE_FACTOR = 5;

const embedded = document.querySelector('#run')?.textContent;
const choices: Choices = { colouring: embedded ? 'task' : 'state', zoom: 1 };
const root = document.body.appendChild(
  html('div', { id: 'page' }, html('p', { class: 'empty' }, 'Connecting…')),
);
let analysis: AnalysedRun | undefined;
let timeline: Timeline | undefined;
let isConnected = false;

function render(): void {
  if (analysis === undefined) return;
  const drawing = root.querySelector('#drawing');
  const { width = 0, height = 0 } = drawing?.getBoundingClientRect() ?? {};
  const selected = analysis.run.calls[choices.selected ?? -1];
  const page = html(
    'div',
    { id: 'page' },
    summary(analysis, isConnected),
    html(
      'main',
      {},
      graphPanel(analysis, choices, { width: width || 900, height: height || 450 }),
      timelinePanel(),
    ),
    html(
      'aside',
      {},
      html('div', {}, selected && callPanel(selected, analysis)),
      findingsPanel(analysis),
      hostPanel(analysis),
    ),
  );
  morph(root, page);
  document.title = `${analysis.run.header.program} · superscalar`;
  timeline ??= new Timeline(root.querySelector('canvas')!, choices, select);
  timeline.show(analysis);
  if (drawing === null)
    new ResizeObserver(() => requestAnimationFrame(render)).observe(root.querySelector('#drawing')!);
}

function select(id: number): void {
  if (
    firstShown(analysis!, choices) !== undefined &&
    root.querySelector(`.vertex[data-action="select ${id}"]`) === null
  )
    Object.assign(choices, { shown: Math.max(0, id - WINDOW / 2), opened: undefined });
  choices.selected = id;
  render();
  timeline!.reveal();
  root.querySelector('aside')!.scrollTop = 0;
  root.querySelector('.vertex.selected')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function show(shown: Choices['shown'], opened?: number): void {
  Object.assign(choices, { shown, opened, zoom: 1 });
  root.querySelector('#drawing')!.scrollTo(0, 0);
}

const actions: Record<string, (argument: string) => unknown> = {
  select: (id) => select(Number(id)),
  close: () => (choices.selected = undefined),
  sites: () => show('sites'),
  calls: () => show(Math.max(0, (choices.selected ?? 0) - WINDOW / 2)),
  open: (id) => show(Number(id), Number(id)),
  turn(step) {
    const next = turnPage(analysis!, choices, firstShown(analysis!, choices)!, Number(step));
    if (next !== undefined) show(next, choices.opened);
  },
  colour: (colouring) => (choices.colouring = colouring as Colouring),
  zoom: (step) => (choices.zoom = Math.min(4, Math.max(0.2, choices.zoom * 1.25 ** Number(step)))),
  span: (factor) => timeline!.zoom(Number(factor)),
};

function act(action: string | null | undefined): void {
  if (!action || analysis === undefined) return;
  const [verb, argument] = action.split(' ');
  actions[verb](argument);
  render();
  // The focus goes where the reader has gone, if what held it is no more.
  if (verb === 'open' || document.activeElement === document.body)
    root.querySelector<SVGElement>('.vertex')?.focus({ preventScroll: true });
}

function actionAt({ target }: Event): string | null | undefined {
  return (target as Element).closest('[data-action]')?.getAttribute('data-action');
}

function follow(): void {
  const events = new EventSource(`events${location.search}`);
  let run: TracedRun;
  const news: Update[] = [];
  let timer: number | undefined;
  let nextAt = 0;

  // The run changes only here, so that it always agrees with its analysis.
  function refresh(): void {
    const start = performance.now();
    for (const { calls, stretches, samples, ...rest } of news.splice(0)) {
      for (const call of calls) countWorkersOf((run.calls[call.id] = call), run.header);
      for (const stretch of stretches) run.stretches.push(stretch);
      run.samples.push(...samples);
      Object.assign(run, rest);
    }
    analysis = new AnalysedRun(run);
    render();
    timer = undefined;
    nextAt = performance.now() + Math.max(SHORTEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - start));
  }

  function hear({ ending }: Update): void {
    isConnected = true;
    if (ending) events.close();
    timer ??= window.setTimeout(refresh, nextAt - performance.now());
  }

  events.addEventListener('run', ({ data }: MessageEvent<string>) => {
    news.length = 0;
    hear((run = JSON.parse(data) as TracedRun));
  });
  events.addEventListener('update', ({ data }: MessageEvent<string>) => {
    news.push(JSON.parse(data) as Update);
    hear(news.at(-1)!);
  });
  events.addEventListener('error', () => {
    isConnected = false;
    if (analysis) render();
    else if (timer === undefined) root.firstChild!.textContent = 'The program has ended.';
  });
}

root.addEventListener('click', (event) => act(actionAt(event)));
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') return act(choices.selected === undefined ? 'sites' : 'close');
  if (!(event.target instanceof SVGElement) || (event.key !== 'Enter' && event.key !== ' ')) return;
  event.preventDefault();
  act(actionAt(event));
});
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', render);

if (embedded) {
  analysis = new AnalysedRun(JSON.parse(embedded) as TracedRun);
  render();
} else follow();
