// Operations on the control flow. Each changes the data of a study, and `editStudy` writes the change.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { freeName, requireFreeName } from '../names.js';
import {
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  renameKey,
  scalarText,
  setEntries,
  setIn,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { renameInBlock } from './expressions.js';
import {
  allLinks,
  blockOfWay,
  findLink,
  keepingSound,
  type LinkAddress,
  linksInto,
  mapLinks,
  redirected,
  setLink,
} from './links.js';
import {
  type BlockEntry,
  type BlockIndex,
  indexBlocks,
  ownBlock,
  setItems,
  setValue,
  waysOut,
} from './study.js';

/** Behind a way, in the middle of a connection, or with no connection: in a cycle, or else in the study. */
export type BlockPlace =
  { readonly after: string } | { readonly on: LinkAddress } | { readonly cycle?: string | undefined };

/** The way of a block that nothing follows yet, or else its first. */
export function freeWay(blocks: BlockIndex, name: string): string {
  const ways = waysOut(blocks.get(name)!);
  const taken = allLinks(blocks).flatMap(({ role, way }) =>
    role === 'receive' ? [] : way.replace(/\.then$/, ''),
  );
  return ways.find((way) => !taken.includes(way)) ?? ways[0] ?? name;
}

/** Those of the blocks that lie in no other of them, in the order of the text. */
export function outermost(blocks: BlockIndex, names: readonly string[]): BlockEntry[] {
  return [...blocks.values()].filter(
    (block) => names.includes(block.name) && !isInside(blocks, block.cycle, names),
  );
}

function isInside(blocks: BlockIndex, name: string | undefined, names: readonly string[]): boolean {
  return name !== undefined && (names.includes(name) || isInside(blocks, blocks.get(name)?.cycle, names));
}

function holderPath(data: YamlMap, cycle: string | undefined): YamlPath {
  return cycle === undefined ? ['blocks'] : [...ownBlock(data, cycle).path, 'cycle', 'blocks'];
}

/** The blocks come with their connections among each other. Those that have none are connected to the place. */
export function insertBlocks(
  data: YamlMap,
  added: readonly (readonly [string, YamlMap])[],
  place: BlockPlace,
): void {
  const before = indexBlocks(data);
  let link = 'on' in place ? findLink(before, place.on) : undefined;
  const way = 'after' in place ? place.after : link?.way;
  const source = way === undefined ? undefined : ownBlock(data, blockOfWay(way));
  const cycle = source ? source.cycle : 'cycle' in place ? place.cycle : undefined;
  const ending = cycle === undefined ? undefined : findLink(before, { role: 'repeat', to: cycle, key: 0 });
  // What is added behind the end of a round is the new end.
  if (ending && ending.way === way) link ??= ending;

  const path = holderPath(data, cycle);
  if (!isMapping(getIn(data, path))) setValue(data, path, {});
  const holder = getIn(data, path) as YamlMap;
  const entries = entriesOf(holder);
  const behind = source && link ? entries.findIndex(([name]) => name === source.name) + 1 : entries.length;
  setEntries(holder, [...entries.slice(0, behind), ...added, ...entries.slice(behind)]);
  for (const [name, body] of added)
    if (way !== undefined && body.after === undefined) setValue(data, [...path, name, 'after'], way);

  const blocks = indexBlocks(data);
  const followed = added.flatMap(([name]) => linksInto(blocks.get(name)!).map(({ from }) => from));
  const [last] = added.findLast(([name]) => !followed.includes(name)) ?? added.at(-1)!;
  const exit = waysOut(blocks.get(last)!)[0] ?? last;
  if (ending) setLink(data, ending, ending.value);
  else if (cycle !== undefined) setLink(data, { role: 'repeat', to: cycle, key: 0 }, exit);
  if (link) setLink(data, link, redirected(link, exit));
}

/** Gives its name, which is `wanted` unless that is taken. */
export function addBlock(data: YamlMap, wanted: string, body: YamlMap, place: BlockPlace): string {
  const name = freeName(wanted, indexBlocks(data).keys());
  insertBlocks(data, [[name, body]], place);
  return name;
}

/** Takes blocks out of the study, and joins what came before them to what came after. */
function detach(data: YamlMap, names: readonly string[]): (readonly [string, YamlMap])[] {
  const taken = outermost(indexBlocks(data), names).map(({ name }) => ownBlock(data, name));
  const blocks = indexBlocks(data);
  const isTaken = (name: string): boolean => isInside(blocks, name, names);
  const sourceOf = (way: string | undefined, depth = 0): string | undefined => {
    if (way === undefined || !isTaken(blockOfWay(way))) return way;
    const first = linksInto(blocks.get(blockOfWay(way))!).find(({ role }) => role === 'after');
    return depth > blocks.size ? undefined : sourceOf(first?.way, depth + 1);
  };
  const links = allLinks(blocks).filter(({ role }) => role !== 'receive');
  const sources = links.map(({ way }) => sourceOf(way));
  const joined = new Set(
    links.filter(({ from }) => !isTaken(from)).map(({ role, to, way }) => `${role} ${to} ${way}`),
  );
  const endings: [LinkAddress, YamlValue | undefined][] = [];
  for (const [i, link] of [...links.entries()].reverse()) {
    if (isTaken(link.from) === isTaken(link.to)) continue;
    const key = `${link.role} ${link.to} ${sources[i]}`;
    const way = isTaken(link.to) || joined.has(key) ? undefined : sources[i];
    if (way !== undefined) joined.add(key);
    if (link.role === 'repeat') endings.push([link, way && redirected(link, way)]);
    else setLink(data, link, way && redirected(link, way));
  }
  const bodies = taken.map(({ name, path }) => [name, getIn(data, path) as YamlMap] as const);
  for (const { path } of taken) setIn(data, path, undefined);
  for (const [address, value] of endings) {
    const last = [...indexBlocks(data).values()].findLast(({ cycle }) => cycle === address.to);
    setLink(data, address, value ?? (last && waysOut(last)[0] !== last.name ? waysOut(last)[0] : undefined));
  }
  return bodies;
}

/** The lists of names of blocks that a block has, apart from its links. */
function listsOfBlocks({ path, body }: BlockEntry): YamlPath[] {
  const lists = [
    ['signal', 'stop'],
    ['signal', 'cancel'],
    ['table', 'from'],
    ...entriesOf(body.select).map(([key]) => ['select', key, 'from']),
  ];
  return lists.filter((keys) => getIn(body, keys) !== undefined).map((keys) => [...path, ...keys]);
}

/** Its messages and the signals to it go too. A selection from it stays, for the user to mend. */
export function removeBlocks(data: YamlMap, names: readonly string[]): void {
  const blocks = indexBlocks(data);
  const isGone = (name: YamlValue): boolean => isInside(blocks, scalarText(name), names);
  detach(data, names);
  mapLinks(data, ({ role, from, value }) => (role === 'receive' && isGone(from) ? undefined : value));
  for (const list of [...indexBlocks(data).values()].flatMap(listsOfBlocks)) {
    const items = itemsOf(getIn(data, list));
    if (list.at(-2) === 'signal' && items.some(isGone))
      setItems(
        data,
        list,
        items.filter((each) => !isGone(each)),
      );
  }
}

export function moveBlocks(data: YamlMap, names: readonly string[], place: BlockPlace): void {
  const blocks = indexBlocks(data);
  const link = 'on' in place ? findLink(blocks, place.on) : undefined;
  const anchors = link
    ? [link.from, link.to]
    : 'after' in place
      ? [blockOfWay(place.after)]
      : ['cycle' in place ? place.cycle : undefined];
  if (anchors.some((name) => isInside(blocks, name, names)))
    throw new Failure('A block cannot be moved next to itself or into itself.', 'Drop it somewhere else.');
  keepingSound(data, () => {
    const moved = detach(data, names);
    // The link may have another place in its list by now.
    const on =
      link &&
      linksInto(ownBlock(data, link.to)).find(({ role, way }) => role === link.role && way === link.way);
    insertBlocks(data, moved, on ? { on } : place);
  });
}

/** Puts blocks in a new cycle, which takes over their connections. Gives its name. */
export function wrapInCycle(data: YamlMap, names: readonly string[], settings: YamlMap): string {
  const blocks = indexBlocks(data);
  const members = outermost(blocks, names).map(({ name }) => name);
  const isMember = (name: string): boolean => members.includes(name);
  const links = allLinks(blocks).filter(({ role }) => role !== 'receive');
  const entering = links.filter(({ role, from, to }) => role === 'after' && isMember(to) && !isMember(from));
  const leaving = links.filter(
    ({ role, from, to }) => isMember(from) && (role === 'repeat' || !isMember(to)),
  );
  const ways = (some: typeof links): number => new Set(some.map(({ way }) => way)).size;
  if (
    ways(entering) > 1 ||
    ways(leaving) > 1 ||
    new Set(members.map((name) => blocks.get(name)!.cycle)).size !== 1
  )
    throw new Failure('A cycle has one way in and one way out.', 'Select blocks that follow each other.');
  const name = freeName('refine', blocks.keys());
  return keepingSound(data, () => {
    for (const link of entering.toReversed()) setLink(data, link, undefined);
    const inner = Object.fromEntries(members.map((member) => [member, ownBlock(data, member).body]));
    const holder = getIn(data, blocks.get(members[0])!.path.slice(0, -1)) as YamlMap;
    const body = { after: entering[0]?.value, cycle: { ...settings, blocks: inner } };
    setEntries(
      holder,
      entriesOf(holder).flatMap(([key, each]) =>
        key === members[0] ? [[name, body]] : isMember(key) ? [] : [[key, each]],
      ),
    );
    const exit = leaving[0]?.way ?? waysOut(blocks.get(members.at(-1)!)!)[0];
    setLink(data, { role: 'repeat', to: name, key: 0 }, exit);
    for (const link of links)
      if (leaving.includes(link)) setLink(data, link, redirected(link, name));
      else if (link.role === 'repeat' && !isMember(link.to)) setLink(data, link, link.value);
    return name;
  });
}

/** With all that refers to it. */
export function renameBlock(data: YamlMap, from: string, to: string): void {
  if (from === to) return;
  const others = [...indexBlocks(data).keys()].filter((name) => name !== from);
  requireFreeName(
    to,
    others.map((name) => (name.toLowerCase() === to.toLowerCase() ? to : name)),
  );
  const { path, body: own } = ownBlock(data, from);
  renameKey(getIn(data, path.slice(0, -1)) as YamlMap, from, to);
  const rename = (way: string): string => (blockOfWay(way) === from ? to + way.slice(from.length) : way);
  mapLinks(data, (link) => (link.from === from ? redirected(link, rename(link.way)) : link.value));
  for (const block of indexBlocks(data).values()) {
    for (const list of listsOfBlocks(block))
      setItems(
        data,
        list,
        itemsOf(getIn(data, list)).map((each) => (each === from ? to : each)),
      );
    // Such a merge adds a parameter of its own name.
    renameInBlock(block.body, (name) => (name.includes('.') || own.merge === 'any' ? rename(name) : name));
  }
}

/** Renames a way of a fork, or removes it with the connections that leave by it. */
export function changeWay(data: YamlMap, fork: string, from: string, to: string | undefined): void {
  const block = ownBlock(data, fork);
  const ways = waysOut(block).map((way) => way.slice(fork.length + 1));
  if (from === to) return;
  if (to !== undefined) requireFreeName(to, ways);
  const { fork: given } = block.body;
  if (isMapping(given) && to !== undefined) renameKey(given, from, to);
  else setIn(block.body, ['fork', isMapping(given) ? from : ways.indexOf(from)], to);
  mapLinks(data, (link) =>
    link.way === `${fork}.${from}` ? to && redirected(link, `${fork}.${to}`) : link.value,
  );
}

/** Ways of one condition or fork bring different points. Other branches bring the same ones, to be joined. */
function mergeFor(blocks: BlockIndex, ways: readonly string[]): 'any' | 'all' {
  const choicesBefore = (way: string | undefined, depth = 0): string[] => {
    const block = blocks.get(blockOfWay(way ?? ''));
    if (!block || depth > blocks.size) return [];
    const isChoice = block.kind === 'condition' || isMapping(block.body.fork);
    const before = choicesBefore(linksInto(block).find(({ role }) => role === 'after')?.way, depth + 1);
    return isChoice ? [way!, ...before] : before;
  };
  const choices = new Set(ways.flatMap((way) => choicesBefore(way)));
  return new Set([...choices].map(blockOfWay)).size < choices.size ? 'any' : 'all';
}

/** Adds a merge behind these blocks, and gives its name. */
export function mergeBlocks(data: YamlMap, names: readonly string[]): string {
  const blocks = indexBlocks(data);
  const ways = names.map((name) => freeWay(blocks, name));
  return keepingSound(data, () =>
    addBlock(data, 'join', { after: ways, merge: mergeFor(blocks, ways) }, { after: ways[0] }),
  );
}

/** A block that has a connection already gets a merge before it, unless it is one. Gives the new connection. */
export function connect(data: YamlMap, from: string, to: string): LinkAddress {
  const blocks = indexBlocks(data);
  const target = ownBlock(data, to);
  const way = freeWay(blocks, from);
  const present = linksInto(target).filter(({ role }) => role === 'after');
  if (present.some((link) => link.way === way))
    throw new Failure(`${to} comes after ${from} already.`, 'Select that connection to change it.');
  return keepingSound(data, (): LinkAddress => {
    if (present.length === 0 || target.kind === 'merge') {
      const address = { role: 'after', to, key: present.length } as const;
      setLink(data, address, way);
      return address;
    }
    const merge = mergeFor(blocks, [present[0].way, way]);
    const name = addBlock(data, 'join', { after: [present[0].way, way], merge }, { on: present[0] });
    return { role: 'after', to: name, key: 1 };
  });
}
