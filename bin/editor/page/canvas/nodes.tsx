// Cards, containers and pills.
import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import { CircleAlert, Maximize2, TriangleAlert } from 'lucide-react';
import { memo, type PointerEvent, type ReactNode } from 'react';
import type { CheckedProblem } from '../../model/protocol.js';
import { IconButton } from '../controls/buttons.js';
import { IconTile } from '../controls/menu.js';
import { badgeSources, type NodeBadge } from '../state/badges.js';
import { applyEdit, drawing, language, select, selection, showScope } from '../state/drawing.js';
import type { DiagramNode } from './diagram.js';
import { beginDrag } from './dragging.js';

/** Only what is seen, so that a node whose text has merely moved is not drawn again. */
export type NodeLook = Pick<
  DiagramNode,
  'shape' | 'title' | 'detail' | 'note' | 'icon' | 'colour' | 'opens' | 'isConnectable' | 'isMovable'
> & {
  readonly badges: readonly NodeBadge[];
  readonly problems: readonly Omit<CheckedProblem, 'span' | 'code'>[];
};
export type FlowNode = Node<NodeLook, 'step'>;

export const domIdOf = (id: string): string => `node-${encodeURIComponent(id)}`;
export const elementOf = (id: string): Element | null =>
  document.getElementById(domIdOf(id))?.firstElementChild ?? null;

export function badgesOf(node: DiagramNode): NodeBadge[] {
  return [...badgeSources.get().values()].flatMap((source) => source(node));
}

export function withContents(ids: readonly string[]): Set<string> {
  const all = new Set(ids);
  for (const { id, parent } of drawing.get().diagram.nodes)
    if (parent !== undefined && all.has(parent)) all.add(id);
  return all;
}

function lift(event: PointerEvent, id: string, { title, icon, colour }: NodeLook): void {
  beginDrag(event, () => {
    if (!selection.get().includes(id)) select([id]);
    const count = selection.get().length;
    return {
      title: count > 1 ? `${count} steps` : title,
      icon,
      colour,
      moved: withContents(selection.get()),
      drop: (slot) =>
        slot !== undefined && applyEdit((model, place) => language.move!(model, { ...place, slot })),
    };
  });
}

function Badge({ id, index, badge }: { id: string; index: number; badge: NodeBadge }): ReactNode {
  const look = { className: `status ${badge.colour}`, title: badge.title, children: badge.text };
  // The badge that was drawn may have an older handler.
  const click = (): void =>
    badgesOf(drawing.get().diagram.nodes.find((node) => node.id === id)!)[index]?.onClick?.();
  return badge.onClick ? (
    <button type="button" tabIndex={-1} onClick={click} {...look} />
  ) : (
    <span {...look} />
  );
}

export const StepNode = memo(function StepNode({ id, data, selected }: NodeProps<FlowNode>): ReactNode {
  const { shape = 'card', title, detail, note, icon, colour = 'program', opens, badges, problems } = data;
  if (shape === 'pill') return <div className="node-pill">{title}</div>;
  const severity = problems.some((each) => each.severity === 'error') ? 'error' : problems.at(0)?.severity;
  const Mark = severity === 'error' ? CircleAlert : TriangleAlert;
  const messages = problems.map(({ message, fix }) => `${message} ${fix}`).join('\n');
  return (
    <div
      id={domIdOf(id)}
      className={`node node-${shape} ${colour}`}
      role="option"
      aria-label={title}
      aria-description={[note, detail, messages].filter(Boolean).join('. ')}
      aria-selected={selected}
      data-problem={severity}
    >
      <div
        className={data.isMovable ? 'node-head nopan' : 'node-head'}
        onPointerDown={(event) => data.isMovable && lift(event, id, data)}
      >
        {icon && <IconTile icon={icon} colour={colour} />}
        <span className="words" title={[title, note, detail].filter(Boolean).join('\n')}>
          <b>{title}</b>
          <small>{(shape === 'card' && note) || detail}</small>
        </span>
        {opens && (
          <IconButton
            icon={Maximize2}
            label={`Open ${title}`}
            tabIndex={-1}
            onClick={(event) => (event.stopPropagation(), showScope(opens))}
          />
        )}
      </div>
      {severity && (
        <span className="node-problem" title={messages}>
          <Mark size={13} aria-hidden />
        </span>
      )}
      {badges.length > 0 && (
        <div className="node-badges nopan">
          {badges.map((badge, index) => (
            <Badge key={index} id={id} index={index} badge={badge} />
          ))}
        </div>
      )}
      {data.isConnectable && <Handle type="target" position={Position.Top} />}
      {data.isConnectable && <Handle type="source" position={Position.Bottom} title="Drag to connect" />}
    </div>
  );
});
