// The edges and the slots, which lie between the containers and the cards.
import { useViewport } from '@xyflow/react';
import { Plus } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { select, selection } from '../state/drawing.js';
import { createStore, useStore } from '../state/store.js';
import { focusCanvas, showAddMenu } from './commands.js';
import type { DiagramEdge, DiagramSlot } from './diagram.js';
import { acceptsDrop, dragged, targetSlot } from './dragging.js';

/** Of more nodes or slots than this, only those in sight are drawn. */
export const MOST_DRAWN = 80;
const SIGHT_MARGIN = 200;

/** The node under the pointer, whose slots are shown. */
export const hovered = createStore<string | undefined>(undefined);

export const Edges = memo(function Edges({ edges }: { edges: readonly DiagramEdge[] }): ReactNode {
  const selected = useStore(selection);
  return (
    <svg className="wires">
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX="7.5"
        refY="4"
        markerWidth="8"
        markerHeight="8"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0 0.5 8 4 0 7.5z" />
      </marker>
      {edges.map(({ id, title = id, path, label, labelAt, style = 'plain', hasArrow, isSelectable }) => (
        <g
          key={id}
          className={`wire ${style}`}
          {...(isSelectable && {
            role: 'option',
            'aria-label': title,
            'aria-selected': selected.includes(id),
            onClick: (event) => (event.stopPropagation(), select([id]), focusCanvas()),
          })}
        >
          {isSelectable && <path className="reach" d={path} />}
          <path d={path} markerEnd={hasArrow ? 'url(#arrow)' : undefined} />
          {labelAt && style === 'barrier' && (
            <rect x={labelAt.x - 20} y={labelAt.y - (label ? 14 : 2)} width={40} height={4} rx={2} />
          )}
          {labelAt && label && <text {...labelAt}>{label}</text>}
        </g>
      ))}
    </svg>
  );
});

const Slot = memo(function Slot({
  id,
  x,
  y,
  label,
  caption,
  isTarget,
  isNear,
}: DiagramSlot & { isTarget: boolean; isNear: boolean }): ReactNode {
  return (
    <button
      type="button"
      className={caption ? 'slot vacant nopan' : 'slot nopan'}
      style={{ left: x, top: y }}
      aria-label={label}
      title={label}
      tabIndex={caption ? 0 : -1}
      data-target={isTarget || undefined}
      data-near={isNear || undefined}
      onClick={(event) => (
        event.stopPropagation(),
        focusCanvas(),
        showAddMenu(event.currentTarget, id, label)
      )}
    >
      <Plus size={13} aria-hidden />
      {caption}
    </button>
  );
});

export const Slots = memo(function Slots({ slots }: { slots: readonly DiagramSlot[] }): ReactNode {
  const [thing, target, selected] = [useStore(dragged), useStore(targetSlot), useStore(selection)];
  const [viewport, frame] = [useViewport(), document.getElementById('canvas')];
  const isInSight = ({ x, y }: DiagramSlot): boolean =>
    [
      [x * viewport.zoom + viewport.x, frame?.clientWidth ?? innerWidth],
      [y * viewport.zoom + viewport.y, frame?.clientHeight ?? innerHeight],
    ].every(([at, room]) => at > -SIGHT_MARGIN && at < room + SIGHT_MARGIN);
  const near = [useStore(hovered), ...(selected.length === 1 ? selected : [])];
  return slots
    .filter((slot) => acceptsDrop(slot, thing) && (slots.length < MOST_DRAWN || isInSight(slot)))
    .map((slot) => (
      <Slot
        key={slot.id}
        {...slot}
        isTarget={slot.id === target}
        isNear={slot.owner !== undefined && near.includes(slot.owner)}
      />
    ));
});
