// A study as the editor sees it: the data of its file, mistakes and all, with an index of its blocks.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import {
  copyOf,
  entriesOf,
  getIn,
  isCollection,
  isMapping,
  itemsOf,
  keysOf,
  scalarText,
  setEntries,
  setIn,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { editYaml, type YamlStyle } from '../yaml/edit.js';
import { spanAt } from '../yaml/layout.js';
import { passOn } from '../yaml/sharing.js';
import { originOf, YamlProblem, YamlSource } from '../yaml/source.js';

export type BlockKind = 'solver' | 'condition' | 'fork' | 'merge' | 'cycle';

export interface BlockEntry {
  readonly name: string;
  readonly kind: BlockKind;
  readonly path: YamlPath;
  /** The name of the cycle that it lies in. */
  readonly cycle: string | undefined;
  readonly body: YamlMap;
}

/** By name, in the order of the text. */
export type BlockIndex = ReadonlyMap<string, BlockEntry>;

export interface StudyModel {
  readonly text: string;
  readonly data: YamlMap;
  readonly blocks: BlockIndex;
  spanOf(path: YamlPath): TextSpan;
}

const KINDS = { cycle: 'cycle', merge: 'merge', fork: 'fork', if: 'condition' } as const;

/** New keys go in the order of the manual. A mapping is known by its shape, as `shapeOf` gives it. */
const KEY_ORDERS: readonly (readonly [RegExp, string])[] = [
  [/^$/, '$schema description output constants licences blocks'],
  [/^block$/, 'description after receive table zip parameters where select replace compute if signal'],
  [/^block\/cycle$/, 'rounds counter start blocks repeat until next'],
  [
    /^block\/compute$/,
    'command function program component with values inputs stdin stdout env outputs results',
  ],
];
const INLINE =
  /^block\/(after|table|signal|(parameters|zip|select|replace|receive)\/.+|cycle\/(start|next|repeat)|compute\/(with|resources|results\/.+))$/;

/** A connection is one block's own, even where another's is an alias of it. */
const CONNECTION = /^block\/(after|merge|receive|cycle\/repeat)(\/|$)/;

/** A path without the places in lists, and with `block` for all that leads to a block. */
function shapeOf(path: YamlPath): string {
  const keys = path.filter((step) => typeof step === 'string').join('/');
  return keys.replace(/^blocks\/[^/]+(\/cycle\/blocks\/[^/]+)*/, 'block');
}

const STYLE: YamlStyle = {
  isInline: (path) => INLINE.test(shapeOf(path)),
  isSpaced: (path) =>
    path[0] === 'blocks'
      ? path.length <= 2
      : path.length === 1 && ['constants', 'licences'].includes(`${path[0]}`),
};

export function indexBlocks(data: YamlMap): BlockIndex {
  const blocks = new Map<string, BlockEntry>();
  function add(holder: YamlPath, cycle?: string): void {
    for (const [name, value] of entriesOf(getIn(data, holder))) {
      if (blocks.has(name)) throw new YamlProblem(`Two blocks are called ${name}.`);
      const body = isMapping(value) ? value : {};
      const kind = Object.entries(KINDS).find(([key]) => body[key] !== undefined)?.[1] ?? 'solver';
      const path = [...holder, name];
      blocks.set(name, { name, kind, path, cycle, body });
      if (kind === 'cycle') add([...path, 'cycle', 'blocks'], name);
    }
  }
  add(['blocks']);
  return blocks;
}

/** Undefined if the text is not YAML, or not a mapping. */
export function readStudy(text: string): StudyModel | undefined {
  try {
    const source = new YamlSource(text);
    const data = source.data ?? {};
    return isMapping(data)
      ? { text, data, blocks: indexBlocks(data), spanOf: (path) => spanAt(source, path) }
      : undefined;
  } catch (error) {
    if (error instanceof YamlProblem) return undefined;
    throw error;
  }
}

export function editStudy(text: string, change: (data: YamlMap) => void): string {
  return editYaml(text, change, STYLE);
}

/** A block whose body may be changed without changing any other. */
export function ownBlock(data: YamlMap, name: string): BlockEntry {
  const blocks = indexBlocks(data);
  const block = blocks.get(name);
  if (!block) throw new Failure(`There is no block called ${name}.`, 'Choose another.');
  const twins = [...blocks.values()].filter(({ body }) => body === block.body);
  for (const twin of twins.slice(1)) setIn(data, twin.path, copyOf(twin.body));
  if (twins.length > 1) return ownBlock(data, name);
  setIn(data, block.path, block.body);
  return block;
}

