// From the checked YAML to the model: spells out shorthands, and refuses keys that do not go together.
import path from 'node:path';
import type { Computation, Selection, Source } from '../../../runtime/workflows/gricol/modules.js';
import type { StudyBlock, Complain, BlockConnection, CycleBlock, KeyPath, Solver, Study } from './model.js';
import { defaultOutput } from './output.js';
import type { BlockText, ComputationText, ConnectionText, StudyText } from './schema.js';

const DEEPEST_CYCLES = 8;

/** The key that makes each kind of block, and the keys that only it may have. */
const KINDS = {
  compute: ['table', 'zip', 'parameters', 'where', 'select', 'replace'],
  if: ['signal'],
  fork: [],
  merge: [],
  cycle: [],
};

function listOf<T>(given: T | T[] | undefined): T[] {
  return given === undefined ? [] : Array.isArray(given) ? given : [given];
}

function mapValues<T, U>(
  record: Record<string, T> | undefined,
  change: (value: T, key: string) => U,
): Record<string, U> | undefined {
  return (
    record && Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))
  );
}

class ModelBuilder {
  readonly #complain: Complain;

  constructor(complain: Complain) {
    this.#complain = complain;
  }

  blocks(texts: Record<string, BlockText>, at: KeyPath, depth: number): StudyBlock[] {
    if (Object.keys(texts).length === 0)
      this.#complain(at, 'no-blocks', 'There are no blocks.', 'Add one that has "compute".');
    return Object.entries(texts).flatMap(
      ([name, text]) => this.#block(name, text, [...at, name], depth) ?? [],
    );
  }

  #block(name: string, text: BlockText, at: KeyPath, depth: number): StudyBlock | undefined {
    if (!this.#choose(text, Object.keys(KINDS), at, `The block ${name}`)) return undefined;
    for (const [kind, keys] of Object.entries(KINDS)) this.#needs(text, keys, [kind], at);
    // These two need all their points at once.
    const waits = text.cycle !== undefined || text.merge === 'all';
    const after = listOf(text.after).map((each, i) => this.#connection(each, [...at, 'after', i], waits));
    const common = { name, path: at, description: text.description, after };
    if (text.merge) return { ...common, kind: 'merge', mode: text.merge };
    if (text.cycle && depth === DEEPEST_CYCLES) {
      this.#complain(
        at,
        'too-deep',
        `Cycles are nested more than ${DEEPEST_CYCLES} deep.`,
        'Put some of them one after another.',
      );
      return undefined;
    }
    if (text.cycle) return { ...common, ...this.#cycle(text.cycle, [...at, 'cycle'], depth) };
    if (text.fork) {
      const ways = Array.isArray(text.fork)
        ? Object.fromEntries(text.fork.map((way) => [way, true as const]))
        : text.fork;
      return { ...common, kind: 'fork', ways };
    }
    if (text.if !== undefined) {
      const signal = { stop: listOf(text.signal?.stop), cancel: listOf(text.signal?.cancel) };
      return { ...common, kind: 'condition', test: text.if, signal };
    }
    return { ...common, ...this.#solver(text, at) };
  }

  #cycle(
    text: NonNullable<BlockText['cycle']>,
    at: KeyPath,
    depth: number,
  ): Omit<CycleBlock, 'name' | 'path' | 'after'> {
    const blocks = this.blocks(text.blocks, [...at, 'blocks'], depth + 1);
    const repeat = this.#connection(
      text.repeat ?? Object.keys(text.blocks).at(-1) ?? '',
      [...at, 'repeat'],
      true,
    );
    return { ...text, kind: 'cycle', counter: text.counter ?? 'round', blocks, repeat };
  }

