// A study as plain data, with every shorthand of its YAML spelled out.
import type { Values } from '../../../runtime/workflows/values.js';
import type {
  Gathering,
  Message,
  Modules,
  Parameterisation,
  Repetition,
} from '../../../runtime/workflows/gricol/modules.js';

/** The keys that lead to a part of the study, by which the reader finds its line. */
export type KeyPath = readonly (string | number)[];

export interface Study {
  readonly description?: string;
  /** The folder of results. */
  readonly output: string;
  readonly constants: Values;
  /** How many of each there are. */
  readonly licences: Readonly<Record<string, number | string>>;
  readonly blocks: readonly StudyBlock[];
}

export interface BlockConnection extends Omit<Gathering, 'within'> {
  readonly path: KeyPath;
  readonly from: string;
  /** A way out of a condition or a fork. */
  readonly way?: string | undefined;
  readonly kind: 'pipe' | 'barrier';
}

/** It waits for its sender as a barrier does, and brings a value in place of points. */
export interface MessageConnection extends BlockConnection, Message {}

interface Common {
  readonly name: string;
  readonly path: KeyPath;
  readonly description?: string;
  /** Without any, it starts the study, or a round of its cycle. */
  readonly after: readonly BlockConnection[];
}

export interface Solver extends Common, Parameterisation, Pick<Modules, 'select' | 'replace' | 'compute'> {
  readonly kind: 'solver';
  readonly receive: readonly MessageConnection[];
}

export type Signals = { readonly [Kind in 'stop' | 'cancel']?: readonly string[] };

/** Its ways are `then`, which is the default, and `else`. */
export interface Condition extends Common {
  readonly kind: 'condition';
  readonly test: string;
  readonly signal: Signals;
}

export interface ForkBlock extends Common {
  readonly kind: 'fork';
  /** The test of each way, or `true` for one that every point takes. */
  readonly ways: Readonly<Record<string, string | true>>;
}

export interface Merge extends Common {
  readonly kind: 'merge';
  readonly mode: 'any' | 'all';
}

export interface CycleBlock extends Common, Repetition {
  readonly kind: 'cycle';
  readonly blocks: readonly StudyBlock[];
  /** The barrier that ends a round. */
  readonly repeat: BlockConnection;
}

export type StudyBlock = Solver | Condition | ForkBlock | Merge | CycleBlock;

/** With `isKey`, it is the name at the end of the path that is wrong, and not its value. */
export type Complain = (path: KeyPath, code: string, message: string, fix: string, isKey?: boolean) => void;

export function allBlocks(blocks: readonly StudyBlock[]): StudyBlock[] {
  return blocks.flatMap((block) => (block.kind === 'cycle' ? [block, ...allBlocks(block.blocks)] : block));
}

export function waysOf(block: StudyBlock): string[] {
  return block.kind === 'condition' ? ['then', 'else'] : block.kind === 'fork' ? Object.keys(block.ways) : [];
}

/** Those that bring its points, and those that bring messages. */
export function connectionsInto(block: StudyBlock): readonly BlockConnection[] {
  return block.kind === 'solver' ? [...block.after, ...block.receive] : block.after;
}

/** The nearest solver blocks whose points or messages come to this one in a cycle's first round. */
export function solversBefore(block: StudyBlock, all: readonly StudyBlock[]): string[] {
  const named = (name: string): StudyBlock => all.find((each) => each.name === name)!;
  const sourcesOf = (each: StudyBlock): StudyBlock[] => {
    const cycle = all.find((other) => other.kind === 'cycle' && other.blocks.includes(each));
    const entering = cycle && each.after.length === 0 ? sourcesOf(cycle) : [];
    return [...connectionsInto(each).map(({ from }) => named(from)), ...entering];
  };
  const reached = new Set(sourcesOf(block));
  for (const each of reached) {
    if (each.kind === 'cycle') reached.add(named(each.repeat.from));
    else if (each.kind !== 'solver') for (const source of sourcesOf(each)) reached.add(source);
  }
  return [...reached].flatMap(({ kind, name }) => (kind === 'solver' ? name : []));
}

export function isProgram(block: StudyBlock): boolean {
  return block.kind === 'solver' && block.compute.modules.some((module) => module.function?.isProgram);
}

/** Each block after those that it follows. Blocks that follow each other in a ring are left out. */
export function inOrder(blocks: readonly StudyBlock[]): StudyBlock[] {
  const placed = new Map<string, StudyBlock>();
  const isReady = (block: StudyBlock): boolean =>
    !placed.has(block.name) && connectionsInto(block).every(({ from }) => placed.has(from));
  for (let next; (next = blocks.find(isReady));) placed.set(next.name, next);
  return [...placed.values()];
}
