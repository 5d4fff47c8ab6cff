import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react';
import { addItem, focusCanvas, paletteItems } from '../canvas/commands.js';
import { beginDrag, dragged, dragPoint } from '../canvas/dragging.js';
import { IconTile, search } from '../controls/menu.js';
import type { EditorFeature } from '../feature.js';
import type { PaletteItem } from '../language.js';
import { drawing, language } from '../state/drawing.js';
import { useStore } from '../state/store.js';

/** The search finds the rest. */
const MOST_IN_GROUP = 40;

/** The list is one stop of the Tab key, and the arrows move in it. */
function onArrow(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, .item')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}

function Entry({ item, isFirst }: { item: PaletteItem; isFirst: boolean }): ReactNode {
  return (
    <button
      type="button"
      className="item"
      aria-label={item.title}
      title={item.description}
      tabIndex={isFirst ? 0 : -1}
      onPointerDown={(event) =>
        beginDrag(event, () => ({ ...item, drop: (slot) => (focusCanvas(), addItem(item, slot)) }))
      }
      onClick={() => (focusCanvas(), addItem(item))}
    >
      <IconTile icon={item.icon} colour={item.colour} />
      <span className="words">
        <b>{item.title}</b>
        <small>{item.description}</small>
      </span>
    </button>
  );
}

export function Palette({ features }: { features: readonly EditorFeature[] }): ReactNode {
  const { model, scope, isLocked } = useStore(drawing);
  const items = language.usePalette(model, scope);
  const [query, setQuery] = useState('');
  useEffect(() => paletteItems.set(items), [items]);
  const found = search(items, query, ({ description }) => description);
  return (
    <aside id="palette" aria-label="Palette" onKeyDown={onArrow}>
      <input
        type="search"
        aria-label="Search the palette"
        placeholder="Search"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        onKeyDown={({ key }) => key === 'Enter' && query && found[0] && addItem(found[0])}
      />
      <fieldset className="scroll" disabled={isLocked}>
        {[...new Set(found.map(({ group }) => group))].map((name) => {
          const members = found.filter(({ group }) => group === name);
          return (
            <section key={name} aria-label={name}>
              <h3>{name}</h3>
              {members.slice(0, MOST_IN_GROUP).map((item) => (
                <Entry key={item.id} item={item} isFirst={item === found[0]} />
              ))}
              {members.length > MOST_IN_GROUP && (
                <p className="hint">Search to find {members.length - MOST_IN_GROUP} more.</p>
              )}
            </section>
          );
        })}
        {found.length === 0 && <p className="hint">Nothing was found.</p>}
      </fieldset>
      <footer>{features.map(({ PaletteFooter }, i) => PaletteFooter && <PaletteFooter key={i} />)}</footer>
    </aside>
  );
}

/** What follows the pointer during a drag. */
export function DragImage(): ReactNode {
  const [thing, { x, y }] = [useStore(dragged), useStore(dragPoint)];
  return (
    thing && (
      <div className="drag-image item" style={{ translate: `${x + 12}px ${y + 10}px` }}>
        {thing.icon && <IconTile icon={thing.icon} colour={thing.colour} />}
        <b>{thing.title}</b>
      </div>
    )
  );
}
