import { edgesOf, keyOfCall, type Edge, type Site } from '../graph.js';
import { durationOf, type TracedCall } from '../run.js';
import { formatCount, formatPlace, formatTime, plural, shorten } from '../words.js';
import { button, html, svg, type Child } from './dom.js';
import { layOut, type GraphLayout, type GraphPoint, type GraphShape, type GraphSize } from './layout.js';
import { colourOf, COLOURINGS, legendOf, WINDOW, type AnalysedRun, type Choices } from './view.js';

/** The time of a layout grows steeply, so only the busiest sites and the main edges are drawn. */
const MOST_SITES = 60;
const MOST_EDGES = 120;
/** The calls that feed a window are drawn with it, if they are few enough to leave it legible. */
const MOST_EARLIER = 12;
const [SMALLEST_FIT, LARGEST_FIT] = [0.6, 1.25];
const CHARACTER_WIDTH = 7.2;
const LABEL_CHARACTER_WIDTH = 5.8;

interface DrawnVertex extends GraphSize {
  readonly key: string;
  readonly action: string;
  readonly description: string;
  readonly classes: string;
  readonly content: Child;
}

let laidOut: { signature: string; layout: GraphLayout } | undefined;

export function firstShown({ run }: AnalysedRun, { shown }: Choices): number | undefined {
  if (shown === undefined) return run.calls.length <= WINDOW ? 0 : undefined;
  return shown === 'sites' ? undefined : shown;
}

/** Where the window goes from `first`: to the next calls, or with an opened site, to the next of its calls. */
export function turnPage(
  analysis: AnalysedRun,
  { opened }: Choices,
  first: number,
  step: number,
): number | undefined {
  const calls = opened === undefined ? analysis.run.calls : analysis.siteOf[opened].calls;
  if (step > 0) return calls.find(({ id }) => id >= first + WINDOW)?.id;
  const last = calls.findLast(({ id }) => id < first);
  return last && calls.find(({ id }) => id > last.id - WINDOW)!.id;
}

function classesOf(flags: Record<string, boolean>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(' ');
}

function callVertex(
  call: TracedCall,
  analysis: AnalysedRun,
  { colouring, selected, opened }: Choices,
): DrawnVertex {
  const { id, ran, state, visit } = call;
  const name = shorten(analysis.nameOf(call), 24);
  const isOver = ran && state !== 'cancelled' && state !== 'running';
  const [width, height] = [Math.max(74, CHARACTER_WIDTH * name.length + 20), 36];
  const isCritical = analysis.critical.has(id);
  return {
    key: keyOfCall(id),
    action: `select ${id}`,
    description: `${analysis.nameOf(call)}(${visit?.args ?? ''}), call ${id + 1}, ${state}${isCritical ? ', on the critical path' : ''}`,
    classes: `call ${colourOf(call, colouring)} ${classesOf({
      critical: isCritical,
      selected: id === selected,
      pending: visit === undefined && state !== 'running' && state !== 'done',
      aside: opened !== undefined && analysis.siteOf[opened] !== analysis.siteOf[id],
    })}`,
    width,
    height,
    content: [
      svg('text', { class: 'name', x: width / 2, y: 15 }, name),
      svg('text', { class: 'detail', x: width / 2, y: 28 }, isOver ? formatTime(durationOf(ran)) : state),
    ],
  };
}

function siteVertex(site: Site, analysis: AnalysedRun, { colouring }: Choices): DrawnVertex {
  const { calls, ms } = site;
  const [name, place] = [shorten(analysis.nameOf(site), 28), shorten(formatPlace(site), 32)];
  const [width, height] = [Math.max(156, CHARACTER_WIDTH * Math.max(name.length, place.length) + 24), 78];
  const counts = new Map<string, number>();
  for (const call of calls) {
    const colour = colourOf(call, colouring);
    counts.set(colour, (counts.get(colour) ?? 0) + 1);
  }
  let x = 12;
  const bar = [...counts].map(([colour, count]) => {
    const part = ((width - 24) * count) / calls.length;
    return svg('rect', { class: `share ${colour}`, x: (x += part) - part, y: 62, width: part, height: 6 });
  });
  const summary = `${plural(calls.length, 'call')} · ${formatTime(ms)}`;
  return {
    key: site.key,
    action: `open ${calls[0].id}`,
    description: `Open ${analysis.nameOf(site)} at ${formatPlace(site)}: ${summary}`,
    classes: `site ${classesOf({ critical: calls.some(({ id }) => analysis.critical.has(id)) })}`,
    width,
    height,
    content: [
      svg('text', { class: 'name', x: width / 2, y: 21 }, name),
      svg('text', { class: 'detail', x: width / 2, y: 37 }, place),
      svg('text', { class: 'detail', x: width / 2, y: 53 }, summary),
      bar,
    ],
  };
}

