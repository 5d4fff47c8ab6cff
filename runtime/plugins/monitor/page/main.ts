// The page of `run --monitor` and of `superscalar report`.
import type { TracedRun } from '../run.js';
import { callPanel } from './call-panel.js';
import { follow } from './feed.js';
import { graphPanel, turnPage } from './graph-panel.js';
import { html, morph } from './kit/dom.js';
import { revealRow, rowAfterKey } from './kit/table.js';
import { DURATION_COLUMN, listedCalls, listPanel } from './list-panel.js';
import { findingsPanel, hostPanel, summary, timelinePanel } from './panels.js';
import { Timeline } from './timeline.js';
import { AnalysedRun, WINDOW, type Choices, type Colouring } from './view.js';

const embedded = document.querySelector('#data')?.textContent;
const choices: Choices = {
  colouring: embedded ? 'task' : 'state',
  zoom: 1,
  filter: 'all',
  search: '',
  order: { column: 0, isDescending: false },
};
const root = document.body.appendChild(
  html('div', { id: 'page' }, html('p', { class: 'empty' }, 'Connecting…')),
);
let analysis: AnalysedRun | undefined;
let timeline: Timeline | undefined;

function find<Found extends Element = HTMLElement>(selector: string): Found {
  return root.querySelector<Found>(selector)!;
}

function render(): void {
  if (analysis === undefined) return;
  const drawing = root.querySelector('#drawing');
  const { width = 0, height = 0 } = drawing?.getBoundingClientRect() ?? {};
  const selected = analysis.run.calls[choices.selected ?? -1];
  const page = html(
    'div',
    { id: 'page' },
    summary(analysis),
    html(
      'main',
      {},
      graphPanel(analysis, choices, { width: width || 900, height: height || 350 }),
      timelinePanel(),
      listPanel(analysis, choices),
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
  timeline ??= new Timeline(find('canvas'), choices, select);
  timeline.show(analysis);
  if (drawing !== null) return;
  new ResizeObserver(() => requestAnimationFrame(render)).observe(find('#drawing'));
  find('#rows').addEventListener('scroll', renderList);
}

function renderList(): void {
  morph(find('#list'), listPanel(analysis!, choices));
}

function showRun(run: TracedRun | undefined, isLive: boolean): void {
  if (run === undefined) return void (root.firstChild!.textContent = 'The program has ended.');
  analysis = new AnalysedRun(run, isLive);
  const { graph, isWorkflow, failures } = analysis;
  // From then on only the reader changes the view.
  if (isWorkflow || graph.calls.length > 0)
    choices.shown ??= isWorkflow || graph.calls.length > WINDOW ? 'sites' : 0;
  render();
  if (run.ending?.exitCode && failures.length > 0 && choices.selected === undefined) {
    // Of the calls that an error has passed through, the innermost has thrown it.
    select(failures.at(-1)!.id);
  }
}

function windowRound(id: number): number {
  return analysis!.graph.calls[Math.max(0, analysis!.positionOf(id) - WINDOW / 2)]?.id ?? 0;
}

function select(id: number): void {
  if (choices.shown !== 'sites' && root.querySelector(`.vertex[data-action="select ${id}"]`) === null)
    Object.assign(choices, { shown: windowRound(id), opened: undefined });
  choices.selected = id;
  const row = listedCalls(analysis!, choices).indexOf(analysis!.run.calls[id]);
  if (row >= 0) revealRow(find('#rows'), row);
  render();
  timeline!.reveal();
  find('aside').scrollTop = 0;
  root.querySelector('.vertex.selected')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
}

function show(shown: Choices['shown'], opened?: number): void {
  Object.assign(choices, { shown, opened, zoom: 1 });
  find('#drawing').scrollTo(0, 0);
}

function relist(changes: Partial<Choices>): void {
  Object.assign(choices, changes);
  find('#rows').scrollTop = 0;
  renderList();
}

const actions: Record<string, (argument: string) => unknown> = {
  select: (id) => select(Number(id)),
  close: () => (choices.selected = undefined),
  sites: () => show('sites'),
  calls: () => show(windowRound(choices.selected ?? 0)),
  open: (id) => show(Number(id), Number(id)),
  turn(step) {
    const next = turnPage(analysis!, choices, Number(step));
    if (next !== undefined) show(next, choices.opened);
  },
  colour: (colouring) => (choices.colouring = colouring as Colouring),
  zoom: (step) => (choices.zoom = Math.min(4, Math.max(0.2, choices.zoom * 1.25 ** Number(step)))),
  span: (factor) => timeline!.zoom(Number(factor)),
  filter: (filter) => relist({ filter }),
  sort(argument) {
    const [column, { order }] = [Number(argument), choices];
    const isDescending = column === order.column ? !order.isDescending : column === DURATION_COLUMN;
    relist({ order: { column, isDescending } });
  },
  /** Lists the calls that a figure of the header counts. */
  only(filter) {
    relist({ filter, search: (find<HTMLInputElement>('#search').value = '') });
    const [first] = listedCalls(analysis!, choices);
    if (first) select(first.id);
  },
};

function act(action: string | null | undefined): void {
  if (!action || analysis === undefined) return;
  const [verb, argument] = action.split(' ');
  const wasInGraph = find('#drawing').contains(document.activeElement);
  actions[verb](argument);
  render();
  // The focus goes where the reader has gone, if what held it is no more.
  if (verb !== 'open' && document.activeElement !== document.body) return;
  const vertex = root.querySelector<SVGElement>('.vertex[tabindex]');
  (wasInGraph || verb === 'open' ? vertex : find('#rows'))?.focus({ preventScroll: true });
}

function actionAt({ target }: Event): string | null | undefined {
  return (target as Element).closest('[data-action]')?.getAttribute('data-action');
}

/** Gives whether the key meant something. */
function press(event: KeyboardEvent): boolean {
  const { key, target } = event;
  const [search, grid] = [find('#search'), find('#rows')];
  if (target === grid || (target === search && (key === 'ArrowDown' || key === 'Enter'))) {
    const rows = listedCalls(analysis!, choices);
    const from = rows.findIndex(({ id }) => id === choices.selected);
    const next = rowAfterKey(grid, target === grid ? key : 'Home', from, rows.length);
    if (next !== undefined) {
      grid.focus();
      select(rows[next].id);
      return true;
    }
  }
  if (target === search) return false;
  if (key === '/') search.focus();
  else if (key === 'Escape') act(choices.selected === undefined ? 'sites' : 'close');
  else if (target instanceof SVGElement && (key === 'Enter' || key === ' ')) act(actionAt(event));
  else return false;
  return true;
}

root.addEventListener('click', (event) => act(actionAt(event)));
root.addEventListener('input', () => relist({ search: find<HTMLInputElement>('#search').value }));
document.addEventListener('keydown', (event) => {
  if (analysis && !event.ctrlKey && !event.metaKey && !event.altKey && press(event)) event.preventDefault();
});
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', render);

if (embedded) showRun(JSON.parse(embedded) as TracedRun, false);
else follow(showRun);
