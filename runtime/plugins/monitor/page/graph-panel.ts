import { formatCompleteness } from '../completeness.js';
import { keyOfCall, type Edge, type Site } from '../graph.js';
import { durationOf, type TracedCall } from '../run.js';
import { formatCount, formatPlace, formatTime, plural, shorten } from '../words.js';
import { diagram, type DiagramEdge, type DiagramVertex } from './kit/diagram.js';
import { button, html, svg, type Child } from './kit/dom.js';
import type { GraphSize } from './kit/layout.js';
import { caption, card, classesOf, group, legend } from './kit/parts.js';
import {
  capitalised,
  colourOf,
  COLOURINGS,
  legendOf,
  WINDOW,
  type AnalysedRun,
  type Choices,
} from './view.js';

/** The time of a layout grows steeply, so only the busiest sites and the main edges are drawn. */
const MOST_SITES = 60;
const MOST_EDGES = 120;
/** The calls that feed a window are drawn with it, if they are few enough to leave it legible. */
const MOST_EARLIER = 12;
const CHARACTER_WIDTH = 7.2;
const DETAIL_CHARACTER_WIDTH = 6.2;

/** Where the window goes: to the next calls, or with an opened site, to the next of its calls. */
export function turnPage(
  analysis: AnalysedRun,
  { shown, opened }: Choices,
  step: number,
): number | undefined {
  if (typeof shown !== 'number') return undefined;
  const { graph } = analysis;
  const { calls } = (opened !== undefined && graph.siteOf[opened]) || graph;
  const after = (position: number): number | undefined =>
    calls.find(({ id }) => id >= (graph.calls[Math.max(0, position)]?.id ?? Infinity))?.id;
  if (step > 0) return after(analysis.positionOf(shown) + WINDOW);
  const last = calls.findLast(({ id }) => id < shown);
  return last && after(analysis.positionOf(last.id) - WINDOW + 1);
}

/** The parameters of a workflow's run, less those that it shares with all the others of its step that are drawn. */
function ownParameters(call: TracedCall, drawn: readonly TracedCall[]): string {
  const linesOf = ({ visit, args = '' }: TracedCall): string[] => (visit?.args ?? args).split('\n');
  const others = drawn.filter((other) => other !== call && other.task === call.task).map(linesOf);
  const isShared = (line: string): boolean =>
    others.length > 0 && others.every((lines) => lines.includes(line));
  return shorten(
    linesOf(call)
      .filter((line) => !isShared(line))
      .join(' '),
    26,
  );
}

function callVertex(
  call: TracedCall,
  parameters: string,
  analysis: AnalysedRun,
  { colouring, selected, opened }: Choices,
): DiagramVertex {
  const { id, ran, state, visit } = call;
  const { critical, siteOf } = analysis.graph;
  const name = shorten(analysis.nameOf(call), 24);
  const word = analysis.stateOf(call);
  const isOver = (state === 'returned' || state === 'done') && word !== 'reused';
  const time = ran && isOver && formatTime(durationOf({ start: ran.start, end: visit?.until ?? ran.end }));
  const details = [parameters, time || word].filter(Boolean);
  const width = Math.max(
    74,
    CHARACTER_WIDTH * name.length + 20,
    DETAIL_CHARACTER_WIDTH * parameters.length + 16,
  );
  return {
    key: keyOfCall(id),
    action: `select ${id}`,
    description: `${analysis.describe(call)}, ${analysis.callNoun} ${analysis.positionOf(id) + 1}, ${word}${critical.has(id) ? ', on the critical path' : ''}`,
    classes: `call ${colourOf(call, colouring)} ${classesOf({
      critical: critical.has(id),
      selected: id === selected,
      pending: ran === undefined || state === 'cancelled',
      aside: opened !== undefined && siteOf[opened] !== siteOf[id],
    })}`,
    width,
    height: 23 + 13 * details.length,
    content: [
      svg('text', { class: 'name', x: width / 2, y: 15 }, name),
      details.map((text, line) => svg('text', { class: 'detail', x: width / 2, y: 28 + 13 * line }, text)),
    ],
  };
}

/** A block that only steers, and makes no calls. */
function controlVertex({ key, name, step, file, line }: Site): DiagramVertex {
  const text = shorten(name, 28);
  const width = Math.max(84, CHARACTER_WIDTH * text.length + 24);
  return {
    key,
    action: undefined,
    description: `${name}, a ${step!.kind} at ${formatPlace({ file, line })}`,
    classes: 'control',
    width,
    height: 40,
    content: [
      svg('text', { class: 'name', x: width / 2, y: 17 }, text),
      svg('text', { class: 'detail', x: width / 2, y: 31 }, step!.kind),
    ],
  };
}