  #connection(text: ConnectionText, at: KeyPath, waits: boolean): BlockConnection {
    const { barrier, ...gathering } = typeof text === 'string' ? { barrier: text } : text;
    const [from, way] = barrier.split('.');
    this.#choose(gathering, ['lowest', 'highest'], at);
    this.#needs(gathering, ['keep'], ['lowest', 'highest'], at);
    return {
      path: at,
      from,
      way,
      kind: waits || typeof text !== 'string' ? 'barrier' : 'pipe',
      ...gathering,
    };
  }

  #solver(text: BlockText, at: KeyPath): Omit<Solver, 'name' | 'path' | 'after'> {
    const { table, parameters, where, replace } = text;
    const zip = listOf(text.zip);
    for (const [i, group] of zip.entries()) {
      if (Object.keys(group).length === 0)
        this.#complain(
          [...at, 'zip', i],
          'missing-key',
          'The zip is empty.',
          'Give it lists of equal length.',
        );
      mapValues(group, (source, name) => this.#source(source, [...at, 'zip', i, name]));
    }
    mapValues(parameters, (source, name) => this.#source(source, [...at, 'parameters', name]));
    const select = mapValues(text.select, ({ from, ...rest }, name): Selection => {
      const selection = { ...(from && { from: listOf(from) }), ...rest };
      this.#choose(selection, ['from', 'stored'], [...at, 'select', name], `The selection ${name}`);
      this.#choose(
        selection,
        ['value', 'file', 'files', 'table'],
        [...at, 'select', name],
        `The selection ${name}`,
      );
      return selection;
    });
    return {
      kind: 'solver',
      table: typeof table === 'string' ? { file: table } : table,
      zip: zip.length > 0 ? zip : undefined,
      parameters,
      where,
      select,
      replace,
      compute: this.#computation(text.compute!, [...at, 'compute']),
    };
  }

  #source(source: Source, at: KeyPath): void {
    if (typeof source !== 'object' || !('from' in source)) return;
    this.#choose(source, ['step', 'count', 'random'], at);
    this.#needs(source, ['scale'], ['count', 'random'], at);
    this.#needs(source, ['seed'], ['random'], at);
    this.#needs(source, ['random'], ['seed'], at);
  }

  #computation(text: ComputationText, at: KeyPath): Computation {
    this.#choose(text, ['command', 'function'], at, 'A computation');
    this.#needs(text, ['stdin', 'env', 'timeout'], ['command'], at);
    this.#needs(text, ['values'], ['function'], at);
    const { command, function: called, env, inputs, results } = text;
    const mark = called?.lastIndexOf('#');
    const named = Array.isArray(inputs)
      ? Object.fromEntries(inputs.map((file) => [path.posix.basename(file), file]))
      : inputs;
    if (
      Array.isArray(inputs) &&
      (Object.keys(named!).length < inputs.length ||
        Object.keys(named!).some((name) => /^\.{0,2}$|\$\{|\}/.test(name)))
    ) {
      this.#complain(
        [...at, 'inputs'],
        'bad-value',
        "These inputs do not each give a fixed name of their own in the run's folder.",
        'Write "inputs" as a mapping from NAME to PATH.',
      );
    }
    return {
      ...text,
      command: command?.map(String),
      function:
        called === undefined ? undefined : { file: called.slice(0, mark), name: called.slice(mark! + 1) },
      env: mapValues(env, String),
      inputs: named,
      results: Array.isArray(results) ? Object.fromEntries(results.map((name) => [name, {}])) : results,
    };
  }

  /** At most one of `keys` may be there. With a `subject`, one must be. */
  #choose(text: object, keys: readonly string[], at: KeyPath, subject?: string): boolean {
    const [first, second] = keys.filter((key) => key in text);
    if (second)
      this.#complain(
        [...at, second],
        'conflict',
        `"${second}" does not go with "${first}".`,
        'Keep one of them.',
        true,
      );
    else if (!first && subject)
      this.#complain(
        at,
        'missing-key',
        `${subject} is not complete.`,
        `Give it one of ${keys.map((key) => `"${key}"`).join(', ')}.`,
      );
    return first !== undefined && second === undefined;
  }

  #needs(text: object, keys: readonly string[], anyOf: readonly string[], at: KeyPath): void {
    if (anyOf.some((key) => key in text)) return;
    const wanted = anyOf.map((key) => `"${key}"`).join(' or ');
    for (const key of keys.filter((each) => each in text))
      this.#complain(
        [...at, key],
        'conflict',
        `"${key}" needs ${wanted} beside it.`,
        `Add ${wanted}, or remove "${key}".`,
        true,
      );
  }
}

export function buildModel(text: StudyText, file: string, complain: Complain): Study {
  const { description, output = defaultOutput(file), constants = {} } = text;
  return {
    description,
    output,
    constants,
    blocks: new ModelBuilder(complain).blocks(text.blocks, ['blocks'], 0),
  };
}
