// The canvas is one stop of the Tab key. Within it, the arrows move the selection.
import type { KeyboardEvent } from 'react';
import { showMenu } from '../controls/menu.js';
import { applyEdit, drawing, language, select, selection, showScope } from '../state/drawing.js';
import {
  duplicateSelection,
  removeSelection,
  selectedNodes,
  showAddMenu,
  showSelectionMenu,
} from './commands.js';
import { type CanvasPoint, CONTAINER_HEAD, type DiagramNode } from './diagram.js';
import { acceptsDrop } from './dragging.js';
import { elementOf, withContents } from './nodes.js';

const DIRECTIONS: Partial<Record<string, CanvasPoint>> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

function selectableNodes(): DiagramNode[] {
  return drawing.get().diagram.nodes.filter(({ shape }) => shape !== 'pill');
}

/** The nearest in that direction. A step to the side counts more than one ahead. */
function neighbour(from: DiagramNode, direction: CanvasPoint): DiagramNode | undefined {
  const centre = ({ x, y, width }: DiagramNode): CanvasPoint => ({
    x: x + width / 2,
    y: y + CONTAINER_HEAD / 2,
  });
  const nodes = selectableNodes();
  const costs = nodes.map((node) => {
    const [dx, dy] = [centre(node).x - centre(from).x, centre(node).y - centre(from).y];
    const [ahead, aside] = [
      dx * direction.x + dy * direction.y,
      Math.abs(dx * direction.y + dy * direction.x),
    ];
    return ahead > 1 ? ahead + aside * (direction.y ? 0.3 : 3) : Infinity;
  });
  const least = Math.min(...costs);
  return least === Infinity ? undefined : nodes[costs.indexOf(least)];
}

export function showFindMenu(at: Element | CanvasPoint): void {
  showMenu(
    'Find',
    at,
    selectableNodes().map((node) => ({ ...node, run: () => select([node.id]) })),
  );
}

function showMoveMenu(at: Element): void {
  const thing = { title: '', moved: withContents(selection.get()), drop() {} };
  const slots = drawing.get().diagram.slots.filter((slot) => acceptsDrop(slot, thing));
  const items = slots.map(({ id: slot, label }) => ({
    title: label.replace(/^Add/, 'Move'),
    run: () => applyEdit((model, place) => language.move!(model, { ...place, slot })),
  }));
  showMenu('Move', at, items);
}

function showConnectMenu(at: Element, from: DiagramNode): void {
  const others = selectableNodes().filter((node) => node.isConnectable && node !== from);
  const connect = (to: string): boolean =>
    applyEdit((model, place) => language.connect!(model, place, from.id, to));
  showMenu(
    `Connect ${from.title} to`,
    at,
    others.map((node) => ({ ...node, run: () => connect(node.id) })),
  );
}

function commandFor({
  key,
  ctrlKey,
  metaKey,
  shiftKey,
  altKey,
  currentTarget,
}: KeyboardEvent): (() => void) | undefined {
  const { scope, diagram } = drawing.get();
  const node = diagram.nodes.find(({ id }) => id === selection.get().at(-1));
  const at = (node && elementOf(node.id)) ?? currentTarget.querySelector('.canvas-tools')!;
  const direction = DIRECTIONS[key];
  if (altKey) return undefined;
  if (ctrlKey || metaKey) {
    const all = (): void => select(selectableNodes().map(({ id }) => id));
    return { d: duplicateSelection, a: all, f: () => showFindMenu(at) }[key.toLowerCase()];
  }
  if (direction)
    return () => {
      const next = node ? neighbour(node, direction) : selectableNodes().at(0);
      if (next) select([...(shiftKey ? selection.get().filter((id) => id !== next.id) : []), next.id]);
    };
  switch (key) {
    case 'Delete':
    case 'Backspace':
      return removeSelection;
    case 'Escape':
      return () => (selection.get().length > 0 ? select([]) : showScope(scope.slice(0, -1)));
    case 'Enter':
      return () =>
        node?.opens
          ? showScope(node.opens)
          : document.querySelector<HTMLElement>('#inspector :is(input, select, textarea)')?.focus();
    case 'a':
    case '+':
      return () => showAddMenu(at);
    case 'p': {
      const slot = diagram.slots.find(({ id }) => id === node?.besideSlot);
      return slot && (() => showAddMenu(at, slot.id, slot.label));
    }
    case 'm':
      return selectedNodes().some(({ isMovable }) => isMovable) ? () => showMoveMenu(at) : undefined;
    case 'c':
      return node?.isConnectable ? () => showConnectMenu(at, node) : undefined;
    case 'ContextMenu':
      return node && (() => showSelectionMenu(at));
    default:
      return undefined;
  }
}

export function onCanvasKey(event: KeyboardEvent): void {
  const command = event.target === event.currentTarget && commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
}
