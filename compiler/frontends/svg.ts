import dagre from '@dagrejs/dagre';
import { Failure } from '../diagnostics/failure.js';
import type { WorkflowDrawing, DrawnEdge, DrawnNode } from './drawing.js';

interface Coordinates {
  readonly x: number;
  readonly y: number;
}

/** A centre and a size. */
interface Box extends Coordinates {
  readonly width: number;
  readonly height: number;
}

/** The place of an edge's label, and its bends. */
interface EdgeRoute extends Coordinates {
  readonly points: readonly Coordinates[];
}

const MOST_NODES = 500;
const LONGEST_LINE = 48;
const CHARACTER_WIDTH = 7.3;
const LINE_HEIGHT = 16;

const LEGEND_ROW = 20;

/** They differ in their dashes too, for print without colour. */
const EDGE_KINDS = {
  pipe: { colour: '#1558c0', dashes: '6 4', meaning: 'pipe: each point goes on at once' },
  barrier: { colour: '#c62828', dashes: 'none', meaning: 'barrier: all points wait for the last' },
  message: { colour: '#57606a', dashes: '1.5 3', meaning: 'message: a value from another branch' },
};

const STYLE = `
text { font: 12px ui-monospace, Menlo, Consolas, monospace; fill: #1f2328; text-anchor: middle; }
.node > :first-child { fill: #e7f0fd; stroke: #3b6fb6; }
.decision > :first-child { fill: #fff4d6; stroke: #a87900; }
.data > :first-child { fill: #e6f5e9; stroke: #2f7d43; }
.dot > :first-child { fill: #57606a; stroke: none; }
.name { font-weight: bold; }
.cluster rect { fill: #57606a; fill-opacity: 0.06; stroke: #9aa3ad; }
.cluster text, .legend text { text-anchor: start; }
.cluster text, .edge text { fill: #424a53; paint-order: stroke; stroke: #fff; stroke-width: 3px; }
.edge path { fill: none; stroke: #57606a; stroke-width: 1.4; marker-end: url(#arrow); }
`;

/** Lays a drawing out from top to bottom. */
export function toSvg({ nodes, clusters, edges }: WorkflowDrawing, title: string): string {
  if (nodes.length > MOST_NODES) {
    throw new Failure(
      `The drawing would have ${nodes.length} nodes, and the limit is ${MOST_NODES}.`,
      'Draw a part of the workflow.',
    );
  }
  // Dagre keeps nodes in plain objects, where an id such as `constructor` would mean something else.
  const key = (id: string): string => `node ${id}`;
  const frameKey = (id: string): string => `cluster ${id}`;
  const graph = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  graph.setGraph({ nodesep: 36, ranksep: 44, marginx: 16, marginy: 16 });
  for (const { id } of clusters) graph.setNode(frameKey(id), {});
  for (const node of nodes) graph.setNode(key(node.id), sizeOf(node));
  for (const { id, cluster } of clusters)
    if (cluster !== undefined) graph.setParent(frameKey(id), frameKey(cluster));
  for (const { id, cluster } of nodes) if (cluster !== undefined) graph.setParent(key(id), frameKey(cluster));
  const kinds = Object.entries(EDGE_KINDS).filter(([name]) => edges.some(({ kind }) => kind === name));
  // A label on a line would hide its dashes.
  const labelpos = kinds.length > 0 ? 'r' : 'c';
  edges.forEach(({ from, to, label }, i) => {
    const size = label ? { width: widthOf([label]), height: LINE_HEIGHT, labelpos } : {};
    graph.setEdge(key(from), key(to), size, String(i));
  });
  dagre.layout(graph);

  const frames = clusters.map(({ id, label }) => ({ label, box: graph.node(frameKey(id)) as Box }));
  const laidOut = graph.graph() as Box;
  const labelEnds = frames.map(({ label, box }) => box.x - box.width / 2 + widthOf([label]) + 16);
  const legendEnds = kinds.map(([, { meaning }]) => widthOf([meaning]) + 80);
  const width = Math.ceil(Math.max(laidOut.width, ...labelEnds, ...legendEnds));
  const height = Math.ceil(laidOut.height + (kinds.length > 0 ? kinds.length * LEGEND_ROW + 12 : 0));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${escape(title)}</title>`,
    `<style>${STYLE}</style>`,
    arrowhead('arrow', '#57606a'),
    ...kinds.map(([name, { colour }]) => arrowhead(name, colour)),
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...edges.map((edge, i) => {
      const route = graph.edge(key(edge.from), key(edge.to), String(i)) as EdgeRoute;
      return drawEdge(
        edge,
        edge.from === edge.to ? loopBeside(graph.node(key(edge.to)) as Box, route) : route,
      );
    }),
    ...frames.map(({ label, box }) => {
      const corner = { x: box.x - box.width / 2 + 6, y: box.y - box.height / 2 + 10 };
      return `<g class="cluster">${rectangle(box, 6)}${text(label, corner)}</g>`;
    }),
    ...nodes.map((node) => drawNode(node, graph.node(key(node.id)) as Box)),
    ...kinds.map(([name, { meaning }], i) => {
      const y = laidOut.height + 10 + i * LEGEND_ROW;
      const line = `<path d="M${pair({ x: 16, y })}h40"${strokeOf(name as DrawnEdge['kind'])}/>`;
      return `<g class="edge legend">${line}${text(meaning, { x: 64, y })}</g>`;
    }),
    '</svg>\n',
  ].join('\n');
}

function arrowhead(id: string, colour: string): string {
  return `<marker id="${id}" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L10 5L0 10z" fill="${colour}"/></marker>`;
}

