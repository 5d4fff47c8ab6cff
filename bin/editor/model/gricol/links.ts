// The connections and messages between the blocks of a study.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  keysOf,
  scalarText,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { type BlockEntry, type BlockIndex, indexBlocks, ownBlock, setItems, setValue } from './study.js';

/** A connection of `after`, a message of `receive`, or the `repeat` that ends a round of a cycle. */
export interface LinkAddress {
  readonly role: 'after' | 'receive' | 'repeat';
  /** The block that has it. */
  readonly to: string;
  /** Its place in `after`, or a message's name. */
  readonly key: number | string;
}

export interface StudyLink extends LinkAddress {
  /** A block, or one of its ways as `BLOCK.WAY`. */
  readonly way: string;
  readonly from: string;
  /** As it is written: a way alone, or a mapping. */
  readonly value: YamlValue;
  readonly path: YamlPath;
}

export function blockOfWay(way: string): string {
  return way.split('.')[0];
}

/** Such a block needs all its points at once, so its connections are barriers however they are written. */
export function waitsForAll({ body }: BlockEntry): boolean {
  return (
    (body.cycle ?? body.receive ?? getIn(body, ['table', 'from'])) !== undefined ||
    body.merge === 'all' ||
    itemsOf(body.compute).some((module) => getIn(module, ['program']) !== undefined)
  );
}

export function linksInto({ name, path, body, kind }: BlockEntry): StudyLink[] {
  const link = (
    role: LinkAddress['role'],
    key: number | string,
    value: YamlValue,
    at: YamlPath,
  ): StudyLink => {
    const way = scalarText(isMapping(value) ? value[role === 'receive' ? 'from' : 'barrier'] : value);
    return { role, to: name, key, way, from: blockOfWay(way), value, path: [...path, ...at] };
  };
  const repeat = getIn(body, ['cycle', 'repeat']) ?? keysOf(getIn(body, ['cycle', 'blocks'])).at(-1);
  return [
    ...itemsOf(body.after).map((each, i) =>
      link('after', i, each, Array.isArray(body.after) ? ['after', i] : ['after']),
    ),
    ...entriesOf(body.receive).map(([key, each]) => link('receive', key, each, ['receive', key])),
    ...(kind === 'cycle' && repeat !== undefined ? [link('repeat', 0, repeat, ['cycle', 'repeat'])] : []),
  ];
}

export function allLinks(blocks: BlockIndex): StudyLink[] {
  return [...blocks.values()].flatMap(linksInto);
}

export function findLink(blocks: BlockIndex, { role, to, key }: LinkAddress): StudyLink | undefined {
  const block = blocks.get(to);
  return block && linksInto(block).find((link) => link.role === role && link.key === key);
}

/** The same link from another way. */
export function redirected({ role, value }: Pick<StudyLink, 'role' | 'value'>, way: string): YamlValue {
  return isMapping(value) ? { ...value, [role === 'receive' ? 'from' : 'barrier']: way } : way;
}

/** Undefined removes it. A cycle then ends its rounds with its last block. */
export function setLink(data: YamlMap, { role, to, key }: LinkAddress, value: YamlValue | undefined): void {
  const { path, body } = ownBlock(data, to);
  if (role === 'receive') return setValue(data, [...path, 'receive', key], value);
  if (role === 'after') {
    const items = itemsOf(body.after).toSpliced(key as number, 1, ...(value === undefined ? [] : [value]));
    return setItems(data, [...path, 'after'], items);
  }
  const isImplied =
    getIn(body, ['cycle', 'repeat']) === undefined &&
    value === keysOf(getIn(body, ['cycle', 'blocks'])).at(-1);
  if (!isImplied) setValue(data, [...path, 'cycle', 'repeat'], value);
}

/** Replaces or removes links, and leaves those for which `change` gives their own value. */
export function mapLinks(data: YamlMap, change: (link: StudyLink) => YamlValue | undefined): void {
  // From the last, so that a removal moves no place that is still to come.
  for (const link of allLinks(indexBlocks(data)).reverse()) {
    const value = change(link);
    if (value !== link.value) setLink(data, link, value);
  }
}

function closure(start: readonly string[], next: (name: string) => readonly string[]): Set<string> {
  const found = new Set(start);
  for (const name of found) for (const each of next(name)) found.add(each);
  return found;
}

/** The block, and all whose points may have passed it or which get its messages. */
export function downstreamOf(blocks: BlockIndex, name: string): Set<string> {
  const links = allLinks(blocks);
  const entered = (each: string): string[] =>
    closure([name], (inner) => [blocks.get(inner)?.cycle ?? inner]).has(each) && each !== name
      ? []
      : [...blocks.values()].filter(({ cycle }) => cycle === each).map((inner) => inner.name);
  return closure([name], (each) => [
    ...links.filter(({ from }) => from === each).map(({ to }) => to),
    ...entered(each),
  ]);
}

/** The blocks that its points may have passed, nearest first. */
export function upstreamOf(blocks: BlockIndex, name: string): string[] {
  const sources = (each: string): string[] => {
    const block = blocks.get(each);
    if (!block) return [];
    const links = linksInto(block).filter(
      ({ role }) => role === 'after' || (role === 'repeat' && each !== name),
    );
    return [...links.map(({ from }) => from), ...(block.cycle === undefined ? [] : [block.cycle])];
  };
  return [...closure([name], sources)].filter((each) => each !== name && blocks.has(each));
}

/** What makes a study's graph impossible, as messages with their fixes. */
function flawsOf(blocks: BlockIndex): Map<string, string> {
  const flaws = new Map<string, string>();
  const links = allLinks(blocks).filter(({ from }) => blocks.has(from));
  for (const { role, from, to } of links)
    if (blocks.get(from)!.cycle !== (role === 'repeat' ? to : blocks.get(to)!.cycle))
      flaws.set(
        'A connection cannot cross the edge of a cycle.',
        'Connect the cycle itself, or move the block.',
      );
  let waiting = links.filter(({ role }) => role !== 'repeat');
  for (let count = -1; count !== waiting.length;) {
    count = waiting.length;
    const blocked = new Set(waiting.map(({ to }) => to));
    waiting = waiting.filter(({ from }) => blocked.has(from));
  }
  if (waiting.length > 0)
    flaws.set('The connections would form a ring.', 'Put blocks that repeat in a cycle.');
  return flaws;
}

/** Makes a change, and throws a `Failure` if the graph is then impossible in a way that it was not before. */
export function keepingSound<Result>(data: YamlMap, change: () => Result): Result {
  const before = flawsOf(indexBlocks(data));
  const result = change();
  for (const [message, fix] of flawsOf(indexBlocks(data)))
    if (!before.has(message)) throw new Failure(message, fix);
  return result;
}
