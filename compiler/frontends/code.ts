import type { TextSpan } from './types.js';

const LINE_WIDTH = 100;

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

/** A value as source text, on one line where it fits. */
export function pretty(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return literal(value);
  const isList = Array.isArray(value);
  const keyOf = (key: string): string =>
    isList
      ? ''
      : key === '__proto__'
        ? `[${literal(key)}]: `
        : /^[a-z_]\w*$/i.test(key)
          ? `${key}: `
          : `${literal(key)}: `;
  const parts = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(([key, part]) => keyOf(key) + pretty(part, `${indent}  `));
  const flat = isList ? `[${parts.join(', ')}]` : parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
  if (indent.length + flat.length <= LINE_WIDTH && !flat.includes('\n')) return flat;
  return `${isList ? '[' : '{'}\n${parts.map((part) => `${indent}  ${part},\n`).join('')}${indent}${isList ? ']' : '}'}`;
}