function strokeOf(kind: DrawnEdge['kind'], dashed = false): string {
  if (!kind) return dashed ? ' stroke-dasharray="6 4"' : '';
  const { colour, dashes } = EDGE_KINDS[kind];
  return ` style="stroke: ${colour}; stroke-width: 1.8; stroke-dasharray: ${dashes}; marker-end: url(#${kind})"`;
}

function shorten(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE - 1)}…` : line;
}

function widthOf(lines: readonly string[]): number {
  return Math.max(0, ...lines.map((line) => shorten(line).length)) * CHARACTER_WIDTH;
}

function sizeOf({ shape, lines }: DrawnNode): { width: number; height: number } {
  if (shape === 'dot') return { width: 10, height: 10 };
  return { width: widthOf(lines) + (shape === 'box' ? 24 : 40), height: lines.length * LINE_HEIGHT + 14 };
}

function drawNode({ shape, lines }: DrawnNode, box: Box): string {
  const top = box.y - ((lines.length - 1) * LINE_HEIGHT) / 2;
  const texts = lines.map((line, i) =>
    text(line, { x: box.x, y: top + i * LINE_HEIGHT }, i === 0 ? ' class="name"' : ''),
  );
  const outline = shape === 'decision' ? hexagon(box) : rectangle(box, shape === 'box' ? 3 : 15);
  return `<g class="node ${shape}">${outline}${texts.join('')}</g>`;
}

/** Dagre leaves room for an edge from a node to itself, but its bends do not touch the node. */
function loopBeside({ x, y, width }: Box, label: Coordinates): EdgeRoute {
  const side = x + width / 2;
  const points = [
    { x: side - 4, y: y - 8 },
    { x: side + 30, y: y - 16 },
    { x: side + 30, y: y + 16 },
    { x: side - 4, y: y + 8 },
  ];
  return { x: label.x, y, points };
}

function drawEdge({ label, dashed, kind }: DrawnEdge, route: EdgeRoute): string {
  const [first, ...rest] = route.points;
  // Each bend is the control point of a curve that ends half way to the next.
  const curves = rest.slice(0, -1).map((bend, i) => {
    const next = rest[i + 1];
    return `Q${pair(bend)} ${pair({ x: (bend.x + next.x) / 2, y: (bend.y + next.y) / 2 })}`;
  });
  const path = `<path d="M${pair(first)}${curves.join('')}L${pair(rest.at(-1)!)}"${strokeOf(kind, dashed)}/>`;
  return `<g class="edge">${path}${label ? text(label, route) : ''}</g>`;
}

function rectangle({ x, y, width, height }: Box, radius: number): string {
  return `<rect x="${round(x - width / 2)}" y="${round(y - height / 2)}" width="${round(width)}" height="${round(height)}" rx="${radius}"/>`;
}

function hexagon({ x, y, width, height }: Box): string {
  const half = [
    [-width / 2, 0],
    [12 - width / 2, -height / 2],
    [width / 2 - 12, -height / 2],
  ];
  const corners = [1, -1].flatMap((side) => half.map(([dx, dy]) => ({ x: x + side * dx, y: y + side * dy })));
  return `<polygon points="${corners.map(pair).join(' ')}"/>`;
}

function text(line: string, { x, y }: Coordinates, attributes = ''): string {
  return `<text x="${round(x)}" y="${round(y + 4)}"${attributes}>${escape(shorten(line))}</text>`;
}

function pair({ x, y }: Coordinates): string {
  return `${round(x)},${round(y)}`;
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}

/** XML has no way to write most control characters. */
function escape(content: string): string {
  return content
    .toWellFormed()
    .replace(/[\p{Cc}\uFFFE\uFFFF]/gu, ' ')
    .replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}
