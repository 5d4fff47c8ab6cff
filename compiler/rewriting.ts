// Outlining gives the compiler another text than the user's. This leads from one to the other.
import MagicString from 'magic-string';
import type { SourceRange } from './annotations/types.js';
import type { ts } from './typescript.js';

/** Text that takes the place of a range, which is mostly empty. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** A splice, with the range that its text has afterwards. */
interface PlacedSplice extends Splice {
  readonly from: number;
  readonly to: number;
}

const rewritings = new WeakMap<ts.SourceFile, Rewriting>();

export class Rewriting {
  readonly original: ts.SourceFile;
  readonly text: string;
  /** In order. No two touch. */
  readonly #splices: PlacedSplice[] = [];
  readonly #offsets = new Map<Splice, number>();

  /** Insertions at one position keep their order. */
  constructor(original: ts.SourceFile, splices: readonly Splice[]) {
    let [text, copied] = ['', 0];
    for (const splice of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      text += original.text.slice(copied, splice.start);
      this.#offsets.set(splice, text.length);
      const joined = this.#splices.at(-1)?.end === splice.start ? this.#splices.pop() : undefined;
      const { start, from } = joined ?? { start: splice.start, from: text.length };
      text += splice.text;
      this.#splices.push({
        start,
        end: splice.end,
        text: (joined?.text ?? '') + splice.text,
        from,
        to: text.length,
      });
      copied = splice.end;
    }
    this.original = original;
    this.text = text + original.text.slice(copied);
  }

  static of(file: ts.SourceFile): Rewriting | undefined {
    return rewritings.get(file);
  }

  /** `file` has been parsed from the new text. */
  describes(file: ts.SourceFile): void {
    rewritings.set(file, this);
  }

  /** Where the text of a splice has gone. */
  offsetOf(splice: Splice): number {
    return this.#offsets.get(splice)!;
  }

  /** Where a character of the user's has gone. */
  forward(position: number): number {
    const before = this.#splices.findLast(({ end }) => end <= position);
    return before ? before.to + position - before.end : position;
  }

  /** The user's position. All of a splice's text leads to the place at which it was made. */
  back(position: number): number {
    const before = this.#splices.findLast(({ from }) => from <= position);
    if (before === undefined) return position;
    return position < before.to ? before.start : before.end + position - before.to;
  }

  /** A range of the new text in parts. Those that the user wrote have their old `start`. */
  partsOf(from: number, to: number): { text: string; start?: number }[] {
    const parts: { text: string; start?: number }[] = [];
    const advance = (end: number, isOwn: boolean): void => {
      if (end <= from) return;
      parts.push({ text: this.text.slice(from, end), ...(isOwn && { start: this.back(from) }) });
      from = end;
    };
    for (const splice of this.#splices) {
      advance(Math.min(splice.from, to), true);
      advance(Math.min(splice.to, to), false);
    }
    advance(to, true);
    return parts;
  }

  /** The user's text with both rounds of edits. `edits` are to the new text, in order, and remove none of the user's. */
  edited(edits: readonly Splice[]): MagicString {
    const result = new MagicString(this.original.text);
    let next = 0;
    const insertBefore = (limit: number): void => {
      for (; next < edits.length && edits[next].start < limit; next++)
        result.appendLeft(this.back(edits[next].start), edits[next].text);
    };
    for (const { start, end, from, to } of this.#splices) {
      insertBefore(from);
      let [text, copied] = ['', from];
      for (; next < edits.length && edits[next].start <= to; next++) {
        text += this.text.slice(copied, edits[next].start) + edits[next].text;
        copied = Math.max(copied, edits[next].end);
      }
      text += this.text.slice(copied, to);
      if (start === end) result.appendLeft(start, text);
      else result.update(start, end, text);
    }
    insertBefore(Infinity);
    return result;
  }
}

/** The place as the user knows it. */
export function writtenPlace(place: SourceRange): SourceRange {
  const rewriting = Rewriting.of(place.file);
  if (rewriting === undefined) return place;
  return { file: rewriting.original, start: rewriting.back(place.start), end: rewriting.back(place.end) };
}

export function writtenFile(file: ts.SourceFile): ts.SourceFile {
  return Rewriting.of(file)?.original ?? file;
}
