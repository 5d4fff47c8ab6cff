import { posix } from 'node:path';
import type { JobReport } from './call.js';
import { problem } from './errors.js';

/** What stands under one name. */
export interface LayerEntry {
  readonly kind: 'file' | 'folder' | 'link' | 'removed';
  /** A link's target, a small file's bytes in base64, or a larger file's hash. */
  readonly content: string;
  readonly mode?: number;
  /** Where a larger file's bytes are. Nobody writes there. */
  readonly source?: string;
  /** The `clock` of the first directory that had it. */
  readonly time?: number;
  /** The job that made it so. */
  readonly by?: string;
  /** Whether it came from that job's `ipdir`, and is still as it was there. */
  readonly isCopy?: boolean;
}

/** By relative path, with `/` between names. */
export type Entries = ReadonlyMap<string, LayerEntry>;

/** Entries as one text, which is far cheaper to send and to compare than as many objects. */
export interface Layer {
  readonly json: string;
}

/**
 * A directory as a value. The first layer is that of the workflow's own sequence. Each further one holds what a
 * parallel branch has changed in the layers before it, so branches share all that they leave alone.
 */
export interface Directory {
  readonly layers: readonly Layer[];
  /** The number of jobs in the longest chain that leads to it. */
  readonly clock: number;
  /** The sources that only its predecessors needed. */
  readonly obsolete: readonly string[];
  /** For a test: whether it printed anything. */
  readonly printed?: boolean;
  /** It stands for a round of a `while` that is not reached, and holds nothing. */
  readonly isSkipped?: boolean;
  /** A job before it has failed, so no more run in it. */
  readonly isBlocked?: boolean;
  /** In a dry run: a job before it that would run. */
  readonly awaits?: string | undefined;
  /** What became of the job that has left it. */
  readonly report?: JobReport;
}

/** How branches are joined. They lie within `depth` others, and their changes may go into a folder. */
export interface Joining {
  readonly depth: number;
  readonly folder?: string;
}

export const SKIPPED: Directory = { layers: [], clock: 0, obsolete: [], isSkipped: true };
export const FOLDER: LayerEntry = { kind: 'folder', content: '' };
export const REMOVED: LayerEntry = { kind: 'removed', content: '' };

const EMPTY: Layer = { json: '[]' };
const LONG_LAYER = 4096;
const REMEMBERED_LAYERS = 8;
/** The jobs of a loop are all given the same long layers. */
const remembered: { json: string; entries: Entries }[] = [];

/** Sorted, so that equal directories are equal values. */
export function toLayer(entries: Entries): Layer {
  return { json: JSON.stringify([...entries].sort(([a], [b]) => (a < b ? -1 : 1))) };
}

export function entriesOf({ json }: Layer = EMPTY): Entries {
  const known = remembered.find((each) => each.json === json);
  if (known) return known.entries;
  const entries = new Map(JSON.parse(json) as [string, LayerEntry][]);
  if (json.length > LONG_LAYER && remembered.push({ json, entries }) > REMEMBERED_LAYERS) remembered.shift();
  return entries;
}

/** What some layers hold together. Most jobs use few of many files, so they are joined only for one that needs all. */
export class Files {
  #all: Entries | undefined;

  constructor(readonly layers: readonly Entries[]) {}

