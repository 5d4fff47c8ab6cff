// Parameterisation. All of it is pure, so that the scout can list a sweep's runs ahead of the program.
import { hash } from 'node:crypto';
import { ExperimentError, keyOf, REPLICATE, runId } from '../experiments/runs.js';
import {
  CORES_RULE,
  DURATION_RULE,
  MEMORY_RULE,
  readCores,
  readDuration,
  readMemory,
  type Resources,
} from '../resources.js';
import { numberOf, textOf, type Value, type Values } from '../values.js';
import { holds, UnknownName } from './expression.js';
import {
  MOST_RUNS,
  type Parameterisation,
  type Range,
  type Source,
  type StatedResources,
} from './modules.js';
import { pick, type RunSlot, type Slot } from './points.js';
import { resolve } from './template.js';

export interface Sweep extends Parameterisation {
  readonly block: string;
  readonly rows?: readonly Values[];
  /** The constants that its runs, or those before them, are given. They are part of a run's identity. */
  readonly uses?: readonly string[];
  /** The solver blocks whose every run starts this sweep once. */
  readonly fedBy?: readonly string[];
  readonly resources?: StatedResources | undefined;
  /** How many of each licence the study has. */
  readonly licences?: Readonly<Record<string, number | string>> | undefined;
  /** In a trial it makes only the first run that has these values, or with `false` none. */
  readonly only?: Readonly<Record<string, string>> | false;
}

/** Gives the rows of one factor of the cross product, from the values that the earlier factors chose. */
type Axis = (values: Values) => readonly Values[];

/** Doubles have 15 digits that survive a trip through decimal text, and sums of steps spoil the last. */
const DIGITS = 14;

export function tooManyRuns(what: string, count: number): ExperimentError {
  return new ExperimentError(
    `${what} ${count.toLocaleString('en')} runs, and the limit for a study is ${MOST_RUNS.toLocaleString('en')}.`,
    'Take larger steps, zip the parameters that vary together, or split the study.',
  );
}

function rangeValues(name: string, range: Range, values: Values): number[] {
  const refuse = (problem: string, fix: string): never => {
    throw new ExperimentError(`The range of ${name} ${problem}.`, fix);
  };
  const amount = (key: 'from' | 'to' | 'step' | 'count' | 'random' | 'seed'): number => {
    const value = resolve(range[key] ?? 1, values);
    return numberOf(value) ?? refuse(`has ${JSON.stringify(value)} for "${key}"`, 'Give a number.');
  };
  const [from, to, step] = [amount('from'), amount('to'), amount('step')];
  const isRandom = range.random !== undefined;
  const isStepped = !isRandom && range.count === undefined;
  if (isStepped && (step === 0 || (to - from) * step < 0))
    refuse(`never gets from ${from} to ${to} in steps of ${step}`, 'Give a step of the right sign.');
  const count = isStepped ? Math.floor((to - from) / step + 1e-9) + 1 : amount(isRandom ? 'random' : 'count');
  if (count > MOST_RUNS) throw tooManyRuns(`The range of ${name} makes`, count);
  if (!Number.isInteger(count) || count < 1)
    refuse(`asks for ${count} values`, 'Give a whole number from 1.');
  const isLog = range.scale === 'log';
  if (isLog && (from <= 0 || to <= 0)) refuse('is logarithmic, and reaches 0', 'Keep both ends above 0.');

  const magnitude = (value: number): number => Math.floor(Math.log10(Math.abs(value)));
  const tidy = (value: number): number => {
    if (Number.isSafeInteger(value)) return value;
    const digits = DIGITS - (isLog ? 0 : Math.max(magnitude(from), magnitude(to)) - magnitude(value));
    return digits < 1 ? 0 : Number(value.toPrecision(digits));
  };
  const between = (share: number): number =>
    isLog ? from * (to / from) ** share : from + (to - from) * share;
  const seed = amount('seed');
  // Each draw stands alone, so asking for more keeps those that were run before.
  const draw = (index: number): number =>
    Number.parseInt(hash('sha256', `${seed} ${name} ${index}`).slice(0, 13), 16) / 2 ** 52;
  const valueAt = (index: number): number => {
    if (isStepped) return from + index * step;
    if (!isRandom) return between(index / Math.max(1, count - 1));
    if (!range.whole || isLog) return between(draw(index));
    return Math.min(from, to) + Math.floor(draw(index) * (Math.abs(to - from) + 1));
  };
  return Array.from({ length: count }, (_, index) => (range.whole ? Math.round : tidy)(valueAt(index)) + 0);
}

export function isRange(source: Source): source is Range {
  return typeof source === 'object' && 'from' in source;
}

export function sourceValues(name: string, source: Source, values: Values): Value[] {
  if (isRange(source)) return rangeValues(name, source, values);
  return [source].flat().map((each) => resolve(each, values));
}

export function zipped(sources: Readonly<Record<string, Source>>, values: Values): Values[] {
  const columns = Object.entries(sources).map(([name, source]) => ({
    name,
    list: sourceValues(name, source, values),
  }));
  if (columns.some(({ list }) => list.length !== columns[0].list.length)) {
    const lengths = columns.map(({ name, list }) => `${name} has ${list.length}`).join(', ');
    throw new ExperimentError(`The lists of a zip differ in length: ${lengths}.`, 'Make them equally long.');
  }
  return columns[0].list.map((_, row) =>
    Object.fromEntries(columns.map(({ name, list }) => [name, list[row]])),
  );
}

