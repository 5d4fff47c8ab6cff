// Shows a file's text, in which values are picked by a click, by selecting them, or by the arrows and Enter.
import { type KeyboardEvent, type ReactNode, useMemo, useRef, useState } from 'react';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { numbersIn } from '../../model/gricol/picks.js';
import { Button } from '../controls/buttons.js';
import { CheckField } from '../controls/fields.js';

export interface TextMark extends TextSpan {
  readonly label?: string;
  /** A `${...}` of a skeleton, which is picked whole or not at all. */
  readonly isHole?: boolean;
}

interface TextLine {
  readonly number: number;
  readonly start: number;
  readonly text: string;
}

const PAGE_LINES = 200;
const LONGEST_LINE = 2000;
const WORD = /[^\s,;:=()[\]{}<>"']+/g;

export function overlaps(a: TextSpan, b: TextSpan): boolean {
  return a.start < b.end && b.start < a.end;
}

function linesOf(text: string): TextLine[] {
  let start = 0;
  return text
    .replace(/\r?\n$/, '')
    .split('\n')
    .map((line, i) => {
      const at = start;
      start += line.length + 1;
      return { number: i + 1, start: at, text: line.replace(/\r$/, '').slice(0, LONGEST_LINE) };
    });
}

function Line({
  line,
  marks,
  hasWords,
}: {
  line: TextLine;
  marks: readonly TextMark[];
  hasWords: boolean;
}): ReactNode {
  const { start, text, number } = line;
  const whole = { start, end: start + text.length };
  const words = hasWords
    ? Array.from(text.matchAll(WORD), ({ index, 0: word }) => ({ start: index, end: index + word.length }))
    : numbersIn(text);
  const own = marks.filter((mark) => overlaps(mark, whole));
  const free = words
    .map((word) => ({ start: start + word.start, end: start + word.end }))
    .filter((word) => !own.some((mark) => overlaps(mark, word)));
  let at = start;
  const plain = (end: number): string => text.slice(at - start, end - start);
  const pieces = [...own, ...free]
    .sort((a, b) => a.start - b.start)
    .flatMap((span: TextMark) => {
      const before = plain(span.start);
      const value = text.slice(span.start - start, (at = span.end) - start);
      const control = {
        role: 'button',
        'aria-pressed': span.label !== undefined,
        'aria-label': `${value} in line ${number}`,
      };
      return [
        before,
        <span
          key={span.start}
          className={span.isHole ? 'value hole' : 'value'}
          data-start={span.start}
          data-end={span.end}
          data-label={span.label}
          {...control}
        >
          {value}
        </span>,
      ];
    });
  return (
    <div data-line={number} data-start={start}>
      {[...pieces, plain(whole.end)]}
    </div>
  );
}

/** What the user has selected with the mouse, as far as the end of its first line. */
function selectedSpan(): TextSpan | undefined {
  const range = getSelection()?.isCollapsed === false ? getSelection()!.getRangeAt(0) : undefined;
  const first = range?.startContainer;
  const line = (first instanceof Element ? first : first?.parentElement)?.closest<HTMLElement>('[data-line]');
  if (!range || !line) return undefined;
  const before = new Range();
  before.setStart(line, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const column = before.toString().length;
  const chosen = line.textContent.slice(column, column + range.toString().length);
  const start = Number(line.dataset.start) + column + chosen.search(/\S/);
  return chosen.trim() ? { start, end: start + chosen.trim().length } : undefined;
}

/** A value can take the focus only while it has it, since a selection by the mouse cannot begin at one that can. */
function focusValue(value: HTMLElement | undefined): void {
  if (!value) return;
  value.tabIndex = -1;
  value.addEventListener('blur', () => value.removeAttribute('tabindex'), { once: true });
  value.focus();
}

export function PickText(props: {
  text: string;
  marks: readonly TextMark[];
  isFromEnd?: boolean;
  onPick: (span: TextMark) => void;
}): ReactNode {
  const { text, marks, isFromEnd, onPick } = props;
  const box = useRef<HTMLDivElement>(null);
  const [query, setQuery] = useState('');
  const [count, setCount] = useState(PAGE_LINES);
  const [hasWords, setWords] = useState(false);
  const lines = useMemo(() => linesOf(text), [text]);
  const found = useMemo(
    () => lines.filter((line) => line.text.toLowerCase().includes(query.toLowerCase())),
    [lines, query],
  );
  const shown = isFromEnd ? found.slice(-count) : found.slice(0, count);
  const pick = (target: EventTarget): void => {
    const { start, end } = (target as HTMLElement).matches('.value')
      ? (target as HTMLElement).dataset
      : ({} as DOMStringMap);
    const span =
      selectedSpan() ?? (start === undefined ? undefined : { start: Number(start), end: Number(end) });
    getSelection()?.removeAllRanges();
    if (span) onPick(marks.find((mark) => mark.isHole && overlaps(mark, span)) ?? span);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const values = [...box.current!.querySelectorAll<HTMLElement>('.value')];
    const at = values.indexOf(event.target as HTMLElement);
    const isElsewhere = (each: HTMLElement): boolean => each.parentElement !== values[at]?.parentElement;
    const moves: Partial<Record<string, HTMLElement>> = {
      ArrowRight: values[at + 1],
      ArrowLeft: values[at - 1],
      ArrowDown: values.slice(at + 1).find(isElsewhere),
      ArrowUp: values.slice(0, Math.max(0, at)).findLast(isElsewhere),
      Home: values[0],
      End: values.at(-1),
    };
    if (event.key === 'Enter' || event.key === ' ') pick(event.target);
    else if (event.key in moves) focusValue(moves[event.key]);
    else return;
    event.preventDefault();
  };
  const more = found.length > count && (
    <Button kind="quiet" onClick={() => setCount(count + PAGE_LINES)}>
      Show more of the {found.length.toLocaleString('en')} lines
    </Button>
  );
  return (
    <div className="stack picker">
      <div className="row">
        <input
          type="search"
          aria-label="Find lines"
          placeholder="Find lines"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        <CheckField label="Words too" value={hasWords} onCommit={setWords} />
      </div>
      <div className={isFromEnd ? 'pick-text from-end' : 'pick-text'}>
        <div>
          {isFromEnd && more}
          <div
            ref={box}
            role="group"
            aria-label="The text. Move with the arrows, and pick with Enter."
            tabIndex={0}
            onMouseUp={({ target }) => pick(target)}
            onKeyDown={onKeyDown}
          >
            {shown.map((line) => (
              <Line key={line.number} line={line} marks={marks} hasWords={hasWords} />
            ))}
          </div>
          {!isFromEnd && more}
        </div>
      </div>
    </div>
  );
}
