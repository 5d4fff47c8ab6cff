import { posix } from 'node:path';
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
}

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

/** What the layers hold together. A folder comes before its contents. */
export function flatten(layers: readonly Layer[]): Map<string, LayerEntry> {
  const entries = new Map<string, LayerEntry>();
  for (const layer of layers) {
    for (const [name, entry] of entriesOf(layer)) {
      if (entry.kind === 'removed') entries.delete(name);
      else entries.set(name, entry);
    }
  }
  return entries;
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

/** Joins parallel branches. `start` is the directory from which they all began, within `depth` other branches. */
export function merge([start, ...branches]: readonly Directory[], depth: number): Directory {
  const changes = new Map<string, LayerEntry>();
  const made: LayerEntry[] = [];
  for (const { layers } of branches) {
    for (const [name, entry] of entriesOf(layers[depth + 1])) {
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
  return withChanges({ layers: start.layers, clock }, depth, changes, made);
}

function conflict(name: string, first: LayerEntry, second: LayerEntry): Error {
  const deed = ({ kind, by }: LayerEntry): string => `${by} ${kind === 'removed' ? 'removed' : 'wrote'} it`;
  return problem(
    `Parallel jobs changed ${JSON.stringify(name)} in different ways: ${deed(first)}, and ${deed(second)}.`,
    'Give each job a file name of its own, or run them one after the other.',
  );
}
