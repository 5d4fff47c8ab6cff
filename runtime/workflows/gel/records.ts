// What a checkpoint keeps of each job that has succeeded: what it read, and what it made. Any local thread may use it.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { digestOfText } from '../reads/facts.js';
import { type JobContext, type Reads, recordReads, type Uses, whyStale } from '../reads/index.js';
import type { Call } from './call.js';
import { type ContentStore, isUntouched, markUntouched } from './contents.js';
import { type Files, type LayerEntry, sourcesOf } from './directory.js';
import { type InputFact, textsUsed } from './inputs.js';

export interface JobOutcome {
  readonly inputs: readonly InputFact[];
  readonly changes: readonly (readonly [name: string, entry: LayerEntry])[];
  /** What it has printed on stdout and on stderr. */
  readonly streams: readonly [LayerEntry, LayerEntry];
}

/** On the disk, each source is a name in the store. */
export interface JobRecord extends JobOutcome {
  readonly format: typeof FORMAT;
  readonly command: string;
  /** The identity of its conda environment or container. */
  readonly environment: string | undefined;
  /** The names of the texts in the store. */
  readonly reads: Reads;
  /** The size of each of its files in the store. */
  readonly sizes: Readonly<Record<string, number>>;
}

const FORMAT = 1;
const MOST_TEXTS = 64;
const texts = new Map<string, string>();

export function recordFile({ folder }: ContentStore, key: string): string {
  return `${folder}/job-${key}.json`;
}

/** A kill leaves either the old file or the new one. */
export function writeWhole(file: string, text: string): void {
  const partial = `${file}.${randomUUID()}`;
  fs.writeFileSync(partial, text, { mode: 0o600 });
  fs.renameSync(partial, file);
}

/** Undefined if it is missing or damaged. */
export function readJson<Value>(file: string): Value | undefined {
  try {
    return fs.existsSync(file) ? (JSON.parse(fs.readFileSync(file, 'utf8')) as Value) : undefined;
  } catch {
    return undefined;
  }
}

function loadText({ folder }: ContentStore, name: string): string | undefined {
  const file = `${folder}/${name}`;
  if (texts.has(file)) return texts.get(file);
  const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  if (name !== `reads-${digestOfText(text)}`) return undefined;
  if (texts.size === MOST_TEXTS) texts.clear();
  texts.set(file, text);
  return text;
}

function saveText(store: ContentStore, text: string): string {
  const name = `reads-${digestOfText(text)}`;
  if (loadText(store, name) === undefined) writeWhole(path.join(store.folder, name), text);
  return name;
}

function mapReads({ variables, installed, files }: Reads, map: (text: string) => string): Reads {
  return { variables: map(variables), installed: map(installed), files: map(files) };
}

function withSources<Outcome extends JobOutcome>(outcome: Outcome, map: (source: string) => string): Outcome {
  const move = (entry: LayerEntry): LayerEntry =>
    entry.source === undefined ? entry : { ...entry, source: map(entry.source) };
  return {
    ...outcome,
    changes: outcome.changes.map(([name, entry]) => [name, move(entry)]),
    streams: outcome.streams.map(move),
  };
}

function contextOf({ home, ours, program, args, env }: Call): JobContext {
  return { home, ours, command: [program, ...args], env };
}

/** Resources, retries and the time-out are no part of it. */
function digestCommand(call: Call): string {
  const { home, program, exec, args, env, stdin, stdout, stderr, isTest, makes } = call;
  const text = JSON.stringify([program, exec, args, env, stdin, stdout, stderr, isTest, makes]);
  // The workflow can be moved with its checkpoint.
  return digestOfText(text.replaceAll(JSON.stringify(`${home}/`).slice(0, -1), '"\0/'));
}

/** `uses` is undefined for a job that was not watched. `more` are paths outside its directory that count too. */
export function saveRecord(
  call: Call,
  outcome: JobOutcome,
  uses: Uses | undefined,
  more: readonly string[] = [],
): void {
  const { store, sharedFolder, stdin } = call;
  const unseen = [(!uses || uses.isPartial) && sharedFolder, stdin?.startsWith('/') && stdin].filter(
    (each) => typeof each === 'string',
  );
  const reads = mapReads(recordReads(contextOf(call), uses, [...more, ...unseen]), (text) =>
    saveText(store, text),
  );
  const sources = sourcesOf([...outcome.changes.map(([, entry]) => entry), ...outcome.streams]);
  const sizes = Object.fromEntries(sources.map((file) => [path.basename(file), markUntouched(file)]));
  const record: JobRecord = {
    format: FORMAT,
    command: digestCommand(call),
    environment: call.environment?.identity,
    reads,
    sizes,
    ...outcome,
  };
  writeWhole(recordFile(store, call.key), JSON.stringify(withSources(record, (file) => path.basename(file))));
}

export function loadRecord(store: ContentStore, key: string): JobRecord | undefined {
  const record = readJson<JobRecord>(recordFile(store, key));
  return record?.format === FORMAT ? withSources(record, (name) => `${store.folder}/${name}`) : undefined;
}

/**
 * Why the job must run even if its directory is as it was, in words that complete "It runs because ...". Its `files`
 * may be unknown so far.
 */
export function whyOutdated(
  record: JobRecord | undefined,
  call: Call,
  files: Files | undefined,
): string | undefined {
  const { store } = call;
  if (call.isForced) return 'it is forced';
  if (!record) return store.lasts ? 'no earlier run of it has succeeded' : 'there is no checkpoint';
  if (record.command !== digestCommand(call)) return 'its command has changed';
  if (record.environment !== call.environment?.identity) return 'its environment has changed';
  const reads = mapReads(record.reads, (name) => loadText(store, name) ?? '');
  const isWhole = Object.entries(record.sizes).every(([name, size]) =>
    isUntouched(`${store.folder}/${name}`, size),
  );
  if (!isWhole || Object.values(reads).includes('')) return 'the checkpoint has lost one of its files';
  let own: string[] | undefined;
  return whyStale(reads, contextOf(call), () => files && (own ??= textsUsed(record.inputs, files)));
}
