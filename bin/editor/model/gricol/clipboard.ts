// Copies blocks and modules as YAML, with their comments, and pastes them into any study.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { freeName } from '../names.js';
import {
  copyOf,
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  keysOf,
  scalarText,
  setIn,
  type YamlMap,
} from '../yaml/data.js';
import { readYaml, YamlProblem } from '../yaml/source.js';
import { type BlockPlace, insertBlocks, outermost, renameBlock } from './blocks.js';
import { namesUsedBy } from './expressions.js';
import { mapLinks } from './links.js';
import { addModule, MODULE_KINDS, type ModuleAddress, modulesOf, removeModules } from './modules.js';
import { editStudy, indexBlocks, ownBlock, setValue } from './study.js';

const SHARED = ['constants', 'licences'] as const;

/** Adds the constants and licences of `study` that the blocks of `part` use. */
function addNeeds(part: YamlMap, study: YamlMap, bodies: readonly YamlMap[]): void {
  const licencesOf = (body: YamlMap): string[] =>
    itemsOf(body.compute).flatMap((module) => {
      const held = getIn(module, ['resources', 'licences']);
      return isMapping(held) ? keysOf(held) : itemsOf(held).map(scalarText);
    });
  const used = new Set(bodies.flatMap((body) => [...namesUsedBy(body), ...licencesOf(body)]));
  for (const key of SHARED)
    for (const [name, value] of entriesOf(study[key])) if (used.has(name)) setValue(part, [key, name], value);
}

/** A study of these blocks alone. */
export function copyBlocks(text: string, names: readonly string[]): string {
  const study = readYaml(text) as YamlMap;
  return editStudy('', (part) => {
    part.blocks = Object.fromEntries(
      outermost(indexBlocks(study), names).map(({ name, body }) => [name, body]),
    );
    const blocks = indexBlocks(part);
    mapLinks(part, ({ role, from, value }) => (role !== 'after' || blocks.has(from) ? value : undefined));
    addNeeds(
      part,
      study,
      Array.from(blocks.values(), ({ body }) => body),
    );
  });
}

/** A block's body that has only these modules. */
export function copyModules(text: string, block: string, addresses: readonly ModuleAddress[]): string {
  const study = readYaml(text) as YamlMap;
  const entry = ownBlock(study, block);
  const isCopied = ({ kind, key }: ModuleAddress): boolean =>
    addresses.some((each) => each.kind === kind && each.key === key);
  removeModules(
    study,
    block,
    modulesOf(entry).filter((module) => !isCopied(module)),
  );
  return editStudy('', (part) => {
    for (const kind of MODULE_KINDS)
      if (addresses.some((each) => each.kind === kind)) part[kind] = entry.body[kind];
    addNeeds(part, study, [{ ...part }]);
  });
}

/** What was pasted, as a study. Modules come as the block `module`. Text cut from a file's middle is indented. */
function readPasted(text: string): { part: YamlMap; isModules: boolean } | undefined {
  let part;
  try {
    part = readYaml(text);
  } catch (error) {
    if (!(error instanceof YamlProblem)) throw error;
  }
  const isBody = (value: unknown): boolean =>
    isMapping(value) &&
    [...MODULE_KINDS, 'if', 'fork', 'merge', 'cycle'].some((key) => value[key] !== undefined);
  if (isMapping(part)) {
    if (keysOf(part.blocks).length > 0) return { part, isModules: false };
    if (MODULE_KINDS.some((kind) => part[kind] !== undefined && !isBody(part[kind]))) {
      const { constants, licences } = part;
      for (const key of SHARED) setIn(part, [key], undefined);
      return { part: { constants, licences, blocks: { solve: part } }, isModules: true };
    }
    if (keysOf(part).length > 0 && entriesOf(part).every(([, body]) => isBody(body)))
      return { part: { blocks: part }, isModules: false };
  }
  return undefined;
}

function requirePasted(text: string): YamlMap {
  const { part } = readPasted(text) ?? {};
  if (part) return part;
  throw new Failure(
    'The clipboard holds no part of a study.',
    'Copy blocks or modules, here or in another study.',
  );
}

/** A constant that the study has keeps its value. */
function addShared(data: YamlMap, part: YamlMap): void {
  for (const key of SHARED)
    for (const [name, value] of entriesOf(part[key]))
      if (getIn(data, [key, name]) === undefined) setValue(data, [key, name], value);
}

export function kindOfPasted(text: string): 'blocks' | 'modules' | undefined {
  const pasted = readPasted(text);
  return pasted && (pasted.isModules ? 'modules' : 'blocks');
}

/** Gives the names of the new blocks. Those that are taken are changed. */
export function pasteBlocks(data: YamlMap, text: string, place: BlockPlace): string[] {
  const part = requirePasted(text);
  const present = [...indexBlocks(data).keys()];
  for (const name of indexBlocks(part).keys()) {
    const others = [...indexBlocks(part).keys()].filter((each) => each !== name);
    renameBlock(part, name, freeName(name, [...present, ...others]));
  }
  const blocks = indexBlocks(part);
  // A message from a block that this study does not have stays, for the user to mend.
  mapLinks(part, ({ role, from, value }) => (role !== 'after' || blocks.has(from) ? value : undefined));
  const added = keysOf(part.blocks).map((name) => [name, ownBlock(part, name).body] as const);
  addShared(data, part);
  insertBlocks(data, added, place);
  return added.map(([name]) => name);
}

/** Whole blocks give all their modules. */
export function pasteModules(data: YamlMap, text: string, block: string): ModuleAddress[] {
  const part = requirePasted(text);
  addShared(data, part);
  return [...indexBlocks(part).values()]
    .flatMap(modulesOf)
    .map(({ kind, key, value }) => addModule(data, block, kind, String(key), value));
}

/** Adds copies of blocks beside them, with the same way in. Gives their names. */
export function duplicateBlocks(data: YamlMap, text: string, names: readonly string[]): string[] {
  const originals = outermost(indexBlocks(data), names);
  const [{ cycle }] = originals;
  const copies = pasteBlocks(data, copyBlocks(text, names), { cycle });
  for (const [i, { body, cycle: own }] of originals.entries()) {
    const copy = ownBlock(data, copies[i]);
    if (copy.body.after === undefined && own === cycle)
      setValue(data, [...copy.path, 'after'], copyOf(body.after));
  }
  return copies;
}
