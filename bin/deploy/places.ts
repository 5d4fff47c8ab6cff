export type ConfigPath = readonly (string | number)[];

/** A key with its value, or an item of a list. */
export interface MemberSpan {
  readonly start: number;
  valueStart: number;
  end: number;
}

export interface Places {
  /** Of the deepest key or item of the path that the text has. */
  readonly offsetOf: (path: ConfigPath) => number;
  readonly spanOf: (path: ConfigPath) => MemberSpan | undefined;
  readonly membersOf: (path: ConfigPath) => readonly MemberSpan[];
  /** Of the first key that its object has twice, of which `JSON.parse` keeps the last in silence. */
  readonly repeated: number | undefined;
}

/** No key of the configuration lies deeper. */
const DEEPEST = 8;
const TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|[[\]{}]|[^\s,[\]{}]+/g;

/** Where things stand in a text that is valid JSON. */
export function placesIn(text: string): Places {
  const spans = new Map<string, MemberSpan>([['[]', { start: 0, valueStart: 0, end: 0 }]]);
  const members = new Map<string, MemberSpan[]>();
  const spanOf = (wanted: ConfigPath): MemberSpan | undefined =>
    wanted.length > DEEPEST ? undefined : spans.get(JSON.stringify(wanted));
  const path: (string | number)[] = [];
  let repeated: number | undefined;
  for (const { 0: token, 1: quoted, 2: colon, index } of text.matchAll(TOKEN)) {
    const step = path.at(-1);
    const isClosing = token === ']' || token === '}';
    if (isClosing) {
      path.pop();
    } else if ((colon || typeof step === 'number') && path.length <= DEEPEST) {
      path[path.length - 1] = typeof step === 'number' ? step + 1 : (JSON.parse(quoted) as string);
      if (spanOf(path)) repeated ??= index;
      const [span, parent] = [
        { start: index, valueStart: index, end: index },
        JSON.stringify(path.slice(0, -1)),
      ];
      spans.set(JSON.stringify(path), span);
      if (!members.get(parent)?.push(span)) members.set(parent, [span]);
    }
    const current = colon ? undefined : spanOf(path);
    if (current) Object.assign(current, { end: index + token.length }, !isClosing && { valueStart: index });
    if (token === '[' || token === '{') path.push(token === '[' ? -1 : '');
  }
  const offsetOf = (wanted: ConfigPath): number => spanOf(wanted)?.start ?? offsetOf(wanted.slice(0, -1));
  return { offsetOf, spanOf, membersOf: (wanted) => members.get(JSON.stringify(wanted)) ?? [], repeated };
}
