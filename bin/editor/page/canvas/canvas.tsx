import {
  Background,
  MiniMap,
  type NodeChangeset,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  ViewportPortal,
} from '@xyflow/react';
import { ChevronRight, Maximize, Search, ZoomIn, ZoomOut } from 'lucide-react';
import { Fragment, type MouseEvent, type ReactNode, useEffect, useMemo, useRef } from 'react';
import { Button, IconButton } from '../controls/buttons.js';
import { Callout } from '../controls/messages.js';
import { showInText } from '../shell/text-pane.js';
import { badgeSources } from '../state/badges.js';
import { opened } from '../state/document.js';
import { applyEdit, drawing, language, select, selection, showScope } from '../state/drawing.js';
import { checked, nodeProblems } from '../state/problems.js';
import { useStore } from '../state/store.js';
import {
  focusCanvas,
  pasteText,
  removeSelection,
  selectionAsText,
  showAddMenu,
  showSelectionMenu,
} from './commands.js';
import { dragged, pointOnCanvas } from './dragging.js';
import { onCanvasKey, showFindMenu } from './keyboard.js';
import { badgesOf, domIdOf, type FlowNode, StepNode } from './nodes.js';
import { LEAST_ZOOM, useViewportControl } from './viewport.js';
import { Edges, hovered, MOST_DRAWN, Slots } from './wires.js';

const NODE_TYPES = { step: StepNode };
const MODIFIERS = ['Shift', 'Control', 'Meta'];
/** Above the edges, which lie above the containers. */
const CARD_LAYER = 200;
const MAP_FROM_NODES = 25;

/** A node that looks as it did keeps its identity, so that it is not drawn again. */
function useFlowNodes(): FlowNode[] {
  const { diagram } = useStore(drawing);
  const [selected, problems, sources] = [useStore(selection), useStore(nodeProblems), useStore(badgeSources)];
  const known = useRef(new Map<string, FlowNode>());
  return useMemo(() => {
    const entries = diagram.nodes.map((node): [string, FlowNode] => {
      const {
        id,
        x,
        y,
        width,
        height,
        shape,
        title,
        detail,
        note,
        icon,
        colour,
        opens,
        isConnectable,
        isMovable,
      } = node;
      const look = { shape, title, detail, note, icon, colour, opens, isConnectable, isMovable };
      const mistakes = (problems.get(id) ?? []).map(({ severity, message, fix }) => ({
        severity,
        message,
        fix,
      }));
      const flowNode: FlowNode = {
        id,
        type: 'step',
        position: { x, y },
        width,
        height,
        measured: { width, height },
        zIndex: shape === 'container' ? 0 : CARD_LAYER,
        className: `holds-${shape ?? 'card'}`,
        selectable: shape !== 'pill',
        selected: selected.includes(id),
        data: { ...look, badges: badgesOf(node), problems: mistakes },
      };
      const key = JSON.stringify([flowNode, icon?.displayName]);
      return [key, known.current.get(key) ?? flowNode];
    });
    known.current = new Map(entries);
    return [...known.current.values()];
  }, [diagram, selected, problems, sources]);
}

function onNodesChange(changes: NodeChangeset<FlowNode>): void {
  const picks = changes.getByType('select');
  const kept = selection
    .get()
    .filter(
      (id) =>
        drawing.get().diagram.nodes.some((node) => node.id === id) && !picks.some((pick) => pick.id === id),
    );
  if (picks.length > 0) select([...kept, ...picks.filter(({ selected }) => selected).map(({ id }) => id)]);
}

function onNodeContextMenu(event: MouseEvent, { id, selectable }: FlowNode): void {
  event.preventDefault();
  if (!selectable) return;
  if (!selection.get().includes(id)) select([id]);
  showSelectionMenu({ x: event.clientX, y: event.clientY });
}

/** The browser sends these to the body, since the canvas holds no text. */
function useClipboard(): void {
  useEffect(() => {
    const listeners = new AbortController();
    for (const type of ['copy', 'cut', 'paste'] as const) {
      const listener = (event: ClipboardEvent): void => {
        if (document.activeElement?.id !== 'canvas') return;
        event.preventDefault();
        event.stopPropagation();
        if (type === 'paste') return pasteText(event.clipboardData!.getData('text/plain'));
        const text = selectionAsText();
        if (text) event.clipboardData!.setData('text/plain', text);
        if (text && type === 'cut') removeSelection();
      };
      document.addEventListener(type, listener, { signal: listeners.signal, capture: true });
    }
    return () => listeners.abort();
  }, []);
}