function siteVertex(site: Site, analysis: AnalysedRun, { colouring }: Choices): DiagramVertex {
  const { calls, ms, step } = site;
  if (step && step.task === undefined) return controlVertex(site);
  const [name, place] = [shorten(site.name, 28), shorten(formatPlace(site), 32)];
  const completeness = analysis.completenessOf([site]);
  const { failed, total } = completeness;
  const count = step ? `${formatCompleteness(completeness)} done` : plural(calls.length, 'call');
  const summary = `${count} · ${failed > 0 ? `${formatCount(failed)} failed` : formatTime(ms)}`;
  // It must not change with the counts, or the graph would be laid out again and again.
  const width = Math.max(step ? 196 : 156, CHARACTER_WIDTH * Math.max(name.length, place.length) + 24);
  const counts = new Map<string, number>();
  for (const call of calls) {
    const colour = colourOf(call, colouring);
    counts.set(colour, (counts.get(colour) ?? 0) + 1);
  }
  let x = 12;
  const shares = [...counts].map(([colour, some]) => {
    const part = ((width - 24) * some) / Math.max(calls.length, total);
    return svg('rect', {
      class: `share ${colour}`,
      x: (x += part) - part,
      y: 62,
      width: Math.max(2, part),
      height: 6,
    });
  });
  return {
    key: site.key,
    action: calls[0] && `open ${calls[0].id}`,
    description: `${site.name} at ${formatPlace(site)}: ${summary}`,
    classes: `site ${classesOf({ critical: calls.some(({ id }) => analysis.graph.critical.has(id)), failing: failed > 0 })}`,
    width,
    height: 78,
    content: [
      svg('text', { class: 'name', x: width / 2, y: 21 }, name),
      svg('text', { class: 'detail', x: width / 2, y: 37 }, place),
      svg('text', { class: 'detail count', x: width / 2, y: 53 }, summary),
      svg('rect', { class: 'track', x: 12, y: 62, width: width - 24, height: 6 }),
      shares,
    ],
  };
}

function arrowOf({ from, to, name, kind, count, isCritical }: Edge): DiagramEdge {
  return {
    from,
    to,
    label: kind === 'inner' ? '' : shorten(kind === 'file' ? name.replace(/^.*[\\/](?=.)/, '') : name, 18),
    description: `${kind}${name && name !== kind ? `: ${name}` : ''}${count > 1 ? `, ${formatCount(count)} times` : ''}`,
    classes: `${kind} ${classesOf({ critical: isCritical })}`,
  };
}

function contentsOf(analysis: AnalysedRun, choices: Choices) {
  const { run, graph, siteEdges, isWorkflow, callNoun } = analysis;
  const { shown = 0 } = choices;
  if (shown === 'sites') {
    const { sites } = graph;
    const noun = isWorkflow ? analysis.stepNoun : 'site';
    const busiest = new Set(
      sites
        .toSorted((a, b) => b.ms - a.ms)
        .slice(0, MOST_SITES)
        .map(({ key }) => key),
    );
    return {
      vertices: sites
        .filter(({ key }) => busiest.has(key))
        .map((site) => siteVertex(site, analysis, choices)),
      edges: siteEdges.filter(({ from, to }) => busiest.has(from) && busiest.has(to)),
      note:
        sites.length > MOST_SITES
          ? `the ${MOST_SITES} busiest of ${plural(sites.length, noun)}`
          : `click a ${noun} to open it`,
    };
  }
  const first = analysis.positionOf(shown);
  const calls = graph.calls.slice(first, first + WINDOW);
  const earlier = new Set(
    calls.flatMap((call) => graph.tiesOf(call).map((tie) => tie.call)).filter((id) => id < shown),
  );
  const drawn = earlier.size <= MOST_EARLIER ? [...[...earlier].map((id) => run.calls[id]), ...calls] : calls;
  const ids = new Set(drawn.map(({ id }) => id));
  return {
    vertices: drawn.map((call) =>
      callVertex(call, isWorkflow ? ownParameters(call, drawn) : '', analysis, choices),
    ),
    edges: graph.edgesOf(calls, (id) => (ids.has(id) ? keyOfCall(id) : undefined)),
    note: `${callNoun}s ${formatCount(first + 1)}–${formatCount(first + calls.length)} of ${formatCount(graph.calls.length)}`,
  };
}

export function graphPanel(analysis: AnalysedRun, choices: Choices, room: GraphSize): HTMLElement {
  const { isWorkflow, stepNoun, callNoun, isLive } = analysis;
  const isBySite = choices.shown === 'sites';
  const { vertices, edges, note } = contentsOf(analysis, choices);
  const main = edges.toSorted((a, b) => Number(b.isCritical) - Number(a.isCritical) || b.count - a.count);
  const drawn = new Set(main.slice(0, MOST_EDGES));
  const pager = (step: number, label: string, sign: string): Child =>
    !isBySite &&
    button(
      `turn ${step}`,
      {
        'aria-label': `${label} ${callNoun}s`,
        'aria-disabled': turnPage(analysis, choices, step) === undefined,
      },
      sign,
    );
  const colourings = COLOURINGS.map((colouring) =>
    button(
      `colour ${colouring}`,
      { 'aria-pressed': colouring === choices.colouring },
      `By ${colouring === 'task' ? stepNoun : colouring}`,
    ),
  );
  return card(
    'graph',
    isWorkflow ? 'Workflow' : 'Task graph',
    [
      group(
        'Detail',
        button(
          'sites',
          { 'aria-pressed': isBySite },
          isWorkflow ? `${capitalised(stepNoun)}s` : 'Call sites',
        ),
        button('calls', { 'aria-pressed': !isBySite }, `${capitalised(callNoun)}s`),
      ),
      group('Window', pager(-1, 'Earlier', '‹'), pager(1, 'Later', '›')),
      caption(
        vertices.length > 0 && note,
        edges.length > MOST_EDGES && `; ${MOST_EDGES} of ${edges.length} edges`,
      ),
      group('Colour by', colourings),
      group(
        'Zoom of the graph',
        button('zoom -1', { 'aria-label': 'Smaller graph' }, '−'),
        button('zoom 1', { 'aria-label': 'Larger graph' }, '+'),
      ),
    ],
    html(
      'div',
      { id: 'drawing' },
      vertices.length > 0
        ? diagram(vertices, edges.filter((edge) => drawn.has(edge)).map(arrowOf), room, choices.zoom)
        : html('p', { class: 'empty' }, isLive ? `No ${callNoun} yet.` : `There was no ${callNoun}.`),
    ),
    legend([...legendOf(analysis, choices.colouring), ['path', 'critical path']]),
  );
}
