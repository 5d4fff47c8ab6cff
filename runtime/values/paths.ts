// Names the place of a value among a call's inputs, as in `config.plugins[0].run`. Only messages use it.
import { CannotTravel, captureState } from './codec/index.js';
import { isObject, Kind, type State } from './codec/state.js';
import type { Realm } from './realm.js';

/** A message is not worth a longer search. */
const MOST_VISITED = 20_000;
const LONGEST_PATH = 120;

type Entry = readonly [step: string, value: unknown];

function stepTo(key: unknown): string {
  if (typeof key !== 'string') return `[${isObject(key) ? '...' : String(key)}]`;
  if (/^\d+$/.test(key)) return `[${key}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

function entriesOf({ kind, keys, values, items, privates }: State): Entry[] {
  const stepToItem = (index: number): string => {
    if (kind === Kind.array) return `[${index}]`;
    return kind === Kind.map && index % 2 === 1
      ? `.get(${stepTo(items[index - 1])
          .replace(/^\.(.*)/s, '["$1"]')
          .slice(1, -1)})`
      : '';
  };
  return [
    ...keys.slice(0, MOST_VISITED).map((key, index): Entry => [stepTo(key), values[index]]),
    ...items.slice(0, MOST_VISITED).map((item, index): Entry => [stepToItem(index), item]),
    ...privates.map((value): Entry => ['', value]),
  ].filter(Boolean);
}

function shortened(path: string): string {
  return path.length > LONGEST_PATH
    ? `${path.slice(0, LONGEST_PATH / 2)}...${path.slice(-LONGEST_PATH / 2)}`
    : path;
}

export interface NamedRoots {
  readonly values: readonly unknown[];
  readonly names: readonly string[];
  readonly partial?: readonly (readonly string[] | undefined)[] | undefined;
}

/** The refusal's words, with the path of the nearest value that it can be about. */
export function locate(
  { message }: CannotTravel,
  { values, names, partial }: NamedRoots,
  realm: Realm,
  isCulprit?: (value: object) => boolean,
): string {
  const queue = names.map((name, index) => ({ path: name, value: values[index], keys: partial?.[index] }));
  const seen = new Set<object>();
  for (const { path, value, keys } of queue) {
    const found = (): string => (path ? `${message} in ${shortened(path)}` : message);
    if (typeof value === 'symbol' && message.includes('symbol')) return found();
    if (!isObject(value) || seen.has(value)) continue;
    if (isCulprit?.(value)) return found();
    if (seen.add(value).size > MOST_VISITED) break;
    try {
      for (const [step, inner] of entriesOf(captureState(value, realm, keys)))
        if (Object(inner) === inner || typeof inner === 'symbol')
          queue.push({ path: (path || 'result') + step, value: inner, keys: undefined });
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
      if (error.message === message) return found();
    }
  }
  return message;
}

/** The nearest place at which two sets of inputs differ, apart from the contents of typed arrays. */
export function findDifference(
  { values, names }: NamedRoots,
  others: readonly unknown[],
  realm: Realm,
): string | undefined {
  const queue = names.map((path, index) => ({ path, a: values[index], b: others[index] }));
  const seen = new Set<object>();
  for (const { path, a, b } of queue) {
    if (Object.is(a, b)) continue;
    if (!isObject(a) || !isObject(b)) return shortened(path);
    if (seen.has(a)) continue;
    if (seen.add(a).size > MOST_VISITED) break;
    const [own, other] = [a, b].map((value) => entriesOf(captureState(value, realm)));
    if (own.length !== other.length || own.some(([step], index) => step !== other[index][0]))
      return shortened(path);
    own.forEach(([step, value], index) => queue.push({ path: path + step, a: value, b: other[index][1] }));
  }
  return undefined;
}
