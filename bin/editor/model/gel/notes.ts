// A note is the comment that stands directly above a step or a definition that begins its line.
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import type { TextChange } from '../changes.js';
import type { GelDocument } from './document.js';
import { changed, indentAt, startOfComments, startOfLine, startsLine } from './splice.js';

/** One span for each of its lines. */
export function spansOfNote(text: string, at: number): TextSpan[] {
  if (!startsLine(text, at)) return [];
  const from = startOfComments(text, at);
  return Array.from(text.slice(from, at).matchAll(/#.*/g), ({ 0: comment, index }) => ({
    start: from + index,
    end: from + index + comment.length,
  }));
}

export function noteAt({ text }: GelDocument, { start }: TextSpan): string {
  return spansOfNote(text, start)
    .map((span) => text.slice(span.start, span.end).replace(/^# ?/, ''))
    .join('\n');
}

/** Puts comments directly above what starts at an offset, which gets a new line if it shares one. */
export function annotating(text: string, at: number, comments: readonly string[]): TextChange {
  const line = startOfLine(text, at);
  const isBreaking = comments.length > 0 && !startsLine(text, at);
  const indent = indentAt(text, at) + (isBreaking ? '  ' : '');
  const lines = comments.map((comment) => `${indent}${comment}\n`).join('');
  if (!isBreaking) return { from: line, to: line, insert: lines };
  return { from: line + text.slice(line, at).trimEnd().length, to: at, insert: `\n${lines}${indent}` };
}

export function setNote(document: GelDocument, { start }: TextSpan, note: string): GelDocument {
  const { text } = document;
  const lines = note.trim() === '' ? [] : note.trim().split(/\r\n?|[\n\u2028\u2029]/);
  const change = annotating(
    text,
    start,
    lines.map((line) => `# ${line}`.trimEnd()),
  );
  return changed(document, [
    startsLine(text, start) ? { ...change, from: startOfComments(text, start) } : change,
  ]);
}
