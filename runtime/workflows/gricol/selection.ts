// Selection and replacement: what a run's folder holds before its computation starts.
import { hash, randomUUID } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { stringify } from 'csv-stringify/sync';
import type { PrivateFolder } from '../../effects/sandbox/private-folder.js';
import type { JobEnvironment } from '../environments.js';
import { type Digest, digestOf, ExperimentError, runFolder } from '../experiments/runs.js';
import { outsideView } from '../outside-view.js';
import { remoteWorker } from '../remote.js';
import { plainValues, textOf, type Value, type Values } from '../values.js';
import { evaluate, holds } from './expression.js';
import { CORES, type Modules, type Selection } from './modules.js';
import { type Ancestor, indexBy, type Item, pick, type Point, type RunSlot, valuesOf } from './points.js';
import { fill, fillBytes } from './template.js';
import { copyFromAny, type InputFile } from './workshop.js';

/** What is the same for every run of an execution. */
export interface SelectedSetting {
  /** The study's folder. */
  readonly home: string;
  /** The folder of results. */
  readonly output: string;
  /** The study's file. */
  readonly study: string;
  readonly isDryRun: boolean;
  /** The blocks whose finished runs are made again. */
  readonly forced: readonly string[];
  /** The study's `NODE_OPTIONS`, which its threads are started without. */
  readonly nodeOptions: string | undefined;
  /** By the JSON of their requests. */
  readonly environments: Readonly<Record<string, JobEnvironment | undefined>>;
  /** For remote workers, which cannot look: the records of reads that no longer hold, and why. */
  readonly stale: Readonly<Record<string, string>>;
  /** The folders in which remote runs leave files. Declaring them shows a run those that have not retired. */
  readonly inherits: string[];
  /** In ISO 8601. It also keeps a checkpoint from replaying a call of another execution, whose folder is gone. */
  readonly began: string;
}

/** The finished runs that `stored` selections choose from, by block. */
export type Stored = Readonly<Record<string, readonly Ancestor[]>>;

export type Input = InputFile | (Digest & { readonly bytes: Buffer });

/** Large inputs are shared by many runs, and each thread reads them once. */
const digests = new Map<string, Digest>();
export const LARGE_BYTES = 1 << 20;