  get(name: string): LayerEntry | undefined {
    const entry = this.layers.findLast((entries) => entries.has(name))?.get(name);
    return entry?.kind === 'removed' ? undefined : entry;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  /** A folder comes before its contents. */
  get all(): Entries {
    if (this.#all) return this.#all;
    const entries = new Map<string, LayerEntry>();
    for (const layer of this.layers) {
      for (const [name, entry] of layer) {
        if (entry.kind === 'removed') entries.delete(name);
        else entries.set(name, entry);
      }
    }
    return (this.#all = entries);
  }

  with(...layers: Entries[]): Files {
    return new Files([...this.layers, ...layers]);
  }
}

export function filesIn(layers: readonly Layer[]): Files {
  return new Files(layers.map((layer) => entriesOf(layer)));
}

export function flatten(layers: readonly Layer[]): Entries {
  return filesIn(layers).all;
}

export function isSame(a: LayerEntry = REMOVED, b: LayerEntry = REMOVED): boolean {
  return (
    a.kind === b.kind &&
    a.content === b.content &&
    a.mode === b.mode &&
    (a.source === undefined) === (b.source === undefined)
  );
}

export function sourcesOf(entries: Iterable<LayerEntry>): string[] {
  return [...entries].flatMap(({ source }) => source ?? []);
}

/** The directory after changes by a branch that lies within `depth` others. */
export function withChanges(
  { layers, clock }: Pick<Directory, 'layers' | 'clock'>,
  depth: number,
  changes: Entries,
  made: Iterable<LayerEntry> = changes.values(),
): Directory {
  const shared = Array.from({ length: depth }, (_, level) => layers[level] ?? EMPTY);
  const below = shared.map((layer) => entriesOf(layer));
  const own = new Map(entriesOf(layers[depth]));
  const candidates = new Set([...sourcesOf(own.values()), ...sourcesOf(made)]);
  for (const [name, entry] of changes) {
    // A change that has been undone is none.
    if (isSame(entry, below.findLast((entries) => entries.has(name))?.get(name))) own.delete(name);
    else own.set(name, entry);
  }
  for (const source of sourcesOf(own.values())) candidates.delete(source);
  return { layers: [...shared, toLayer(own)], clock, obsolete: [...candidates] };
}

/** Joins parallel branches. `start` is the directory from which they all began. */
export function merge(
  [start, ...branches]: readonly Directory[],
  { depth, folder: into }: Joining,
): Directory {
  if (start.isSkipped) return SKIPPED;
  const changes = new Map<string, LayerEntry>();
  const made: LayerEntry[] = [];
  for (const { layers } of branches) {
    const own = entriesOf(layers[depth + 1]);
    for (const [name, entry] of into === undefined ? own : movedInto(into, own, flatten(start.layers))) {
      const other = changes.get(name);
      if (other === undefined || (other.isCopy && !entry.isCopy)) changes.set(name, entry);
      else if (other.isCopy === entry.isCopy && !isSame(entry, other)) throw conflict(name, other, entry);
      made.push(entry);
    }
  }
  for (const [name, entry] of changes) {
    const folder = changes.get(posix.dirname(name));
    if (folder && folder.kind !== 'folder' && entry.kind !== 'removed') throw conflict(name, folder, entry);
  }
  const clock = branches.reduce((latest, branch) => Math.max(latest, branch.clock), 0);
  return {
    ...withChanges({ layers: start.layers, clock }, depth, changes, made),
    isBlocked: branches.some(({ isBlocked }) => isBlocked),
    awaits: branches.find(({ awaits }) => awaits !== undefined)?.awaits,
  };
}

/** The changes of a branch as new entries of a folder. What it has removed stays where it was. */
function movedInto(folder: string, changes: Entries, before: Entries): Entries {
  const moved = new Map<string, LayerEntry>();
  for (const [name, entry] of changes) {
    if (entry.kind === 'removed') continue;
    const place = `${folder}/${name}`;
    const target =
      entry.kind === 'link' &&
      !posix.isAbsolute(entry.content) &&
      posix.join(posix.dirname(name), entry.content);
    // A link to a file that stays behind must still lead to it.
    const staysBehind = target && !changes.has(target) && before.has(target);
    moved.set(
      place,
      staysBehind ? { ...entry, content: posix.relative(`/${posix.dirname(place)}`, `/${target}`) } : entry,
    );
    for (let above = posix.dirname(place); above !== '.'; above = posix.dirname(above))
      moved.set(above, FOLDER);
  }
  const clash = [...moved].find(
    ([name, { kind }]) => before.has(name) && (before.get(name)!.kind === 'folder') !== (kind === 'folder'),
  );
  if (clash)
    throw problem(
      `${JSON.stringify(clash[0])} would be both a file and a folder.`,
      'Give into another name.',
    );
  return moved;
}

function conflict(name: string, first: LayerEntry, second: LayerEntry): Error {
  const deed = ({ kind, by }: LayerEntry): string => `${by} ${kind === 'removed' ? 'removed' : 'wrote'} it`;
  return problem(
    `Parallel jobs changed ${JSON.stringify(name)} in different ways: ${deed(first)}, and ${deed(second)}.`,
    'Give each job a file name of its own, or each branch a folder: into "NAME" do ... endinto.',
  );
}
