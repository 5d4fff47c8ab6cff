// Changes to a GEL text that leave its comments and its spacing alone.
import { diffArrays } from 'diff';
import { tokenize } from '../../../../compiler/frontends/gel/tokens.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { applyChanges, type TextChange } from '../changes.js';
import { GelDocument } from './document.js';

export const replacing = ({ start, end }: TextSpan, insert: string): TextChange => ({
  from: start,
  to: end,
  insert,
});
export const inserting = (at: number, insert: string): TextChange => ({ from: at, to: at, insert });

/** Changes at one place are made in the order in which they are given. */
export function changed({ text }: GelDocument, changes: readonly TextChange[]): GelDocument {
  // In `then(a)`, a word in place of the parenthesis needs a space.
  const space = (left = '', right = ''): string => (/\w\w/.test(left + right) ? ' ' : '');
  const spaced = changes.map(({ from, to, insert }) => ({
    from,
    to,
    insert: space(text[from - 1], insert[0] ?? text[to]) + insert + space(insert.at(-1), text[to]),
  }));
  return new GelDocument(
    applyChanges(
      text,
      spaced.sort((a, b) => a.from - b.from || a.to - b.to),
    ),
  );
}

export function startOfLine(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

export function endOfLine(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

export function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(startOfLine(text, at), at))![0];
}

export function startsLine(text: string, at: number): boolean {
  return startOfLine(text, at) + indentAt(text, at).length === at;
}

/** Where the comments directly above a line begin. Those at the top of the file are about the whole file. */
export function startOfComments(text: string, at: number): number {
  const line = startOfLine(text, at);
  let start = line;
  while (start > 0 && /^\s*#/.test(text.slice(startOfLine(text, start - 1), start)))
    start = startOfLine(text, start - 1);
  return start === 0 ? line : start;
}

/** The changes that remove these parts, which are in order, with their blanks and with any line that they leave empty. */
export function erasing(text: string, spans: readonly TextSpan[]): TextChange[] {
  const joined: TextSpan[] = [];
  for (const span of spans) {
    const isAdjacent = joined.length > 0 && /^[ \t]*$/.test(text.slice(joined.at(-1)!.end, span.start));
    joined.push({ start: isAdjacent ? joined.pop()!.start : span.start, end: span.end });
  }
  return joined.map(({ start, end }) => {
    const [first, last] = [startOfLine(text, start), endOfLine(text, end)];
    const [before, after] = [text.slice(first, start), text.slice(end, last)];
    const [from, to] = [first + before.trimEnd().length, last - after.trimStart().length];
    if (from === first && to === last)
      return { from: first, to: Math.min(last + 1, text.length), insert: '' };
    if (from === first) return { from: start, to, insert: '' };
    const isTight = to === last || /[;)]/.test(text[to]) || text[from - 1] === '(';
    return { from, to, insert: isTight ? '' : ' ' };
  });
}

/** A text as its words, and the gaps before, between and after them. A cell such as `$row.name` is one word. */
function wordsOf(text: string): { words: string[]; gaps: string[] } {
  const spans: TextSpan[] = [];
  for (const { start, end } of tokenize(text).slice(0, -1)) {
    const from = spans.at(-2)?.start;
    const isCell = from !== undefined && /^\$\w+\.[A-Za-z_]\w*$/.test(text.slice(from, end));
    if (isCell) spans.length -= 2;
    spans.push({ start: isCell ? from : start, end });
  }
  return {
    words: spans.map(({ start, end }) => text.slice(start, end)),
    gaps: [...spans.map(({ start }, i) => text.slice(spans[i - 1]?.end ?? 0, start)), ''],
  };
}

/** The gaps round the words that replace others. `old` are those round the others, whose comments must stay. */
function mergeGaps(old: readonly string[], fresh: readonly string[]): string[] {
  const isBreak = (gap: string): boolean => gap.includes('\n');
  const gaps = [...fresh];
  const kept = new Set<number>();
  const keep = (from: number, to: number): void => {
    if (old[from] === '' || kept.has(from)) return;
    gaps[to] = old[from];
    kept.add(from);
  };
  if (old.length > 1 && gaps.length > 1) {
    keep(0, 0);
    keep(old.length - 1, gaps.length - 1);
  } else if (!gaps.some(isBreak) && isBreak(old.at(-1)!)) keep(old.length - 1, gaps.length - 1);
  const comments = old.filter((gap, i) => gap.includes('#') && !kept.has(i));
  if (comments.length === 0) return gaps;
  const at = gaps.some(isBreak) ? gaps.findIndex(isBreak) : gaps.length - 1;
  const rest = isBreak(gaps[at]) ? gaps[at].replace(/^[ \t]*\n/, '') : /[ \t]*$/.exec(comments.at(-1)!)![0];
  return gaps.with(at, comments.map((gap) => gap.replace(/[ \t]*$/, '')).join('') + rest);
}

/** The change that makes a part say `source`. Words that stay keep their spacing, and all comments stay. */
export function rewriting(text: string, span: TextSpan, source: string): TextChange {
  const [old, fresh] = [wordsOf(text.slice(span.start, span.end)), wordsOf(source)];
  // A string may be spelled with other escapes.
  const plain = (word: string): string => (word.startsWith('"') ? JSON.stringify(JSON.parse(word)) : word);
  let [result, at, freshAt, removed, added] = ['', 0, 0, 0, 0];
  const flush = (): void => {
    const around = old.gaps.slice(at, at + removed + 1);
    const gaps =
      removed + added === 0 ? around : mergeGaps(around, fresh.gaps.slice(freshAt, freshAt + added + 1));
    result += gaps.map((gap, i) => (i > 0 ? fresh.words[freshAt + i - 1] : '') + gap).join('');
    [at, freshAt, removed, added] = [at + removed, freshAt + added, 0, 0];
  };
  for (const part of diffArrays(old.words.map(plain), fresh.words.map(plain))) {
    if (part.added) added += part.count;
    else if (part.removed) removed += part.count;
    else
      for (let i = 0; i < part.count; i++) {
        flush();
        result += old.words[at++];
        freshAt++;
      }
  }
  flush();
  return replacing(span, result);
}
