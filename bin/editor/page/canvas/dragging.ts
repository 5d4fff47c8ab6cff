// Dragging from the palette to the canvas, and from one place on the canvas to another.
import type { LucideIcon } from 'lucide-react';
import type { PointerEvent as ReactPointerEvent } from 'react';
import { drawing } from '../state/drawing.js';
import { createStore } from '../state/store.js';
import type { CanvasPoint, DiagramSlot } from './diagram.js';

export interface DraggedThing {
  readonly title: string;
  readonly icon?: LucideIcon | undefined;
  readonly colour?: string | undefined;
  /** The nodes that are being moved, with all that is in them. */
  readonly moved?: ReadonlySet<string>;
  readonly drop: (slot: string | undefined) => void;
}

const LEAST_PIXELS = 5;
/** How far from a slot a drop still goes there. */
const REACH = 260;

export const dragged = createStore<DraggedThing | undefined>(undefined);
export const dragPoint = createStore<CanvasPoint>({ x: 0, y: 0 });
export const targetSlot = createStore<string | undefined>(undefined);

/** Set by the canvas. It gives the diagram's point under a point of the window, if the canvas is there. */
export const pointOnCanvas = createStore<(at: CanvasPoint) => CanvasPoint | undefined>(() => undefined);

export function acceptsDrop({ owner }: DiagramSlot, thing: DraggedThing | undefined): boolean {
  return owner === undefined || !thing?.moved?.has(owner);
}

function nearestSlot(at: CanvasPoint, thing: DraggedThing): string | undefined {
  const slots = drawing.get().diagram.slots.filter((slot) => acceptsDrop(slot, thing));
  const distances = slots.map(({ x, y }) => Math.hypot(x - at.x, y - at.y));
  const least = Math.min(...distances);
  return least <= REACH ? slots[distances.indexOf(least)].id : undefined;
}

/** Call it when a pointer goes down. If the pointer does not move, this is a click, and `lift` is never called. */
export function beginDrag(down: ReactPointerEvent, lift: () => DraggedThing): void {
  if (down.button !== 0) return;
  const listeners = new AbortController();
  const options = { signal: listeners.signal, capture: true };
  const end = (): void => {
    listeners.abort();
    dragged.set(undefined);
    targetSlot.set(undefined);
  };
  const move = ({ clientX: x, clientY: y }: PointerEvent): void => {
    if (!dragged.get() && Math.hypot(x - down.clientX, y - down.clientY) < LEAST_PIXELS) return;
    dragPoint.set({ x, y });
    dragged.set(dragged.get() ?? lift());
    const at = pointOnCanvas.get()({ x, y });
    targetSlot.set(at && nearestSlot(at, dragged.get()!));
  };
  const release = (up: PointerEvent): void => {
    if (!dragged.get()) return end();
    move(up);
    const [thing, slot] = [dragged.get()!, targetSlot.get()];
    end();
    // The end of a drag is no click.
    addEventListener('click', (click) => click.stopPropagation(), {
      capture: true,
      signal: AbortSignal.timeout(0),
    });
    if (pointOnCanvas.get()(dragPoint.get())) thing.drop(slot);
  };
  addEventListener('pointermove', move, options);
  addEventListener('pointerup', release, options);
  addEventListener('pointercancel', end, options);
  addEventListener('keydown', ({ key }) => key === 'Escape' && end(), options);
}
