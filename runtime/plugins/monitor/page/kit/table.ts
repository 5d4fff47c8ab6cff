// A table of any length. Only the rows in sight are elements.
import { button, html, type Child } from './dom.js';

/** As in the style sheet. The head is one row high. */
export const ROW_HEIGHT = 26;
const SPARE_ROWS = 6;

export interface TableColumn<Row> {
  readonly name: string;
  /** A track of a CSS grid. */
  readonly width: string;
  readonly isNumeric?: boolean;
  cell(row: Row): Child;
  /** Rows without a key come last in either order. */
  key(row: Row): number | string | undefined;
}

export interface TableOrder {
  readonly column: number;
  readonly isDescending: boolean;
}

export interface TableView<Row> {
  readonly id: string;
  readonly label: string;
  readonly columns: readonly TableColumn<Row>[];
  readonly rows: readonly Row[];
  readonly order: TableOrder;
  readonly selected: Row | undefined;
  readonly whenEmpty: string;
  actionOf(row: Row): string;
}

const collator = new Intl.Collator('en', { numeric: true });

export function sortRows<Row>(
  rows: readonly Row[],
  columns: readonly TableColumn<Row>[],
  { column, isDescending }: TableOrder,
): Row[] {
  const sign = isDescending ? -1 : 1;
  const keyed = rows.map((row) => ({ row, key: columns[column].key(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return sign * (typeof a === 'string' ? collator.compare(a, b as string) : a - (b as number));
  });
  return keyed.map(({ row }) => row);
}

/** Its heads have the action `sort N`. It must be drawn again when it has been scrolled. */
export function table<Row>(view: TableView<Row>): HTMLElement {
  const { id, label, columns, rows, order, selected } = view;
  const { scrollTop = 0, clientHeight = 400 } = document.getElementById(id) ?? {};
  const count = Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, rows.length - count));
  const shown = rows.slice(first, first + count);
  const kindOf = ({ isNumeric }: TableColumn<Row>): string | undefined => (isNumeric ? 'number' : undefined);
  const direction = order.isDescending ? 'descending' : 'ascending';
  const heads = columns.map((column, index) =>
    html(
      'div',
      {
        role: 'columnheader',
        class: kindOf(column),
        'aria-sort': index === order.column ? direction : undefined,
      },
      button(`sort ${index}`, {}, column.name),
    ),
  );
  const body = shown.map((row, index) =>
    html(
      'div',
      {
        id: `${id}-${first + index}`,
        role: 'row',
        'aria-rowindex': first + index + 2,
        'aria-selected': row === selected,
        'data-action': view.actionOf(row),
      },
      columns.map((column) => html('div', { role: 'gridcell', class: kindOf(column) }, column.cell(row))),
    ),
  );
  const active = selected === undefined ? -1 : shown.indexOf(selected);
  return html(
    'div',
    {
      id,
      class: 'table',
      role: 'grid',
      tabindex: 0,
      'aria-label': label,
      'aria-rowcount': rows.length + 1,
      'aria-activedescendant': active < 0 ? undefined : `${id}-${first + active}`,
      style: `--columns: ${columns.map(({ width }) => width).join(' ')}`,
    },
    html('div', { role: 'row', class: 'head', 'aria-rowindex': 1 }, heads),
    html(
      'div',
      {
        role: 'rowgroup',
        style: `height: ${rows.length * ROW_HEIGHT}px; padding-top: ${first * ROW_HEIGHT}px`,
      },
      body,
    ),
    rows.length === 0 && html('p', { class: 'empty' }, view.whenEmpty),
  );
}

/** The index of the row that a key leads to, if it is one that moves. `from` is -1 if no row is selected. */
export function rowAfterKey(element: Element, key: string, from: number, count: number): number | undefined {
  const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 1;
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -count, End: count }[key];
  return step === undefined || count === 0 ? undefined : Math.max(0, Math.min(count - 1, from + step));
}

export function revealRow(element: Element, index: number): void {
  const top = index * ROW_HEIGHT;
  element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + 2 * ROW_HEIGHT - element.clientHeight));
}