function labelOf({ name, kind }: Edge): string {
  return shorten(kind === 'file' ? name.replace(/^.*[\\/](?=.)/, '') : name, 18);
}

function halfWay(a: GraphPoint, b: GraphPoint): GraphPoint {
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
}

/** Each bend is the control point of a curve that ends half way to the next. A label at a bend moves towards the curve. */
function drawRoute({ points, label }: GraphLayout['links'][number], text: string): SVGElement[] {
  const at = ({ x, y }: GraphPoint): string => `${x.toFixed(1)},${y.toFixed(1)}`;
  let [start, centre] = [points[0], label];
  const curves = points.slice(1, -1).map((bend, index) => {
    const next = points[index + 2];
    const end = index === points.length - 3 ? next : halfWay(bend, next);
    if (at(bend) === at(label)) centre = halfWay(bend, halfWay(bend, halfWay(start, end)));
    start = end;
    return `Q${at(bend)} ${at(end)}`;
  });
  return [
    svg('path', { d: `M${at(points[0])}${curves.join('')}` }),
    svg('text', { x: centre.x, y: centre.y + 3 }, text),
  ];
}

function draw(
  vertices: readonly DrawnVertex[],
  edges: readonly Edge[],
  room: GraphSize,
  zoom: number,
): SVGElement {
  const shape: GraphShape = {
    boxes: vertices.map(({ key, width, height }) => ({ key, width, height })),
    links: edges.map((edge) => ({
      from: edge.from,
      to: edge.to,
      labelWidth: LABEL_CHARACTER_WIDTH * labelOf(edge).length,
    })),
  };
  const aspect = Math.round((2 * room.width) / room.height) / 2;
  const signature = JSON.stringify([shape, aspect]);
  if (laidOut?.signature !== signature) laidOut = { signature, layout: layOut(shape, aspect) };
  const { width, height, boxes, links } = laidOut.layout;
  const fit = Math.min(LARGEST_FIT, (room.width - 2) / width, (room.height - 2) / height);
  const scale = zoom * Math.max(SMALLEST_FIT, fit);
  const arrow = (id: string): SVGElement =>
    svg(
      'marker',
      {
        id,
        viewBox: '0 0 8 8',
        refX: 7,
        refY: 4,
        markerWidth: 7,
        markerHeight: 7,
        markerUnits: 'userSpaceOnUse',
        orient: 'auto',
      },
      svg('path', { d: 'M0 0L8 4L0 8z' }),
    );
  return svg(
    'svg',
    {
      viewBox: `0 0 ${width} ${height}`,
      width: Math.floor(scale * width),
      height: Math.floor(scale * height),
    },
    svg('defs', {}, arrow('arrow'), arrow('critical-arrow')),
    svg(
      'g',
      {},
      edges.map((edge, index) =>
        svg(
          'g',
          { class: `edge ${edge.kind} ${edge.isCritical ? 'critical' : ''}` },
          svg(
            'title',
            {},
            `${edge.kind}: ${edge.name}${edge.count > 1 ? `, ${formatCount(edge.count)} times` : ''}`,
          ),
          drawRoute(links[index], labelOf(edge)),
        ),
      ),
    ),
    svg(
      'g',
      {},
      vertices.map((vertex, index) =>
        svg(
          'g',
          {
            class: `vertex ${vertex.classes}`,
            transform: `translate(${boxes[index].x - vertex.width / 2} ${boxes[index].y - vertex.height / 2})`,
            role: 'button',
            tabindex: 0,
            'data-action': vertex.action,
          },
          svg('title', {}, vertex.description),
          svg('rect', { class: 'box', width: vertex.width, height: vertex.height, rx: 7 }),
          vertex.content,
        ),
      ),
    ),
  );
}

