// The frame round the language's form for the selection.
import { CopyPlus, FileText, Layers, Spline, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { duplicateSelection, focusCanvas, removeSelection } from '../canvas/commands.js';
import { IconButton } from '../controls/buttons.js';
import { IconTile } from '../controls/menu.js';
import { Callout } from '../controls/messages.js';
import type { EditorFeature } from '../feature.js';
import { opened } from '../state/document.js';
import { drawing, language, selection } from '../state/drawing.js';
import { nodeProblems } from '../state/problems.js';
import { useStore } from '../state/store.js';
import { Boundary } from './boundary.js';
import { keepFocusIn } from './focus.js';

export function Inspector({ features }: { features: readonly EditorFeature[] }): ReactNode {
  const { model, scope, diagram, isLocked } = useStore(drawing);
  const all = [...diagram.nodes, ...diagram.edges];
  const selected = useStore(selection).filter((id) => all.some((each) => each.id === id));
  const node = selected.length === 1 ? diagram.nodes.find(({ id }) => id === selected[0]) : undefined;
  const problems = useStore(nodeProblems).get(node?.id ?? '') ?? [];
  const [icon, title] = node
    ? [node.icon ?? FileText, node.title]
    : selected.length === 0
      ? [FileText, scope.at(-1) ?? opened.get().name]
      : selected.length === 1
        ? [Spline, 'Connection']
        : [Layers, `${selected.length} selected`];
  return (
    <aside
      id="inspector"
      ref={keepFocusIn}
      aria-label="Inspector"
      onKeyDown={(event) => event.key === 'Escape' && !event.defaultPrevented && focusCanvas()}
    >
      <header>
        <IconTile icon={icon} colour={node?.colour} />
        <h2>{title}</h2>
        {(node || selected.length > 1) && (
          <IconButton icon={CopyPlus} label="Duplicate" keys="Ctrl+D" onClick={duplicateSelection} />
        )}
        {selected.length > 0 && (
          <IconButton icon={Trash2} label="Delete" keys="Del" onClick={removeSelection} />
        )}
      </header>
      <fieldset className="scroll" disabled={isLocked} key={JSON.stringify([scope, selected])}>
        {problems.map((problem, i) => (
          <Callout key={i} {...problem} />
        ))}
        <Boundary version={model}>
          <language.Inspector model={model} place={{ scope, selection: selected }} />
          {features.map(
            ({ InspectorSection }, i) => InspectorSection && <InspectorSection key={i} node={node} />,
          )}
        </Boundary>
      </fieldset>
    </aside>
  );
}
