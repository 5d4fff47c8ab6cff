// What can be added to a study: blocks on its control flow, and modules inside a solver block.
import { FileCode } from 'lucide-react';
import { type ComponentType, useMemo } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { addBlock, type BlockPlace, freeWay, mergeBlocks, wrapInCycle } from '../../model/gricol/blocks.js';
import { namesAfter } from '../../model/gricol/expressions.js';
import { upstreamOf } from '../../model/gricol/links.js';
import { addModule, freeValueName, type ModuleAddress, modulesOf } from '../../model/gricol/modules.js';
import { ownBlock, type StudyModel } from '../../model/gricol/study.js';
import { reachFiles } from '../../model/gricol/typing.js';
import { nameFrom } from '../../model/names.js';
import type { FolderEntry } from '../../model/protocol.js';
import type { FoundComponent } from '../../model/study-protocol.js';
import type { YamlMap, YamlValue } from '../../model/yaml/data.js';
import type { CanvasPlace, PaletteItem, TextEdit } from '../language.js';
import { folderEntries } from '../state/files.js';
import { showDialog } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { knownFiles, useComponents } from '../tools/components.js';
import { blockId, blocksIn, linksIn, moduleId, type Stage } from './ids.js';
import { BLOCK_LOOKS, COMPONENT_LOOK, FUNCTION_LOOK, MODULE_LOOKS, type PartLook } from './looks.js';
import { SkeletonDialog } from './skeleton-dialog.js';
import { previews, studyEdit } from './state.js';
import { TableDialog } from './table-dialog.js';

type StudyItem = PaletteItem<StudyModel>;

const INTERPRETERS = new Map(
  Object.entries({
    py: 'python3',
    R: 'Rscript',
    r: 'Rscript',
    jl: 'julia',
    pl: 'perl',
    rb: 'ruby',
    sh: 'sh',
    js: 'node',
    mjs: 'node',
  }),
);

/** The slot, or else the selected connection, or else behind the selected block or the last. */
export function placeIn({ blocks }: StudyModel, { slot, selection }: CanvasPlace): BlockPlace {
  if (slot !== undefined) return JSON.parse(slot) as BlockPlace;
  const link = linksIn(selection).find(({ role }) => role !== 'receive');
  if (link) return { on: link };
  const last = [...blocks.values()].findLast(({ cycle }) => cycle === undefined);
  const name = blocksIn(selection).at(-1) ?? last?.name;
  if (name === undefined) return {};
  const isEmptyCycle =
    blocks.get(name)!.kind === 'cycle' && ![...blocks.values()].some(({ cycle }) => cycle === name);
  return isEmptyCycle ? { cycle: name } : { after: freeWay(blocks, name) };
}

/** An expression that is valid, as a start for the user's own. */
function firstTest(data: YamlMap, block: string): string {
  const { results, parameters } = namesAfter(data, block, Object.fromEntries(previews.get()));
  const name = results.at(0) ?? parameters.at(0);
  return name === undefined ? 'true' : `${name} > 0`;
}

function itemOf(
  group: string,
  title: string,
  description: string,
  look: PartLook,
  add: StudyItem['add'],
): StudyItem {
  return { id: `${group} ${title}`, group, title, description, ...look, add };
}

/** Inside a solver block it is one more computation, and elsewhere a new block. */
function addComputation(
  name: string,
  make: () => YamlMap,
  component?: FoundComponent['component'],
): StudyItem['add'] {
  return (model, place) =>
    studyEdit(model, (data) => {
      const [inside] = place.scope;
      const block = inside ?? addBlock(data, nameFrom(name, 'solve'), { compute: {} }, placeIn(model, place));
      const address = addModule(data, block, 'compute', '', make());
      const { path } = modulesOf(ownBlock(data, block)).findLast(({ kind }) => kind === 'compute')!;
      reachFiles(data, block, path, knownFiles(), component);
      return [inside === undefined ? blockId(block) : moduleId(address)];
    });
}

function toolItems(found: readonly FoundComponent[], entries: readonly FolderEntry[]): StudyItem[] {
  const programs = entries.flatMap(({ path, kind }) => {
    const interpreter = kind === 'file' ? INTERPRETERS.get(/\.(\w+)$/.exec(path)?.[1] ?? '') : undefined;
    if (kind !== 'program' && !interpreter) return [];
    const command = interpreter ? [interpreter, `\${study}/${path}`] : [`./${path}`];
    const name = path.split('/').at(-1)!;
    const add = addComputation(name.replace(/\.\w+$/, ''), () => ({ command: [...command] }));
    const item = itemOf(
      'Programs',
      name,
      interpreter ? `${interpreter} ${path}` : `./${path}`,
      { icon: FileCode, colour: 'c0' },
      add,
    );
    return { ...item, id: path };
  });
  const components = found.map(({ file, component }) => {
    const add = addComputation(component.name, () => ({ component: file }), component);
    return { ...itemOf('Components', component.name, component.description, COMPONENT_LOOK, add), id: file };
  });
  return [...components, ...programs];
}

function addControl(name: string, make: (data: YamlMap, before: string) => YamlMap): StudyItem['add'] {
  return (model, place) =>
    studyEdit(model, (data) => {
      const body: YamlMap = {};
      const added = addBlock(data, name, Object.assign(body, make(data, '')), placeIn(model, place));
      Object.assign(body, make(data, added));
      return [blockId(added)];
    });
}

/** With several blocks selected, `gather` is applied to those. */
function orGather(
  gather: (data: YamlMap, names: string[]) => string,
  add: StudyItem['add'],
): StudyItem['add'] {
  return (model, place): TextEdit | undefined => {
    const names = blocksIn(place.selection);
    const isGathered = names.length > 1 && place.slot === undefined;
    return isGathered ? studyEdit(model, (data) => [blockId(gather(data, names))]) : add(model, place);
  };
}