/** As `setIn`, but aliases follow, a new key takes its usual place, and what a removal leaves empty goes too. */
export function setValue(data: YamlMap, path: YamlPath, value: YamlValue | undefined): void {
  const known = path.findIndex((_, i) => getIn(data, path.slice(0, i + 1)) === undefined);
  const changed = known < 0 ? path : path.slice(0, known + 1);
  const [holder, old] = [getIn(data, changed.slice(0, -1)), getIn(data, changed)];
  setIn(data, path, value);
  if (isCollection(holder) && !CONNECTION.test(shapeOf(path)))
    passOn(holder, changed.at(-1)!, old, value === undefined ? value : getIn(data, changed));
  if (value === undefined) return prune(data, path.slice(0, -1));
  const order = KEY_ORDERS.find(([shape]) => shape.test(shapeOf(path.slice(0, known))))?.[1].split(' ');
  if (known < 0 || !isMapping(holder) || !order?.includes(`${path[known]}`)) return;
  const rankOf = (key: string): number => (order.includes(key) ? order.indexOf(key) : order.length);
  const entries = entriesOf(holder);
  const added = entries.pop()!;
  const at = entries.findIndex(([key]) => rankOf(key) > rankOf(added[0]));
  setEntries(holder, entries.toSpliced(at < 0 ? entries.length : at, 0, added));
}

function prune(data: YamlMap, path: YamlPath): void {
  const holder = getIn(data, path);
  const isNeeded = /^(|blocks|block|block\/(compute|fork|cycle(\/blocks)?|compute\/results\/.+|select\/.+))$/;
  if (isCollection(holder) && Object.keys(holder).length === 0 && !isNeeded.test(shapeOf(path)))
    setValue(data, path, undefined);
}

/** The path of an item, where one item may stand for a list of one. */
export function itemPath(data: YamlMap, list: YamlPath, index: number): YamlPath {
  return Array.isArray(getIn(data, list)) ? [...list, index] : list;
}

/** Writes one item without a list round it. */
export function setItems(data: YamlMap, list: YamlPath, items: readonly YamlValue[]): void {
  const old = getIn(data, list);
  if (Array.isArray(old) && (items.length > 1 || items.length === old.length))
    old.splice(0, old.length, ...items);
  else setValue(data, list, items.length > 1 ? [...items] : items[0]);
}

/** The ways out of a block, as `after` names them. */
export function waysOut({ name, kind, body }: Pick<BlockEntry, 'name' | 'kind' | 'body'>): string[] {
  if (kind === 'condition') return [name, `${name}.else`];
  if (kind !== 'fork') return [name];
  const ways = isMapping(body.fork) ? keysOf(body.fork) : itemsOf(body.fork).map(scalarText);
  return ways.map((way) => `${name}.${way}`);
}

/** The lists and mappings of a block, without the blocks in it. Each comes before those that it holds. */
function partsOf({ path, body }: BlockEntry): { path: YamlPath; part: YamlValue }[] {
  const inner = getIn(body, ['cycle', 'blocks']);
  const parts: { path: YamlPath; part: YamlMap | YamlValue[] }[] = [{ path, part: body }];
  for (const holder of parts)
    for (const [key, part] of Array.isArray(holder.part) ? holder.part.entries() : entriesOf(holder.part))
      if (isCollection(part) && part !== inner) parts.push({ path: [...holder.path, key], part });
  return parts;
}

function mergersOf(part: YamlValue): YamlMap[] {
  return (
    originOf(part)
      ?.source.mergesOf(part)
      .map(({ map }) => map) ?? []
  );
}

/** The other blocks that have a part of this one, through an alias or a merge key. */
export function sharersOf(blocks: BlockIndex, block: BlockEntry): string[] {
  const own = new Set(partsOf(block).flatMap(({ part }) => [part, ...mergersOf(part)]));
  return [...blocks.values()]
    .filter((other) => other.name !== block.name && partsOf(other).some(({ part }) => own.has(part)))
    .map(({ name }) => name);
}

/** Gives a block copies of the parts that it shares. */
export function separateBlock(data: YamlMap, name: string): void {
  const block = ownBlock(data, name);
  const others = [...indexBlocks(data).values()].filter((other) => other.name !== name);
  const theirs = new Set(others.flatMap(partsOf).map(({ part }) => part));
  for (const { path, part } of partsOf(block)) {
    if (getIn(data, path) !== part) continue;
    if (theirs.has(part)) setIn(data, path, copyOf(part));
    else if (mergersOf(part).some((map) => theirs.has(map))) setIn(data, path, { ...(part as YamlMap) });
  }
}
