import type { LucideIcon } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { createStore, useStore } from '../state/store.js';

export interface MenuItem {
  readonly title: string;
  readonly detail?: string | undefined;
  readonly group?: string | undefined;
  readonly icon?: LucideIcon;
  readonly colour?: string;
  readonly keys?: string;
  readonly run: () => void;
}

interface ShownMenu {
  readonly label: string;
  readonly x: number;
  readonly y: number;
  readonly items: readonly MenuItem[];
}

const SEARCH_FROM = 9;
const MOST_SHOWN = 200;
const shownMenu = createStore<ShownMenu | undefined>(undefined);

/** Opens below an element, or at a point of the window. A long one can be searched. */
export function showMenu(
  label: string,
  at: Element | { x: number; y: number },
  items: readonly MenuItem[],
): void {
  const box = at instanceof Element ? at.getBoundingClientRect() : { x: at.x, bottom: at.y };
  shownMenu.set({ label, x: box.x, y: box.bottom + 4, items });
}

/** Whether each word of the query is in one of the texts. */
function matches(query: string, ...texts: (string | undefined)[]): boolean {
  const all = texts.join(' ').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** The best first: those whose title begins with the query, then those whose title has it, then the rest that match. */
export function search<Item extends { readonly title: string }>(
  items: readonly Item[],
  query: string,
  detailOf: (item: Item) => string | undefined,
): Item[] {
  const wanted = query.trim().toLowerCase();
  const rank = ({ title }: Item): number =>
    [
      title.toLowerCase() === wanted,
      title.toLowerCase().startsWith(wanted),
      matches(wanted, title),
      true,
    ].indexOf(true);
  return items
    .filter((item) => matches(wanted, item.title, detailOf(item)))
    .sort((a, b) => rank(a) - rank(b));
}

export function IconTile({
  icon: Icon,
  colour = 'program',
}: {
  icon: LucideIcon;
  colour?: string;
}): ReactNode {
  return (
    <span className={`tile ${colour}`}>
      <Icon size={16} aria-hidden />
    </span>
  );
}

function Menu({ label, x, y, items }: ShownMenu): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [query, setQuery] = useState('');
  const [active, setActive] = useState(0);
  const shown = search(items, query, ({ detail }) => detail).slice(0, MOST_SHOWN);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.style.left = `${Math.max(8, Math.min(x, innerWidth - element.offsetWidth - 8))}px`;
    element.style.top = `${Math.max(8, Math.min(y, innerHeight - element.offsetHeight - 8))}px`;
  }, [x, y]);
  const close = (item?: MenuItem): void => {
    dialog.current!.close();
    shownMenu.set(undefined);
    item?.run();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    if (step === undefined && event.key !== 'Enter') return;
    event.preventDefault();
    if (step === undefined) return close(shown[active]);
    const next = (active + step) % shown.length;
    setActive(next);
    document.getElementById(`menu-item-${next}`)?.scrollIntoView({ block: 'nearest' });
  };
  const pointer = { 'aria-activedescendant': `menu-item-${active}` };
  return (
    <dialog
      ref={dialog}
      className="menu"
      aria-label={label}
      onCancel={() => close()}
      onClick={({ target }) => target === dialog.current && close()}
      onContextMenu={(event) => (event.preventDefault(), close())}
      onKeyDown={onKeyDown}
    >
      {items.length >= SEARCH_FROM && (
        <input
          type="search"
          aria-label="Search"
          placeholder={`${label}…`}
          onChange={({ target }) => (setQuery(target.value), setActive(0))}
          {...pointer}
        />
      )}
      <div role="menu" aria-label={label} tabIndex={0} {...pointer}>
        {shown.map((item, i) => [
          item.group && item.group !== shown[i - 1]?.group && <h3 key="heading">{item.group}</h3>,
          <div
            key="item"
            id={`menu-item-${i}`}
            role="menuitem"
            aria-label={item.title}
            className={i === active ? 'item active' : 'item'}
            onPointerMove={() => setActive(i)}
            onClick={() => close(item)}
          >
            {item.icon &&
              (item.colour ? <IconTile icon={item.icon} colour={item.colour} /> : <item.icon size={14} />)}
            <span className="words">
              <b>{item.title}</b>
              {item.detail && <small>{item.detail}</small>}
            </span>
            {item.keys && <kbd>{item.keys}</kbd>}
          </div>,
        ])}
        {shown.length === 0 && <p className="hint">Nothing was found.</p>}
      </div>
    </dialog>
  );
}

export function MenuLayer(): ReactNode {
  const menu = useStore(shownMenu);
  return menu && <Menu key={menu.label} {...menu} />;
}