export const FIRST_ROUNDS = 3;

const BLOCKS: readonly StudyItem[] = [
  itemOf(
    'Blocks',
    'Solver',
    'Runs a program for each point',
    BLOCK_LOOKS.solver,
    addComputation('solve', () => ({})),
  ),
  itemOf(
    'Blocks',
    'Condition',
    'Sorts points by a test',
    BLOCK_LOOKS.condition,
    addControl('test', (data, name) => ({ if: firstTest(data, name) })),
  ),
  itemOf(
    'Blocks',
    'Fork',
    'Sends points several ways',
    BLOCK_LOOKS.fork,
    addControl('branch', () => ({ fork: ['a', 'b'] })),
  ),
  itemOf(
    'Blocks',
    'Merge',
    'Brings ways together',
    BLOCK_LOOKS.merge,
    orGather(
      mergeBlocks,
      addControl('join', () => ({ merge: 'any' })),
    ),
  ),
  itemOf(
    'Blocks',
    'Cycle',
    'Repeats blocks in rounds',
    BLOCK_LOOKS.cycle,
    orGather(
      (data, names) => wrapInCycle(data, names, { rounds: FIRST_ROUNDS }),
      addControl('refine', () => ({ cycle: { rounds: FIRST_ROUNDS, blocks: {} } })),
    ),
  ),
];

function moduleItem(
  stage: Stage,
  title: string,
  description: string,
  kind: ModuleAddress['kind'],
  make: (data: YamlMap, block: string, model: StudyModel) => readonly [name: string, value: YamlValue],
): StudyItem {
  return itemOf(stage, title, description, MODULE_LOOKS[kind], (model, { scope: [block] }) =>
    studyEdit(model, (data) => [moduleId(addModule(data, block, kind, ...make(data, block, model)))]),
  );
}

function opening(BlockDialog: ComponentType<{ block: string }>): StudyItem['add'] {
  return (_, { scope: [block] }): undefined => {
    showDialog(<BlockDialog block={block} />);
  };
}

function nearestSolver({ blocks }: StudyModel, block: string): string {
  const found = upstreamOf(blocks, block).find((name) => blocks.get(name)!.kind === 'solver');
  if (found === undefined)
    throw new Failure(`No solver block comes before ${block}.`, 'Connect it to one first.');
  return found;
}

/** The forms offer these too. */
export const MODULES: readonly StudyItem[] = [
  moduleItem('Parameterisation', 'List of values', 'Each is tried in turn', 'parameters', () => [
    'x',
    [1, 2, 3],
  ]),
  moduleItem('Parameterisation', 'Range', 'Spread evenly, or random', 'parameters', () => [
    'x',
    { from: 0, to: 1, count: 5 },
  ]),
  itemOf(
    'Parameterisation',
    'Spreadsheet',
    'Paste cells, or choose a file',
    MODULE_LOOKS.table,
    opening(TableDialog),
  ),
  moduleItem('Parameterisation', 'Paired lists', 'Parameters that vary together', 'zip', (data, block) => [
    '',
    { [freeValueName(data, block, 'a')]: [1, 2], [freeValueName(data, block, 'b')]: [10, 20] },
  ]),
  moduleItem('Parameterisation', 'Filter', 'Leaves combinations out', 'where', (data, block) => {
    const [name] = namesAfter(data, block).parameters;
    return ['', name === undefined ? 'true' : `${name} > 0`];
  }),
  moduleItem('Selection', 'Earlier file', 'One that a run has made', 'select', (_, block, model) => [
    'earlier.txt',
    { from: nearestSolver(model, block), file: 'stdout.txt' },
  ]),
  moduleItem('Selection', 'Table of runs', 'Their values, as a file', 'select', (data, block, model) => {
    const from = nearestSolver(model, block);
    const { parameters, results } = namesAfter(data, from, Object.fromEntries(previews.get()));
    return ['runs.csv', { from, table: ['run', ...parameters, ...results] }];
  }),
  moduleItem('Selection', 'Message', 'A value from another branch', 'receive', (data, block, { blocks }) => {
    const senders = [...blocks.values()].filter(
      ({ name, kind, cycle }) =>
        kind === 'solver' &&
        name !== block &&
        cycle === blocks.get(block)!.cycle &&
        !upstreamOf(blocks, name).includes(block),
    );
    const sender = senders.find(({ name }) => !upstreamOf(blocks, block).includes(name)) ?? senders.at(0);
    if (!sender)
      throw new Failure('There is no other block to send a message.', 'Add one at the start of the study.');
    const { results, parameters } = namesAfter(data, sender.name);
    const value = results.at(0) ?? parameters.at(0) ?? '1';
    return [nameFrom(value, 'message'), { from: sender.name, value }];
  }),
  itemOf(
    'Replacement',
    'Skeleton',
    'Vary numbers in an input file',
    MODULE_LOOKS.replace,
    opening(SkeletonDialog),
  ),
  itemOf(
    'Computation',
    'Command',
    'A program with arguments',
    BLOCK_LOOKS.solver,
    addComputation('', () => ({})),
  ),
  itemOf(
    'Computation',
    'Function',
    'A TypeScript function',
    FUNCTION_LOOK,
    addComputation('', () => ({ function: './analysis.ts#main' })),
  ),
];

export function usePalette(_: StudyModel, scope: readonly string[]): readonly StudyItem[] {
  const [found, entries, isInside] = [useComponents(), useStore(folderEntries), scope.length > 0];
  return useMemo(
    () => [...(isInside ? MODULES : BLOCKS), ...toolItems(found, entries)],
    [found, entries, isInside],
  );
}
