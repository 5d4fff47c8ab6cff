import type { TextSpan } from './types.js';

/** Generated TypeScript. A line may name the part of the workflow that it comes from, for `check` to point at. */
export class GeneratedSource {
  private readonly lines: { readonly text: string; readonly origin: TextSpan | undefined }[] = [];
  private depth = 0;

  line(text = '', origin?: TextSpan): void {
    for (const each of text.split('\n'))
      this.lines.push({ text: each && '  '.repeat(this.depth) + each, origin });
  }

  block(head: string, body: () => void, origin?: TextSpan, tail = '}'): void {
    this.line(head, origin);
    this.depth++;
    body();
    this.depth--;
    if (tail) this.line(tail);
  }

  /** Lines count from 0. */
  originOf(line: number): TextSpan | undefined {
    return this.lines[line]?.origin;
  }

  toString(): string {
    return this.lines.map(({ text }) => `${text}\n`).join('');
  }
}

/** The only way for a user's text to enter code. TypeScript would count the two separators as ends of lines. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}
