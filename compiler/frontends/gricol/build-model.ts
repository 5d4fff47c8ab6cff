// From the checked YAML to the model: spells out shorthands, and refuses keys that do not go together.
import path from 'node:path';
import type { Component } from '../../../runtime/workflows/component.js';
import type {
  Computation,
  ComputingModule,
  Selection,
  Source,
} from '../../../runtime/workflows/gricol/modules.js';
import { isRange } from '../../../runtime/workflows/gricol/sweep.js';
import { textOf } from '../../../runtime/workflows/values.js';
import type {
  MessageConnection,
  StudyBlock,
  Complain,
  BlockConnection,
  CycleBlock,
  KeyPath,
  Solver,
  Study,
} from './model.js';
import { type ImportComponent, withComponent } from './components.js';
import { defaultOutput } from './output.js';
import type { BlockText, ComputationText, ConnectionText, StudyText } from './schema.js';

const DEEPEST_CYCLES = 8;

/** The key that makes each kind of block, and the keys that only it may have. */
const KINDS = {
  compute: ['receive', 'table', 'zip', 'parameters', 'where', 'select', 'replace'],
  if: ['signal'],
  fork: [],
  merge: [],
  cycle: [],
};

/** The keys of a computing module that speak of the whole run. */
const OF_RUN = ['retries', 'limit', 'requires', 'resources'] as const;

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

function moduleOf(text: ComputationText, component: Component | undefined): ComputingModule {
  const { command, program, values, stdin, stdout, env, outputs, results, timeout, conda, container } = text;
  const [, file, name] = /^(.+)#(.+)$/.exec(text.function ?? program ?? '') ?? [];
  return {
    command: command?.map(textOf),
    component,
    with: mapValues(text.with, textOf),
    environment: (conda ?? container) === undefined ? undefined : { conda, container },
    function: file ? { file, name, isProgram: program !== undefined || undefined } : undefined,
    values,
    stdin,
    stdout,
    env: mapValues(env, textOf),
    outputs,
    results: Array.isArray(results)
      ? Object.fromEntries(results.map((result) => [result, {}]))
      : mapValues(results, (source) => ({ file: source.file, pattern: source.pattern, type: source.type })),
    timeout,
  };
}

class ModelBuilder {
  readonly licences: Record<string, number | string>;
  readonly #complain: Complain;
  readonly #import: ImportComponent;

  constructor({ licences }: StudyText, complain: Complain, importComponent: ImportComponent) {
    this.licences = { ...licences };
    this.#import = importComponent;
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
    // These need all their points at once.
    const waits =
      (text.cycle ?? text.receive) !== undefined ||
      text.merge === 'all' ||
      (typeof text.table === 'object' && text.table.from !== undefined) ||
      listOf(text.compute).some(({ program }) => program);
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
    if (typeof table === 'object') this.#needs(table, ['from'], ['columns'], [...at, 'table']);
    const receive = Object.entries(text.receive ?? {}).map(([name, given]): MessageConnection => {
      const { from: sender, value = name, ...rest } = typeof given === 'string' ? { from: given } : given;
      return {
        ...this.#connection({ barrier: sender, ...rest }, [...at, 'receive', name], true),
        name,
        value,
      };
    });
    return {
      kind: 'solver',
      receive,
      table:
        typeof table === 'string'
          ? { file: table }
          : table && { ...table, from: table.from ? listOf(table.from) : undefined },
      zip: zip.length > 0 ? zip : undefined,
      parameters,
      where,
      select,
      replace,
      compute: this.#computation(listOf(text.compute), [...at, 'compute']),
    };
  }

  #source(source: Source, at: KeyPath): void {
    if (!isRange(source)) return;
    this.#choose(source, ['step', 'count', 'random'], at);
    this.#needs(source, ['scale'], ['count', 'random'], at);
    this.#needs(source, ['seed'], ['random'], at);
    this.#needs(source, ['random'], ['seed'], at);
  }

  #computation(typed: readonly ComputationText[], at: KeyPath): Computation {
    for (const key of OF_RUN) {
      const [, second] = typed.flatMap((text, i) => (key in text ? [i] : []));
      if (second !== undefined)
        this.#complain(
          [...at, second, key],
          'conflict',
          `"${key}" speaks of the whole run, and an earlier module has it.`,
          'Keep one of them.',
          true,
        );
    }
    for (const [i, text] of typed.entries()) this.#checkModule(text, [...at, i]);
    const components = typed.map(({ component }, i) =>
      component ? this.#import(component, [...at, i, 'component']) : undefined,
    );
    const texts = typed.map((text, i) =>
      components[i] ? withComponent(text, components[i], this.licences, [...at, i], this.#complain) : text,
    );
    const ofRun = <Key extends (typeof OF_RUN)[number]>(key: Key): ComputationText[Key] =>
      (texts.find((_, i) => key in typed[i]) ?? texts.find((text) => text[key] !== undefined))?.[key];
    const [retries, limit, requires, resources] = [
      ofRun('retries'),
      ofRun('limit'),
      ofRun('requires'),
      ofRun('resources'),
    ];
    const licences = resources?.licences;
    const inputs = texts.flatMap((text, i) => this.#inputs(text, [...at, i, 'inputs']));
    const depends = texts.flatMap((text) => text.depends ?? []);
    const twice = inputs.find(([name, file]) =>
      inputs.some((other) => other[0] === name && other[1] !== file),
    );
    if (twice)
      this.#complain(
        at,
        'duplicate',
        `Two inputs have the name ${twice[0]} in the run's folder.`,
        'Write "inputs" as a mapping from NAME to PATH.',
      );
    return {
      modules: texts.map((text, i) => moduleOf(text, components[i])),
      inputs: inputs.length > 0 ? Object.fromEntries(inputs) : undefined,
      depends: depends.length > 0 ? depends : undefined,
      retries,
      limit,
      requires,
      resources: resources && {
        ...resources,
        licences: Array.isArray(licences) ? Object.fromEntries(licences.map((name) => [name, 1])) : licences,
      },
    };
  }

  #inputs({ inputs = [] }: ComputationText, at: KeyPath): (readonly [name: string, file: string])[] {
    if (!Array.isArray(inputs)) return Object.entries(inputs);
    const named = inputs.map((file) => [path.posix.basename(file), file] as const);
    if (named.some(([name]) => /^\.{0,2}$|\$\{|\}/.test(name)))
      this.#complain(
        at,
        'bad-value',
        "These inputs do not each give a fixed name of their own in the run's folder.",
        'Write "inputs" as a mapping from NAME to PATH.',
      );
    return named;
  }

  #checkModule(text: ComputationText, at: KeyPath): void {
    this.#choose(text, ['command', 'component', 'function', 'program'], at, 'A computation');
    this.#choose(text, ['conda', 'container'], at);
    this.#needs(
      text,
      ['stdin', 'stdout', 'env', 'timeout', 'conda', 'container'],
      ['command', 'component'],
      at,
    );
    this.#needs(text, ['values'], ['function', 'program'], at);
    this.#needs(text, ['with'], ['component'], at);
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

export function buildModel(
  text: StudyText,
  file: string,
  complain: Complain,
  importComponent: ImportComponent,
): Study {
  const { description, output = defaultOutput(file), constants = {} } = text;
  const builder = new ModelBuilder(text, complain, importComponent);
  const blocks = builder.blocks(text.blocks, ['blocks'], 0);
  return { description, output, constants, licences: builder.licences, blocks };
}
