import { isWithin } from '../../effects/files/store/disk.js';
import type { WatchedInput } from './protocol.js';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const DEEPEST_PROPERTY = 2;
/** Longer text is no path, and the properties after these are not looked at. */
const LONGEST_PATH = 1000;
const MOST_PROPERTIES = 64;

/** A string literal that can stand in a comment. */
export function literalFor(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'").replaceAll('*/', '*\\/');
  return `'${escaped}'`;
}

/** Finds the expression over a call's inputs by which a tag could name a path. */
export class PathNames {
  /** The expression for each path that an input holds. */
  readonly #paths = new Map<string, string>();
  /** The expression for each string and number, which may be a part of a path. */
  readonly #parts = new Map<string, string>();
  readonly #resolve: (path: string) => string;

  constructor(
    inputs: readonly WatchedInput[],
    values: readonly unknown[],
    resolve: (path: string) => string,
  ) {
    this.#resolve = resolve;
    inputs.forEach(({ name }, index) => this.#add(name, values[index], 0));
  }

  itemFor(kind: string, path: string, shown: string): string | undefined {
    const whole = this.#paths.get(path);
    if (whole !== undefined) return `${kind} ${whole}`;
    const template = this.#templateFor(shown);
    const folder = [...this.#paths].find(([other]) => isWithin(path, other))?.[1];
    // Where only the folder comes from the call, the names in it are probably many.
    if (folder !== undefined && (template?.split('${').length ?? 0) <= 2) return `{dir} ${folder}`;
    return template && `${kind} ${template}`;
  }

  #add(expression: string, value: unknown, depth: number): void {
    if (typeof value === 'string' || typeof value === 'number') {
      if (value !== '' && !this.#parts.has(String(value))) this.#parts.set(String(value), expression);
      this.#addPath(expression, value);
    } else if (Array.isArray(value)) {
      for (const item of value) this.#addPath(expression, item);
    } else if (typeof value === 'object' && value && !ArrayBuffer.isView(value) && depth < DEEPEST_PROPERTY) {
      for (const [key, item] of Object.entries(value).slice(0, MOST_PROPERTIES)) {
        if (IDENTIFIER.test(key)) this.#add(`${expression}.${key}`, item, depth + 1);
      }
    }
  }

  #addPath(expression: string, value: unknown): void {
    if (typeof value !== 'string' || value === '' || value.length > LONGEST_PATH) return;
    try {
      const path = this.#resolve(value);
      if (!this.#paths.has(path)) this.#paths.set(path, expression);
    } catch {
      // The system would not take this text for a path.
    }
  }

  #templateFor(shown: string): string | undefined {
    const parts = [...this.#parts.keys()].filter((part) => shown.includes(part));
    if (parts.length === 0 || /[`$\\\p{Cc}]|\*\//u.test(shown)) return undefined;
    const patterns = parts
      .sort((a, b) => b.length - a.length)
      .map((part) => {
        const border = /^\d+$/.test(part) ? '\\d' : '[A-Za-z\\d]';
        return `(?<!${border})${part.replace(/\W/g, '\\$&')}(?!${border})`;
      });
    const text = shown.replace(new RegExp(patterns.join('|'), 'g'), (part) => `\${${this.#parts.get(part)}}`);
    return text === shown ? undefined : `\`${text}\``;
  }
}
