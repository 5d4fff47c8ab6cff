// Automatic layout for any graph, with containers. Each container's contents are laid out by themselves.
import dagre from '@dagrejs/dagre';
import {
  type CanvasBox,
  type CanvasPoint,
  CARD,
  CONTAINER_HEAD,
  type Diagram,
  type DiagramEdge,
  PILL,
  type UnplacedEdge,
  type UnplacedNode,
} from './diagram.js';

const PADDING = 28;
const LABEL = { height: 18, characterWidth: 6.5 };

interface Geometry {
  readonly boxes: Map<string, CanvasBox>;
  /** The bends of each edge, and the place of its label. */
  readonly routes: Map<string, { bends: CanvasPoint[]; label: CanvasPoint }>;
}

function measure(nodes: readonly UnplacedNode[], edges: readonly UnplacedEdge[]): Geometry {
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent]));
  const geometry: Geometry = { boxes: new Map(), routes: new Map() };
  /** The node itself, or that container of it which lies directly in `parent`. */
  const within = (id: string | undefined, parent: string | undefined): string | undefined =>
    id === undefined || parents.get(id) === parent ? id : within(parents.get(id), parent);

  function arrange(parent?: string): { width: number; height: number; place: (at: CanvasPoint) => void } {
    const graph = new dagre.graphlib.Graph({ multigraph: true });
    graph.setGraph({ rankdir: 'TB', nodesep: 44, edgesep: 24, ranksep: 60 });
    const members = nodes
      .filter((node) => node.parent === parent)
      .map(({ id, shape }) => ({ id, shape, inner: shape === 'container' ? arrange(id) : undefined }));
    for (const { id, shape, inner } of members) {
      const size = inner
        ? { width: inner.width + 2 * PADDING, height: inner.height + 2 * PADDING + CONTAINER_HEAD }
        : { ...(shape === 'pill' ? PILL : CARD) };
      graph.setNode(id, size);
    }
    const links = edges.flatMap(({ id, from, to, label }) => {
      const [v, w] = [within(from, parent), within(to, parent)];
      if (v === undefined || w === undefined || v === w) return [];
      const size = label ? { width: label.length * LABEL.characterWidth, height: LABEL.height } : {};
      graph.setEdge(v, w, { ...size, labelpos: 'c' }, id);
      return { v, w, name: id };
    });
    if (members.length === 0) return { ...CARD, place() {} };
    dagre.layout(graph);
    return {
      ...(graph.graph() as { width: number; height: number }),
      place(at) {
        const moved = ({ x, y }: CanvasPoint): CanvasPoint => ({ x: at.x + x, y: at.y + y });
        for (const { id, inner } of members) {
          const { x, y, width, height } = graph.node(id) as CanvasBox;
          const corner = moved({ x: x - width / 2, y: y - height / 2 });
          geometry.boxes.set(id, { ...corner, width, height });
          inner?.place({ x: corner.x + PADDING, y: corner.y + PADDING + CONTAINER_HEAD });
        }
        for (const link of links) {
          const route = graph.edge(link) as Partial<CanvasPoint> & { points: CanvasPoint[] };
          const bends = route.points.slice(1, -1).map(moved);
          const label = route.x === undefined ? bends[bends.length >> 1] : moved(route as CanvasPoint);
          geometry.routes.set(link.name, { bends, label });
        }
      },
    };
  }

  arrange().place({ x: 0, y: 0 });
  return geometry;
}

/** A curve that passes each point vertically. */
function curveThrough(points: readonly CanvasPoint[]): string {
  const curves = points.slice(1).map(({ x, y }, i) => {
    const middle = (points[i].y + y) / 2;
    return `C${points[i].x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join('')}`;
}

let last: { key: string; geometry: Geometry } | undefined;

/** Edges to nodes that are not there are left out. Most edits keep the graph's shape, and then cost no layout. */
export function layOutGraph(
  nodes: readonly UnplacedNode[],
  given: readonly UnplacedEdge[],
): Omit<Diagram, 'slots'> {
  const ids = new Set(nodes.map(({ id }) => id));
  const edges = given.filter(({ from, to }) => ids.has(from) && ids.has(to));
  const key = JSON.stringify([
    nodes.map(({ id, parent, shape }) => [id, parent, shape]),
    edges.map(({ id, from, to, label }) => [id, from, to, label?.length]),
  ]);
  if (last?.key !== key) last = { key, geometry: measure(nodes, edges) };
  const { boxes, routes } = last.geometry;
  return {
    nodes: nodes.map((node) => ({ ...node, ...boxes.get(node.id)! })),
    edges: edges.flatMap(({ from, to, ...edge }): DiagramEdge[] => {
      const [start, end, route] = [boxes.get(from)!, boxes.get(to)!, routes.get(edge.id)];
      if (!route) return [];
      const isUpward = end.y < start.y;
      const port = ({ x, y, width, height }: CanvasBox, isBelow: boolean): CanvasPoint => ({
        x: x + width / 2 + (isUpward ? width / 4 : 0),
        y: isBelow ? y + height : y,
      });
      const path = curveThrough([port(start, !isUpward), ...route.bends, port(end, isUpward)]);
      return [{ ...edge, path, labelAt: route.label, hasArrow: true }];
    }),
  };
}
