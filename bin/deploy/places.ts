export type ConfigPath = readonly (string | number)[];

export interface Places {
  /** Of the deepest key or item of the path that the text has. */
  readonly offsetOf: (path: ConfigPath) => number;
  /** Of the first key that its object has twice, of which `JSON.parse` keeps the last in silence. */
  readonly repeated: number | undefined;
}

/** No key of the configuration lies deeper. */
const DEEPEST = 8;
const TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|[[\]{}]|[^\s,[\]{}]+/g;

/** Where things stand in a text that is valid JSON. */
export function placesIn(text: string): Places {
  const offsets = new Map<string, number>();
  const path: (string | number)[] = [];
  let repeated: number | undefined;
  for (const { 0: token, 1: quoted, 2: colon, index } of text.matchAll(TOKEN)) {
    const step = path.at(-1);
    if (token === ']' || token === '}') {
      path.pop();
    } else if ((colon || typeof step === 'number') && path.length <= DEEPEST) {
      path[path.length - 1] = typeof step === 'number' ? step + 1 : (JSON.parse(quoted) as string);
      if (offsets.has(JSON.stringify(path))) repeated ??= index;
      offsets.set(JSON.stringify(path), index);
    }
    if (token === '[' || token === '{') path.push(token === '[' ? -1 : '');
  }
  const offsetOf = (wanted: ConfigPath): number =>
    wanted.length === 0 ? 0 : (offsets.get(JSON.stringify(wanted)) ?? offsetOf(wanted.slice(0, -1)));
  return { offsetOf, repeated };
}
