// Which part of the diagram is in sight.
import { useReactFlow } from '@xyflow/react';
import { type RefObject, useEffect, useMemo } from 'react';
import { drawing, selection } from '../state/drawing.js';
import { type CanvasBox, CARD } from './diagram.js';
import { dragged, dragPoint, pointOnCanvas } from './dragging.js';

const MARGIN = 36;
/** Smaller than this, the names cannot be read. */
const READABLE_ZOOM = 0.7;
export const LEAST_ZOOM = 0.05;
const EDGE_PIXELS = 28;
const PAN_PIXELS = 9;

function boundsOfDiagram(): CanvasBox {
  const { nodes, slots } = drawing.get().diagram;
  const boxes = [...nodes, ...slots.map(({ x, y }) => ({ x, y, width: 0, height: 0 }))];
  if (boxes.length === 0) return { x: 0, y: 0, ...CARD };
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** Fits the diagram until the user pans or zooms, keeps the selection in sight, and pans during a drag near an edge. */
export function useViewportControl(element: RefObject<HTMLElement | null>): {
  showAll: () => void;
  touch: () => void;
} {
  const flow = useReactFlow();
  const control = useMemo(() => {
    const frame = (): DOMRect => element.current!.getBoundingClientRect();
    let isUntouched = true;

    function fit(leastZoom: number): void {
      const [{ width, height }, all] = [frame(), boundsOfDiagram()];
      const whole = Math.min((width - 2 * MARGIN) / all.width, (height - 2 * MARGIN) / all.height);
      const zoom = Math.min(1, Math.max(leastZoom, whole));
      const first = drawing.get().diagram.nodes.at(0);
      const isTooWide = first && all.width * zoom > width;
      const centre = isTooWide ? first.x + first.width / 2 : all.x + all.width / 2;
      const top = Math.max(MARGIN, Math.min(2 * MARGIN, (height - all.height * zoom) / 2));
      void flow.setViewport({ x: width / 2 - centre * zoom, y: top - all.y * zoom, zoom });
    }

    function reveal(): void {
      const node = drawing.get().diagram.nodes.find(({ id }) => id === selection.get().at(-1));
      if (!node || dragged.get()) return;
      const [{ width, height }, { x, y, zoom }] = [frame(), flow.getViewport()];
      /** A part that is cut off is left so, since moving it would spoil a double click. */
      const shift = (start: number, size: number, room: number): number =>
        start + size > MARGIN / 2 && start < room - MARGIN / 2 ? 0 : room / 2 - start - size / 2;
      const dx = shift(x + node.x * zoom, node.width * zoom, width);
      const dy = shift(y + node.y * zoom, CARD.height * zoom, height);
      if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
    }

    function panAtEdges(): void {
      if (!dragged.get()) return;
      requestAnimationFrame(panAtEdges);
      const [at, { left, right, top, bottom }, { x, y, zoom }] = [
        dragPoint.get(),
        frame(),
        flow.getViewport(),
      ];
      if (!pointOnCanvas.get()(at)) return;
      const push = (low: number, high: number): number =>
        PAN_PIXELS * (Number(low < EDGE_PIXELS) - Number(high < EDGE_PIXELS));
      const all = boundsOfDiagram();
      /** Only as far as there is more to see. */
      const limited = (step: number, start: number, size: number, room: number): number =>
        (step > 0 ? start < MARGIN : start + size > room - MARGIN) ? step : 0;
      const dx = limited(push(at.x - left, right - at.x), x + all.x * zoom, all.width * zoom, right - left);
      const dy = limited(push(at.y - top, bottom - at.y), y + all.y * zoom, all.height * zoom, bottom - top);
      if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
    }

    function start(): () => void {
      pointOnCanvas.set((at) =>
        element.current?.contains(document.elementFromPoint(at.x, at.y))
          ? flow.screenToFlowPosition(at)
          : undefined,
      );
      const shapeOf = (): string => JSON.stringify(boundsOfDiagram());
      let [scope, shape] = [drawing.get().scope.join('\n'), shapeOf()];
      const onDrawing = (): void => {
        const before = [scope, shape];
        [scope, shape] = [drawing.get().scope.join('\n'), shapeOf()];
        isUntouched ||= scope !== before[0];
        const { width, height } = boundsOfDiagram();
        const fits = width * READABLE_ZOOM < frame().width && height * READABLE_ZOOM < frame().height;
        if (scope !== before[0] || (shape !== before[1] && isUntouched && fits)) fit(READABLE_ZOOM);
      };
      const resizing = new ResizeObserver(() => {
        if (!isUntouched || !element.current?.offsetHeight) return;
        fit(READABLE_ZOOM);
        reveal();
      });
      resizing.observe(element.current!);
      const stops = [
        drawing.subscribe(onDrawing),
        selection.subscribe(reveal),
        dragged.subscribe(panAtEdges),
      ];
      return () => [...stops, () => resizing.disconnect()].forEach((stop) => stop());
    }

    return { start, showAll: () => fit(LEAST_ZOOM), touch: () => void (isUntouched = false) };
  }, [flow, element]);
  useEffect(() => (flow.viewportInitialized ? control.start() : undefined), [control, flow]);
  return control;
}
