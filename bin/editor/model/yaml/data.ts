// What a YAML file holds, as plain data in which each value keeps its spelling.

/** A number or a truth value that is not spelled as JavaScript would spell it: `3.10`, `007` or `TRUE`. */
export class Spelling {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

export type YamlScalar = string | number | boolean | null | Spelling;
/** A key whose value is undefined is not there. */
export type YamlMap = { [key: string]: YamlValue | undefined };
export type YamlCollection = YamlValue[] | YamlMap;
export type YamlValue = YamlScalar | YamlCollection;
export type YamlPath = readonly (string | number)[];

const NUMBER = /^(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|0x[\da-fA-F]+|0o[0-7]+)$/;
const TRUTH = /^(?:true|True|TRUE|false|False|FALSE)$/;

export function isMapping(value: unknown): value is YamlMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Spelling);
}

export function isCollection(value: unknown): value is YamlCollection {
  return Array.isArray(value) || isMapping(value);
}

/** Empty for what is not a mapping. */
export function entriesOf(value: YamlValue | undefined): [string, YamlValue][] {
  if (!isMapping(value)) return [];
  return Object.entries(value).filter((entry): entry is [string, YamlValue] => entry[1] !== undefined);
}

export function keysOf(value: YamlValue | undefined): string[] {
  return entriesOf(value).map(([key]) => key);
}

/** One item stands for a list of one. */
export function itemsOf(value: YamlValue | undefined): YamlValue[] {
  return value == null ? [] : Array.isArray(value) ? value : [value];
}

/** Empty for what is not a scalar. */
export function scalarText(value: YamlValue | undefined): string {
  return value == null || isCollection(value) ? '' : String(value);
}

/** What a user has typed, as a number or a truth value if it spells one. */
export function typedScalar(text: string): Exclude<YamlScalar, null> {
  if (text === 'true' || text === 'false') return text === 'true';
  if (!NUMBER.test(text) && !TRUTH.test(text)) return text;
  return String(Number(text)) === text ? Number(text) : new Spelling(text);
}

/** The order of keys does not count. */
export function isSame(a: YamlValue | undefined, b: YamlValue | undefined): boolean {
  if (a === b) return true;
  if (a instanceof Spelling) return b instanceof Spelling && a.text === b.text;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((x, i) => isSame(x, b[i]));
  if (!isMapping(a) || !isMapping(b)) return false;
  const entries = entriesOf(a);
  return entries.length === keysOf(b).length && entries.every(([key, x]) => isSame(x, getIn(b, [key])));
}

/** It shares nothing with the original, so it is written out in full where that was an alias. */
export function copyOf<T extends YamlValue | undefined>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOf) as T;
  return isMapping(value)
    ? (Object.fromEntries(entriesOf(value).map(([k, x]) => [k, copyOf(x)])) as T)
    : value;
}

export function getIn(root: YamlValue | undefined, path: YamlPath): YamlValue | undefined {
  return path.reduce<YamlValue | undefined>(
    (value, step) =>
      isCollection(value) && Object.hasOwn(value, step) ? (value as YamlMap)[step] : undefined,
    root,
  );
}

/** Makes the collections on the way that are missing. Undefined removes the key or the item. */
export function setIn(root: YamlCollection, path: YamlPath, value: YamlValue | undefined): void {
  const [step, ...rest] = path;
  if (step === '__proto__') throw new RangeError('__proto__ cannot be a key.');
  const holder = root as YamlMap;
  if (rest.length > 0) {
    const inner = getIn(root, [step]);
    const wantsList = typeof rest[0] === 'number';
    if (wantsList ? Array.isArray(inner) : isMapping(inner)) setIn(inner as YamlMap, rest, value);
    else if (value !== undefined) setIn((holder[step] = wantsList ? [] : {}), rest, value);
  } else if (value !== undefined) holder[step] = value;
  else if (Array.isArray(root)) root.splice(Number(step), 1);
  else delete holder[step];
}

/** Gives a mapping these entries in this order. It stays the same object, and so keeps its comments and aliases. */
export function setEntries(map: YamlMap, entries: readonly (readonly [string, YamlValue])[]): void {
  for (const key of Object.keys(map)) delete map[key];
  for (const [key, value] of entries) setIn(map, [key], value);
}

/** The entry keeps its place. */
export function renameKey(map: YamlMap, from: string, to: string): void {
  setEntries(
    map,
    entriesOf(map).map(([key, value]) => [key === from ? to : key, value]),
  );
}