/** Rows that were typed twice are replicates. Values that were computed and happen to be equal are one. */
function rowsOf(group: Readonly<Record<string, Source>>, values: Values): Values[] {
  const isComputed = (source: Source): boolean => isRange(source) || JSON.stringify(source).includes('${');
  const rows = zipped(group, values);
  return Object.values(group).every(isComputed)
    ? [...new Map(rows.map((row) => [keyOf(row), row])).values()]
    : rows;
}

function axesOf({ zip = [], parameters = {} }: Sweep, rows: readonly Values[] | undefined): Axis[] {
  const groups = [...zip, ...Object.entries(parameters).map(([name, source]) => ({ [name]: source }))];
  const axes = groups.map((group) => (values: Values) => rowsOf(group, values));
  return rows ? [() => rows, ...axes] : axes;
}

/** A run is known by its parameters, so equal ones get one more, which counts them. */
function numberReplicates(block: string, rows: Values[]): Values[] {
  const counts = new Map<string, number>();
  const numbers = rows.map(keyOf).map((key) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key)!);
  return counts.size === rows.length
    ? rows
    : rows.map((row, i) => ({ ...row, [block + REPLICATE]: numbers[i] }));
}

function* cross([axis, ...rest]: readonly Axis[], values: Values): Generator<Values> {
  if (axis === undefined) return yield {};
  for (const row of axis(values))
    for (const more of cross(rest, { ...values, ...row })) yield { ...row, ...more };
}

function firstWith(wanted: Readonly<Record<string, string>>, rows: readonly Values[]): Values[] {
  const pairs = Object.entries(wanted);
  const found = rows.find((row) => pairs.every(([name, text]) => textOf(row[name]) === text));
  if (found || pairs.length === 0) return found ? [found] : [];
  const point = pairs.map((pair) => pair.join('=')).join(' ');
  throw new ExperimentError(`No run has ${point}.`, 'Give values that --dry-run lists together.');
}

/** The parameters that a solver block adds, in each of its runs for one point. The scout cannot resume a generator. */
export function sweep(block: Sweep, from: Slot): Values[] {
  if (block.only === false) return [];
  const known = { ...from.constants, ...from.settled, ...from.parameters };
  const rows: Values[] = [];
  let count = 0;
  try {
    for (const own of cross(axesOf(block, block.table?.from ? from.rows : block.rows), known)) {
      if (++count > MOST_RUNS) throw tooManyRuns('The sweep has come to', count);
      if (block.where === undefined || holds(block.where, { ...known, ...own })) rows.push(own);
    }
    return block.only ? firstWith(block.only, rows) : numberReplicates(block.block, rows);
  } catch (error) {
    if (error instanceof UnknownName && from.isPending) return [];
    if (!(error instanceof ExperimentError)) throw error;
    throw new ExperimentError(`In the block ${block.block}: ${error.message}`, error.fix);
  }
}

export function resourcesOf({ block, resources = {}, licences = {} }: Sweep, values: Values): Resources {
  function read(
    what: string,
    given: Value | undefined,
    reader: typeof readCores,
    rule: string,
  ): number | undefined {
    if (given === undefined) return undefined;
    const text = textOf(resolve(given, values));
    const amount = reader(text);
    if (amount === undefined)
      throw new ExperimentError(`The block ${block} has "${text}" for ${what}.`, rule);
    return amount;
  }
  const held = Object.entries(resources.licences ?? {}).map(([name, given]) => {
    const [count, of] = [given, licences[name]].map((each) =>
      read(`the licence ${name}`, each, readCores, CORES_RULE)!,
    );
    if (count > of)
      throw new ExperimentError(
        `A run of ${block} needs ${count} licences of ${name}, and the study has ${of}.`,
        'Ask for fewer, or raise the number under the study\'s "licences".',
      );
    return [name, { count, of }];
  });
  return {
    cores: read('its cores', resources.cores, readCores, CORES_RULE),
    memoryGb: read('its memory', resources.memory, readMemory, MEMORY_RULE),
    seconds: read('its time', resources.time, readDuration, DURATION_RULE),
    licences: Object.fromEntries(held),
  };
}

export function slotOf(block: Sweep, { constants, settled, isPending, ...from }: Slot, own: Values): RunSlot {
  const parameters = { ...from.parameters, ...own };
  const identity = { ...parameters, ...pick(constants, block.uses ?? []) };
  const resources = block.resources && resourcesOf(block, { ...constants, ...parameters });
  return { constants, parameters, settled, isPending, identity, resources, id: runId(block.block, identity) };
}

/**
 * How many runs each block makes, as far as the constants tell. `sweeps` are in the order of their
 * connections. A factor that depends on other values counts as one.
 */
export function countRuns(sweeps: readonly Sweep[], constants: Values): Map<string, number> {
  const counts = new Map<string, number>();
  const lengthOf = (axis: Axis): number => {
    try {
      return axis(constants).length;
    } catch (error) {
      if (error instanceof UnknownName) return 1;
      throw error;
    }
  };
  for (const each of sweeps) {
    const starts = (each.fedBy ?? []).reduce((sum, block) => sum + counts.get(block)!, 0);
    counts.set(
      each.block,
      each.only === undefined
        ? axesOf(each, each.rows).reduce((product, axis) => product * lengthOf(axis), starts || 1)
        : Number(each.only !== false),
    );
  }
  return counts;
}