/** The files at or below `start`, by their paths from it. */
export function filesBelow(start: string, entersLinks: boolean, prefix = ''): string[] {
  const here = path.join(start, prefix);
  const stats = statSync(here, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.isFile() ? [prefix] : [];
  if (!entersLinks && lstatSync(here).isSymbolicLink()) return [];
  return readdirSync(here)
    .sort()
    .flatMap((name) => filesBelow(start, entersLinks, path.posix.join(prefix, name)));
}

/** For the study's own files, which no run writes. */
export function digestOfSource(file: string): Digest {
  const stats = statSync(file);
  if (stats.size < LARGE_BYTES) return digestOf(file);
  const key = `${file} ${stats.size} ${stats.mtimeMs}`;
  if (!digests.has(key)) digests.set(key, digestOf(file));
  return digests.get(key)!;
}

export function sourceFiles(home: string, given: string): { name: string; source: string }[] {
  const start = path.resolve(home, given);
  const names = filesBelow(start, true);
  if (names.length === 0)
    throw new ExperimentError(`There is no file at ${given}.`, "Paths start from the study's folder.");
  return names.map((name) => ({ name, source: path.join(start, name) }));
}

function made(bytes: Buffer): Input {
  return { bytes, size: bytes.length, sha256: hash('sha256', bytes) };
}

export function bytesOf(input: Input): Buffer {
  if ('bytes' in input) return input.bytes;
  return outsideView(() => {
    const copy = path.join(remoteWorker()?.folder ?? tmpdir(), `superscalar-skeleton-${randomUUID()}`);
    try {
      copyFromAny(input, copy);
      return readFileSync(copy);
    } finally {
      rmSync(copy, { force: true });
    }
  });
}

export class RunInputs {
  /** By their names in the run's folder. */
  readonly inputs = new Map<string, Input>();
  /** Those of the point, and the selected ones. */
  readonly values: Record<string, Value>;
  /** The stored runs that were used. */
  readonly parents = new Set<string>();
  /** What has become of the skeletons. */
  readonly filled: Buffer[] = [];
  /** The files and folders that were copied or filled in. */
  readonly sources: string[] = [];
  readonly #output: string;
  readonly #item: Item;
  readonly #stored: Stored;

  constructor(
    { select = {}, replace = {}, compute }: Modules,
    item: { readonly slot: RunSlot; readonly point: Point },
    { home, output }: SelectedSetting,
    stored: Stored,
  ) {
    this.#output = output;
    this.#item = item;
    this.#stored = stored;
    const cores = item.slot.resources?.cores;
    this.values = { ...(cores && { [CORES]: cores }), ...valuesOf(item) };
    for (const [name, selection] of Object.entries(select)) this.#select(name, selection);
    for (const [target, given] of Object.entries(compute.inputs ?? {})) {
      for (const { name, source } of sourceFiles(home, this.#source(home, given)))
        this.inputs.set(path.posix.join(target, name), { places: [source], ...digestOfSource(source) });
    }
    for (const [name, skeleton] of Object.entries(replace)) {
      const bytes =
        typeof skeleton === 'string'
          ? readFileSync(path.resolve(home, this.#source(home, skeleton)))
          : bytesOf(this.inputs.get(skeleton.select)!);
      const filled = fillBytes(bytes, this.values);
      this.filled.push(filled);
      this.inputs.set(name, made(filled));
    }
  }

  write(folder: PrivateFolder): void {
    for (const [name, input] of this.inputs) {
      const place = path.posix.join('/', name);
      for (const { index } of place.matchAll(/(?!^)\//g))
        if (!folder.placed.has(place.slice(0, index))) folder.putFolder(place.slice(0, index));
      folder.putFile(place, (file) =>
        'bytes' in input ? writeFileSync(file, input.bytes) : copyFromAny(input, file),
      );
    }
  }

  #source(home: string, given: string): string {
    const name = fill(given, this.values);
    this.sources.push(path.resolve(home, name));
    return name;
  }

  #select(name: string, selection: Selection): void {
    const { value, file, files, table } = selection;
    const runs = this.#candidates(selection);
    if (table) this.inputs.set(name, made(Buffer.from(tabulate(name, table, runs))));
    else if (files !== undefined)
      for (const run of runs) this.#takeFile(path.posix.join(name, run.id, files), run, files);
    else if (file !== undefined) this.#takeFile(name, oneRun(`The selection ${name}`, selection, runs), file);
    else this.values[name] = evaluate(value!, oneRun(`The selection ${name}`, selection, runs).values);
  }

  #candidates({ from, stored, same = [], where }: Selection): Ancestor[] {
    const all =
      stored === undefined
        ? this.#item.point.ancestors.filter(({ block }) => from!.includes(block))
        : this.#stored[stored];
    const alike = indexBy(all, ({ values }) => pick(values, same))(pick(this.values, same));
    const runs = alike.filter(
      ({ values }) => where === undefined || holds(where, { ...this.values, ...values }),
    );
    if (stored !== undefined) for (const { id } of runs) this.parents.add(id);
    return runs;
  }

  #takeFile(name: string, run: Ancestor, file: string): void {
    this.inputs.set(name, fileOf(run, file, this.#output));
  }
}

/** The latest run of the first block that has any. */
export function oneRun(subject: string, { from, stored }: Selection, runs: readonly Ancestor[]): Ancestor {
  const blocks = from ?? [stored];
  const first = blocks.find((block) => runs.some((run) => run.block === block));
  const all = runs.filter(({ block }) => block === first);
  const latest = all.length > 1 ? all.filter(({ isOutdated }) => !isOutdated) : all;
  if (latest.length === 1) return latest[0];
  throw new ExperimentError(
    `${subject} needs one run of ${blocks.join(' or ')}, and finds ${latest.length || all.length}.`,
    all.length > 0
      ? 'Narrow it with "same" or "where", or select "files" or a "table".'
      : 'Check its "same" and "where".',
  );
}

export function fileOf({ id, block, files, staged }: Ancestor, file: string, output: string): InputFile {
  if (!Object.hasOwn(files, file)) {
    throw new ExperimentError(
      `The run ${id} of ${block} has no file ${file} to select.`,
      `Check the name, and list it among the "outputs" of ${block}.`,
    );
  }
  const folders = [staged ?? [], runFolder(output, block, id)].flat();
  return { ...files[file], places: folders.map((folder) => path.join(folder, file)) };
}

/** The table is for a program, so its text is exact and not made safe for spreadsheets. */
function tabulate(name: string, columns: readonly string[], runs: readonly Ancestor[]): string {
  const rows = runs.map(({ id, values }): Values => {
    const all = { run: id, ...values };
    return Object.fromEntries(columns.map((column) => [column, evaluate(column, all)]));
  });
  if (/\.json$/i.test(name)) return `${JSON.stringify(rows.map(plainValues))}\n`;
  return stringify([columns, ...rows.map((row) => columns.map((column) => textOf(row[column])))]);
}