function Breadcrumbs({ scope }: { scope: readonly string[] }): ReactNode {
  return (
    <nav className="breadcrumbs" aria-label="Levels">
      {[opened.get().name, ...scope].map((name, depth) => (
        <Fragment key={depth}>
          {depth > 0 && <ChevronRight size={13} aria-hidden />}
          <button
            type="button"
            disabled={depth === scope.length}
            onClick={() => showScope(scope.slice(0, depth))}
          >
            {name}
          </button>
        </Fragment>
      ))}
    </nav>
  );
}

function LockedNotice(): ReactNode {
  const first = useStore(checked).problems.find(({ severity }) => severity === 'error');
  return (
    <div className="canvas-notice">
      <Callout severity="warning" message="The canvas waits until the text can be read." fix={first?.message}>
        {first && <Button onClick={() => showInText(first.span)}>Show the line</Button>}
      </Callout>
    </div>
  );
}

function Surface(): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const { diagram, scope, isLocked } = useStore(drawing);
  const active = useStore(selection).at(-1);
  const nodes = useFlowNodes();
  const flow = useReactFlow();
  const viewport = useViewportControl(element);
  const isEmpty = diagram.nodes.every(({ shape }) => shape === 'pill');
  useClipboard();
  return (
    <div
      ref={element}
      id="canvas"
      role="listbox"
      aria-label="Canvas"
      aria-multiselectable
      aria-activedescendant={active && domIdOf(active)}
      tabIndex={0}
      data-locked={isLocked || undefined}
      data-dragging={useStore(dragged) ? true : undefined}
      onPointerDownCapture={focusCanvas}
      onKeyDown={onCanvasKey}
    >
      <ReactFlow
        nodes={nodes}
        nodeTypes={NODE_TYPES}
        onlyRenderVisibleElements={nodes.length >= MOST_DRAWN}
        nodesDraggable={false}
        nodesFocusable={false}
        disableKeyboardA11y
        elevateNodesOnSelect={false}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={MODIFIERS}
        panOnScroll
        zoomOnDoubleClick={false}
        minZoom={LEAST_ZOOM}
        maxZoom={1.6}
        connectionRadius={60}
        attributionPosition="top-right"
        onMove={(event) => event && viewport.touch()}
        onNodesChange={onNodesChange}
        onPaneClick={() => select([])}
        onNodeDoubleClick={(_, { data }) => data.opens && showScope(data.opens)}
        onNodeMouseEnter={(_, { id }) => hovered.set(id)}
        onNodeMouseLeave={() => hovered.set(undefined)}
        onNodeContextMenu={onNodeContextMenu}
        onPaneContextMenu={(event) => (
          event.preventDefault(),
          showAddMenu({ x: event.clientX, y: event.clientY })
        )}
        onConnectEnd={(event, { fromNode, fromHandle, toNode }) => {
          const { clientX: x, clientY: y } = 'touches' in event ? event.changedTouches[0] : event;
          const at = pointOnCanvas.get()({ x, y });
          // A connection may end anywhere on a node.
          const under =
            at &&
            diagram.nodes.findLast(
              (node) =>
                node.isConnectable &&
                at.x >= node.x &&
                at.x <= node.x + node.width &&
                at.y >= node.y &&
                at.y <= node.y + node.height &&
                node.shape !== 'container',
            );
          const other = under ?? toNode;
          if (!fromNode || !other || other.id === fromNode.id) return;
          const [from, to] = fromHandle?.type === 'source' ? [fromNode, other] : [other, fromNode];
          applyEdit((model, place) => language.connect!(model, place, from.id, to.id));
        }}
      >
        <Background gap={18} size={1.2} />
        <ViewportPortal>
          <Edges edges={diagram.edges} />
          <Slots slots={diagram.slots} />
        </ViewportPortal>
        {nodes.length >= MAP_FROM_NODES && (
          <MiniMap
            pannable
            zoomable
            style={{ width: 130, height: 110 }}
            nodeClassName={({ data }: FlowNode) => `${data.colour} holds-${data.shape}`}
          />
        )}
      </ReactFlow>
      {scope.length > 0 && <Breadcrumbs scope={scope} />}
      {isLocked ? (
        <LockedNotice />
      ) : (
        isEmpty &&
        language.Welcome && (
          <div className="welcome">
            <language.Welcome />
          </div>
        )
      )}
      <div className="canvas-tools">
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => (viewport.touch(), void flow.zoomOut())} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => (viewport.touch(), void flow.zoomIn())} />
        <IconButton icon={Maximize} label="Show everything" onClick={viewport.showAll} />
        <IconButton
          icon={Search}
          label="Find a step"
          keys="Ctrl+F"
          onClick={({ currentTarget }) => showFindMenu(currentTarget)}
        />
      </div>
    </div>
  );
}

export function Canvas(): ReactNode {
  return (
    <ReactFlowProvider>
      <Surface />
    </ReactFlowProvider>
  );
}
