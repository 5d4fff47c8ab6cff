// Operations on the data flow inside a solver block.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { freeName } from '../names.js';
import {
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  keysOf,
  renameKey,
  scalarText,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { namesAfter, resultsOf } from './expressions.js';
import { type BlockEntry, indexBlocks, itemPath, ownBlock, setItems, setValue } from './study.js';

/** In the order in which they are applied. */
export const MODULE_KINDS = [
  'receive',
  'table',
  'zip',
  'parameters',
  'where',
  'select',
  'replace',
  'compute',
] as const;

export interface ModuleAddress {
  readonly kind: (typeof MODULE_KINDS)[number];
  /** Its name, or its place among the block's zips or computations. A table and a filter have 0. */
  readonly key: string | number;
}

export interface StudyModule extends ModuleAddress {
  readonly path: YamlPath;
  readonly value: YamlValue;
}

function isNamed(kind: ModuleAddress['kind']): boolean {
  return ['receive', 'parameters', 'select', 'replace'].includes(kind);
}

export function modulesOf({ path, body }: Pick<BlockEntry, 'path' | 'body'>): StudyModule[] {
  return MODULE_KINDS.flatMap((kind): StudyModule[] => {
    if (isNamed(kind))
      return entriesOf(body[kind]).map(([key, value]) => ({ kind, key, value, path: [...path, kind, key] }));
    return itemsOf(body[kind]).map((value, key) => ({
      kind,
      key,
      value,
      path: [...path, ...itemPath(body, [kind], key)],
    }));
  });
}

/** A name that no constant, and no parameter or result of the block's points, has. */
export function freeValueName(data: YamlMap, block: string, wanted: string): string {
  const blocks = indexBlocks(data);
  const { parameters, results, constants } = namesAfter(data, block);
  const selected = keysOf(blocks.get(block)?.body.select);
  return freeName(wanted, [
    ...parameters,
    ...results,
    ...constants,
    ...selected,
    'run',
    'study',
    'cores',
    'pi',
  ]);
}

/** `data.csv`, or else `data2.csv` and so on. */
export function freeFileName(wanted: string, taken: readonly string[]): string {
  const [, stem, extension] = /^(.*?[^/])((?:\.[^./]*)*)$/.exec(wanted) ?? ['', wanted, ''];
  const stems = taken
    .filter((name) => name.endsWith(extension))
    .map((name) => name.slice(0, name.length - extension.length));
  return freeName(stem, stems) + extension;
}

/** The files that are in a run's folder when its first computation starts. */
export function stagedFiles({ body }: BlockEntry): string[] {
  const inputs = itemsOf(body.compute).flatMap((module) => {
    const given = getIn(module, ['inputs']);
    return isMapping(given)
      ? keysOf(given)
      : itemsOf(given).map((file) => scalarText(file).split('/').at(-1)!);
  });
  const selected = entriesOf(body.select).filter(([, each]) => getIn(each, ['value']) === undefined);
  return [...keysOf(body.replace), ...selected.map(([name]) => name), ...inputs];
}

/** A name that is taken is changed. A block has one table, and two filters are joined by `and`. */
export function addModule(
  data: YamlMap,
  name: string,
  kind: ModuleAddress['kind'],
  wanted: string,
  value: YamlValue,
): ModuleAddress {
  const block = ownBlock(data, name);
  const { path, body } = block;
  if (isNamed(kind)) {
    const isFile = kind === 'replace' || (kind === 'select' && getIn(value, ['value']) === undefined);
    const key = isFile
      ? freeFileName(wanted, [...stagedFiles(block), ...keysOf(body[kind])])
      : freeValueName(data, name, wanted);
    setValue(data, [...path, kind, key], value);
    return { kind, key };
  }
  if (kind === 'table' && body.table !== undefined)
    throw new Failure(
      `${name} has a table already.`,
      'Remove that one first, or add a block after this one.',
    );
  if (kind === 'table' || kind === 'where') {
    const joined =
      kind === 'where' && body.where ? `(${scalarText(body.where)}) and (${scalarText(value)})` : value;
    setValue(data, [...path, kind], joined);
    return { kind, key: 0 };
  }
  const items = [...itemsOf(body[kind]).filter((each) => keysOf(each).length > 0), value];
  setItems(data, [...path, kind], items);
  return { kind, key: items.length - 1 };
}

/** A solver block without any computation keeps an empty one, and so stays a solver block. */
export function removeModules(data: YamlMap, name: string, addresses: readonly ModuleAddress[]): void {
  const { path, body } = ownBlock(data, name);
  for (const kind of MODULE_KINDS) {
    const keys = addresses.filter((address) => address.kind === kind).map(({ key }) => key);
    if (isNamed(kind)) for (const key of keys) setValue(data, [...path, kind, key], undefined);
    else if (keys.length > 0) {
      const rest = itemsOf(body[kind]).filter((_, i) => !keys.includes(i));
      setItems(data, [...path, kind], kind === 'compute' && rest.length === 0 ? [{}] : rest);
    }
  }
}

/** Renames a selected or filled file, and the words of the block that are its name. */
export function renameFile(
  data: YamlMap,
  name: string,
  kind: 'select' | 'replace',
  from: string,
  to: string,
): void {
  const block = ownBlock(data, name);
  if (from === to) return;
  if (to === '' || to === '__proto__' || [...stagedFiles(block), ...keysOf(block.body[kind])].includes(to))
    throw new Failure(
      `"${to}" cannot name this file.`,
      "Give a name that no other file of the run's folder has.",
    );
  renameKey(block.body[kind] as YamlMap, from, to);
  const modules = itemsOf(block.body.compute).filter(isMapping);
  const lists = modules.flatMap((module) => [module.command, module.with]);
  for (const holder of lists)
    for (const [key, word] of Object.entries(holder ?? {})) if (word === from) (holder as YamlMap)[key] = to;
  for (const module of modules) if (module.stdin === from) module.stdin = to;
  for (const [, skeleton] of entriesOf(block.body.replace))
    if (isMapping(skeleton) && skeleton.select === from) skeleton.select = to;
}

/** `module` is the path of a computation. A list of names becomes a mapping when one of them needs settings. */
export function setResult(data: YamlMap, module: YamlPath, name: string, source: YamlMap | undefined): void {
  const path = [...module, 'results'];
  const names = resultsOf(getIn(data, module));
  if (isMapping(getIn(data, path))) return setValue(data, [...path, name], source);
  if (keysOf(source).length > 0)
    return setValue(data, path, { ...Object.fromEntries(names.map((each) => [each, {}])), [name]: source });
  if (!source) setValue(data, [...path, names.indexOf(name)], undefined);
  else if (!names.includes(name)) setValue(data, [...path, names.length], name);
}

/** Has a file of the study's folder copied to each run's, unless something else puts it there. Gives its name there. */
export function addInput(data: YamlMap, name: string, module: YamlPath, file: string): string {
  const own = file.split('/').at(-1)!;
  const inputs = getIn(data, [...module, 'inputs']);
  if (stagedFiles(ownBlock(data, name)).includes(own)) return own;
  setValue(data, [...module, 'inputs', isMapping(inputs) ? own : itemsOf(inputs).length], file);
  return own;
}

/** The skeleton makes the file `own` in each run, in place of any plain copy of it. */
export function setSkeleton(data: YamlMap, name: string, own: string, skeleton: string): void {
  const block = ownBlock(data, name);
  for (const { kind, path, value } of modulesOf(block)) {
    const inputs = kind === 'compute' ? getIn(value, ['inputs']) : undefined;
    const index = itemsOf(inputs).findIndex((file) => scalarText(file).split('/').at(-1) === own);
    if (isMapping(inputs) || index >= 0)
      setValue(data, [...path, 'inputs', isMapping(inputs) ? own : index], undefined);
  }
  setValue(data, [...block.path, 'replace', own], skeleton);
}
