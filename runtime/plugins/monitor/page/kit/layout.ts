import dagre from '@dagrejs/dagre';

export interface GraphPoint {
  readonly x: number;
  readonly y: number;
}

export interface GraphSize {
  readonly width: number;
  readonly height: number;
}

export interface GraphShape {
  readonly boxes: readonly (GraphSize & { readonly key: string })[];
  readonly links: readonly { readonly from: string; readonly to: string; readonly labelWidth: number }[];
}

/** The centres of the boxes, and the bends and the label's centre of each link, in the order of the shape. */
export interface GraphLayout extends GraphSize {
  readonly boxes: GraphPoint[];
  readonly links: { readonly label: GraphPoint; readonly points: readonly GraphPoint[] }[];
}

const GAP = 22;
const [MOST_WIDENING, MOST_HEIGHTENING] = [4, 1.8];
const LABEL_HEIGHT = 12;
/** Room above a box for an edge to itself. */
const LOOP_HEIGHT = 36;

/** The keys of each connected part. */
function partsOf({ boxes, links }: GraphShape): Set<string>[] {
  const partOf = new Map(boxes.map(({ key }) => [key, new Set([key])]));
  for (const { from, to } of links) {
    const part = partOf.get(from)!;
    for (const key of partOf.get(to)!) partOf.set(key, part.add(key));
  }
  return [...new Set(partOf.values())];
}

function layOutPart({ boxes, links }: GraphShape, keys: ReadonlySet<string>) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: 14, edgesep: 8, ranksep: 28 });
  const loops = new Set(links.filter(({ from, to }) => from === to).map(({ from }) => from));
  for (const { key, width, height } of boxes)
    if (keys.has(key)) graph.setNode(key, { width, height: height + (loops.has(key) ? 2 * LOOP_HEIGHT : 0) });
  for (const { from, to, labelWidth } of links) {
    if (keys.has(from) && from !== to)
      graph.setEdge(from, to, { width: labelWidth, height: LABEL_HEIGHT, labelpos: 'c' });
  }
  dagre.layout(graph);
  return { graph, keys, ...(graph.graph() as GraphSize) };
}

/** Dagre would put independent parts in one long column, so each is laid out alone, and they fill rows. */
export function layOut(shape: GraphShape, aspect: number): GraphLayout {
  const parts = partsOf(shape).map((keys) => layOutPart(shape, keys));
  const area = parts.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const rowWidth = 1.15 * Math.sqrt(area * aspect);
  const layout = {
    width: 0,
    height: 0,
    boxes: [] as GraphLayout['boxes'],
    links: [] as GraphLayout['links'],
  };
  // A single part spreads over the room that it would leave empty.
  const flatness = parts.length > 1 ? 1 : parts[0].width / parts[0].height / aspect;
  const across = Math.min(MOST_WIDENING, Math.max(1, 0.85 / flatness));
  const down = Math.min(MOST_HEIGHTENING, Math.max(1, 0.85 * flatness));
  let [left, top] = [GAP, GAP];
  for (const { graph, keys, width, height } of parts) {
    if (left > GAP && left + width > rowWidth) [left, top] = [GAP, layout.height];
    const place = ({ x, y }: GraphPoint): GraphPoint => ({ x: across * x + left, y: down * y + top });
    const boxOf = (key: string): GraphSize => shape.boxes.find((box) => box.key === key)!;
    shape.boxes.forEach(({ key }, index) => {
      if (keys.has(key)) layout.boxes[index] = place(graph.node(key) as GraphPoint);
    });
    shape.links.forEach(({ from, to }, index) => {
      if (!keys.has(from)) return;
      const [start, end] = [from, to].map((key) => place(graph.node(key) as GraphPoint));
      if (from === to) return void (layout.links[index] = loopAbove(start, boxOf(from)));
      const route = graph.edge(from, to) as GraphPoint & { points: GraphPoint[] };
      const bends = route.points.slice(1, -1).map(place);
      const points = [sideOf(start, boxOf(from), bends[0]), ...bends, sideOf(end, boxOf(to), bends.at(-1)!)];
      layout.links[index] = { label: place(route), points };
    });
    left += across * width + 2 * GAP;
    layout.width = Math.max(layout.width, left - GAP);
    layout.height = Math.max(layout.height, top + down * height + GAP);
  }
  return layout;
}

/** Where an edge meets the side of a box that faces `towards`. */
function sideOf({ x, y }: GraphPoint, { width, height }: GraphSize, towards: GraphPoint): GraphPoint {
  const reach = height / 2 - 7;
  return {
    x: x + (Math.sign(towards.x - x) * width) / 2,
    y: y + Math.max(-reach, Math.min(reach, (towards.y - y) / 4)),
  };
}

function loopAbove({ x, y }: GraphPoint, { height }: GraphSize): GraphLayout['links'][number] {
  const top = y - height / 2;
  const points = [22, -22].flatMap((dx, index) => {
    const side = [top, top - LOOP_HEIGHT / 2].map((level) => ({ x: x + dx, y: level }));
    return index === 0 ? side : side.reverse();
  });
  return { label: { x, y: top - LOOP_HEIGHT + 8 }, points };
}
