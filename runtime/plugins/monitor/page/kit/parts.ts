// The small parts that pages are made of.
import { html, type Child } from './dom.js';

/** `bar` follows the title. */
export function card(id: string, title: string, bar: Child, ...content: Child[]): HTMLElement {
  return html(
    'section',
    { id, class: 'card', 'aria-label': title },
    html('div', { class: 'bar' }, html('h2', {}, title), bar),
    content,
  );
}

export function caption(...text: Child[]): HTMLElement {
  return html('span', { class: 'caption' }, text);
}

export function group(label: string, ...buttons: Child[]): HTMLElement {
  return html('div', { class: 'group', role: 'group', 'aria-label': label }, buttons);
}

export function legend(entries: readonly (readonly [colour: string, label: string])[]): HTMLElement {
  const items = entries.map(([colour, label]) => html('li', {}, html('i', { class: colour }), label));
  return html('ul', { class: 'legend' }, items);
}

/** A name without a value is left out. */
export function facts(rows: readonly (readonly [name: string, value: Child])[]): HTMLElement {
  const items = rows.map(([name, value]) => !!value && [html('dt', {}, name), html('dd', {}, value)]);
  return html('dl', { class: 'facts' }, items);
}

export function sourceLines(lines: readonly (readonly [number, string])[], marked: number): Child {
  const rows = lines.map(([line, text]) =>
    html(
      'div',
      { class: line === marked ? 'here' : undefined },
      html('span', {}, String(line)),
      html('code', {}, text),
    ),
  );
  return rows.length > 0 && html('div', { class: 'source' }, rows);
}

/** A long one is scrolled to its end. */
export function log(text: string): HTMLElement {
  return html('div', { class: 'log', tabindex: 0 }, html('pre', {}, text));
}

export function classesOf(flags: Record<string, boolean>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(' ');
}
