// Finds and renames the names in a study's expressions.
import {
  entriesOf,
  getIn,
  isCollection,
  isMapping,
  itemsOf,
  keysOf,
  renameKey,
  scalarText,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from '../yaml/data.js';
import { requireFreeName } from '../names.js';
import { downstreamOf, linksInto } from './links.js';
import { type BlockEntry, indexBlocks } from './study.js';

/** The keys that lead from a block to an expression, or to a bare name. In all other text only a `${...}` counts. */
const EXPRESSION =
  /^(if|where|fork\/\w+|cycle\/until|compute\/values|(after|cycle\/repeat|receive\/\w+)\/(lowest|highest|group|value)|select\/.+\/(where|value|same|table))$/;
const NO_NAMES = /^(description|cycle\/blocks|compute\/results)$/;
const WORD = /"[^"]*"|'[^']*'|\d[\w.]*|([a-z_]\w*(?:\.[a-z_]\w*)?)(?![\w.]*\s*\()/gi;

type Rename = (name: string) => string;

function renameInExpression(text: string, rename: Rename): string {
  return text.replace(WORD, (word, name: string | undefined) => (name === undefined ? word : rename(name)));
}

export function renameInTemplate(text: string, rename: Rename): string {
  return text.replace(/\$\$\{|\$\{([^}\n]*)\}/g, (hole, inside: string | undefined) =>
    inside === undefined ? hole : `\${${renameInExpression(inside, rename)}}`,
  );
}

/** Changes a block's own expressions in place, apart from those in the value `except`. */
export function renameInBlock(body: YamlMap, rename: Rename, except?: YamlValue): void {
  function visit(holder: YamlMap | YamlValue[], above: readonly string[]): void {
    for (const [key, value] of Object.entries(holder)) {
      const keys = Array.isArray(holder) ? above : [...above, key];
      const shape = keys.join('/');
      if (NO_NAMES.test(shape) || (isCollection(value) && value === except)) continue;
      if (isCollection(value)) visit(value, keys);
      else if (typeof value === 'string')
        (holder as YamlMap)[key] = (EXPRESSION.test(shape) ? renameInExpression : renameInTemplate)(
          value,
          rename,
        );
    }
  }
  visit(body, []);
}

export function namesUsedBy(body: YamlMap): Set<string> {
  const names = new Set<string>();
  renameInBlock(body, (name) => (names.add(name), name));
  return names;
}

export function resultsOf(module: YamlValue | undefined): string[] {
  const results = getIn(module, ['results']);
  return isMapping(results) ? keysOf(results) : itemsOf(results).map(scalarText);
}

/** The columns of a table are among them only if the study lists them. */
export function parametersOf({ body }: BlockEntry): string[] {
  const groups = [getIn(body, ['table', 'columns']), ...itemsOf(body.zip), body.parameters];
  if (body.cycle === undefined) return groups.flatMap(keysOf);
  return [
    scalarText(getIn(body, ['cycle', 'counter'])) || 'round',
    ...keysOf(getIn(body, ['cycle', 'start'])),
  ];
}

export interface KnownNames {
  readonly parameters: readonly string[];
  readonly results: readonly string[];
  readonly constants: readonly string[];
}

/** What the compiler knows of a block and the study's text does not say: a table's columns, a component's results. */
export type HiddenNames = Readonly<Record<string, Omit<KnownNames, 'constants'>>>;

/** The names to offer for the points that leave a block. The compiler's check says whether one can be used. */
export function namesAfter(data: YamlMap, name: string, hidden: HiddenNames = {}): KnownNames {
  const blocks = indexBlocks(data);
  const [parameters, results] = [new Set<string>(), new Set<string>()];
  const passed = new Set<BlockEntry>();
  function gather(block: BlockEntry | undefined, isLeft: boolean): void {
    if (!block || passed.has(block)) return;
    passed.add(block);
    const { body, cycle } = block;
    const more = Object.hasOwn(hidden, block.name) ? hidden[block.name] : { parameters: [], results: [] };
    for (const each of [...parametersOf(block), ...more.parameters]) parameters.add(each);
    for (const each of [
      ...itemsOf(body.compute).flatMap(resultsOf),
      ...more.results,
      ...keysOf(body.receive),
    ])
      results.add(each);
    for (const { role, from, value } of linksInto(block)) {
      if (role === 'receive' || (role === 'repeat' && !isLeft)) continue;
      const { group, lowest, highest } = isMapping(value) ? value : ({} as YamlMap);
      // The point of a group has only the values that its members share.
      if (group === undefined || (lowest ?? highest) !== undefined) gather(blocks.get(from), true);
      else for (const each of itemsOf(group)) parameters.add(scalarText(each));
    }
    gather(blocks.get(cycle ?? ''), false);
  }
  gather(blocks.get(name), true);
  return { parameters: [...parameters], results: [...results], constants: keysOf(data.constants) };
}

/**
 * Renames the constant, parameter, result or selected value that is defined at `path`, which ends in its name, and
 * its uses in the blocks that can see it. Skeletons are files of their own, and stay as they are.
 */
export function renameValue(data: YamlMap, owner: string | undefined, path: YamlPath, to: string): void {
  const [from, holder] = [`${path.at(-1)}`, getIn(data, path.slice(0, -1))];
  if (from === to) return;
  requireFreeName(to, Array.isArray(holder) ? holder.map(scalarText) : keysOf(holder));
  const own = getIn(data, path);
  if (isMapping(holder)) renameKey(holder, from, to);
  else if (Array.isArray(holder)) holder[holder.indexOf(from)] = to;
  const blocks = indexBlocks(data);
  const rename: Rename = (name) =>
    name === from ? to : name === `${owner}.${from}` ? `${owner}.${to}` : name;
  for (const name of owner === undefined ? blocks.keys() : downstreamOf(blocks, owner)) {
    const { body } = blocks.get(name)!;
    renameInBlock(body, rename, own);
    const next = getIn(body, ['cycle', 'next']);
    if (isMapping(next)) renameKey(next, from, to);
  }
  if (owner === undefined)
    for (const [licence, count] of entriesOf(data.licences))
      if (typeof count === 'string') (data.licences as YamlMap)[licence] = renameInTemplate(count, rename);
}