function contentsOf(analysis: AnalysedRun, choices: Choices, first: number | undefined) {
  const { run, sites, siteEdges, explanation } = analysis;
  if (first === undefined) {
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
      caption:
        sites.length > MOST_SITES
          ? `the ${MOST_SITES} busiest of ${formatCount(sites.length)} sites`
          : 'click a site to open it',
    };
  }
  const calls = run.calls.slice(first, first + WINDOW);
  const earlier = new Set(
    calls.flatMap(({ needs }) => needs.map(({ call }) => call)).filter((id) => id < first),
  );
  const drawn = earlier.size <= MOST_EARLIER ? [...[...earlier].map((id) => run.calls[id]), ...calls] : calls;
  const ids = new Set(drawn.map(({ id }) => id));
  return {
    vertices: drawn.map((call) => callVertex(call, analysis, choices)),
    edges: edgesOf(calls, (id) => (ids.has(id) ? keyOfCall(id) : undefined), explanation.criticalPath),
    caption: `calls ${formatCount(first + 1)}–${formatCount(first + calls.length)} of ${formatCount(run.calls.length)}`,
  };
}

export function legend(entries: readonly (readonly [string, string])[]): HTMLElement {
  const items = entries.map(([colour, label]) =>
    html('li', {}, html('i', { class: colour }), shorten(label, 24)),
  );
  return html('ul', { class: 'legend' }, items);
}

export function graphPanel(analysis: AnalysedRun, choices: Choices, room: GraphSize): HTMLElement {
  const first = firstShown(analysis, choices);
  const { vertices, edges, caption } = contentsOf(analysis, choices, first);
  const main = edges.toSorted((a, b) => Number(b.isCritical) - Number(a.isCritical) || b.count - a.count);
  const drawn = new Set(main.slice(0, MOST_EDGES));
  const pager = (step: number, label: string, sign: string): Child =>
    first !== undefined &&
    button(
      `turn ${step}`,
      { 'aria-label': label, 'aria-disabled': turnPage(analysis, choices, first, step) === undefined },
      sign,
    );
  const group = (label: string, ...buttons: Child[]): HTMLElement =>
    html('div', { class: 'group', role: 'group', 'aria-label': label }, buttons);
  return html(
    'section',
    { id: 'graph', class: 'card', 'aria-label': 'Task graph' },
    html(
      'div',
      { class: 'bar' },
      html('h2', {}, 'Task graph'),
      group(
        'Detail',
        button('sites', { 'aria-pressed': first === undefined }, 'Call sites'),
        button('calls', { 'aria-pressed': first !== undefined }, 'Calls'),
      ),
      group('Window', pager(-1, 'Earlier calls', '‹'), pager(1, 'Later calls', '›')),
      html(
        'span',
        { class: 'caption' },
        vertices.length > 0 && caption,
        edges.length > MOST_EDGES && `; ${MOST_EDGES} of ${edges.length} edges`,
      ),
      group(
        'Colour by',
        COLOURINGS.map((colouring) =>
          button(
            `colour ${colouring}`,
            { 'aria-pressed': colouring === choices.colouring },
            `By ${colouring}`,
          ),
        ),
      ),
      group(
        'Zoom of the graph',
        button('zoom -1', { 'aria-label': 'Smaller graph' }, '−'),
        button('zoom 1', { 'aria-label': 'Larger graph' }, '+'),
      ),
    ),
    html(
      'div',
      { id: 'drawing' },
      vertices.length > 0
        ? draw(
            vertices,
            edges.filter((edge) => drawn.has(edge)),
            room,
            choices.zoom,
          )
        : html('p', { class: 'empty' }, analysis.run.ending ? 'The program called no task.' : 'No call yet.'),
    ),
    legend([...legendOf(analysis, choices.colouring), ['path', 'critical path']]),
  );
}
