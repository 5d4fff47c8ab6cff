// Boxes and arrows, laid out to fill a room.
import { svg, type Child } from './dom.js';
import { layOut, type GraphLayout, type GraphPoint, type GraphShape, type GraphSize } from './layout.js';

const [SMALLEST_FIT, LARGEST_FIT] = [0.6, 1.25];
const LABEL_CHARACTER_WIDTH = 5.8;

export interface DiagramVertex extends GraphSize {
  readonly key: string;
  readonly action: string | undefined;
  readonly description: string;
  readonly classes: string;
  readonly content: Child;
}

export interface DiagramEdge {
  readonly from: string;
  readonly to: string;
  readonly label: string;
  readonly description: string;
  readonly classes: string;
}

let laidOut: { signature: string; layout: GraphLayout } | undefined;

function halfWay(a: GraphPoint, b: GraphPoint): GraphPoint {
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
}

/** Each bend is the control point of a curve that ends half way to the next. A label at a bend moves towards the curve. */
function drawRoute({ points, label }: GraphLayout['links'][number], text: string): Child {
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
    text !== '' && svg('text', { x: centre.x, y: centre.y + 3 }, text),
  ];
}

export function diagram(
  vertices: readonly DiagramVertex[],
  edges: readonly DiagramEdge[],
  room: GraphSize,
  zoom: number,
): SVGElement {
  const shape: GraphShape = {
    boxes: vertices.map(({ key, width, height }) => ({ key, width, height })),
    links: edges.map((edge) => ({
      from: edge.from,
      to: edge.to,
      labelWidth: LABEL_CHARACTER_WIDTH * edge.label.length,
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
          { class: `edge ${edge.classes}` },
          svg('title', {}, edge.description),
          drawRoute(links[index], edge.label),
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
            role: vertex.action ? 'button' : 'img',
            tabindex: vertex.action ? 0 : undefined,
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
