import fs from 'node:fs';
import { join } from 'node:path';
import { withDescriptor } from '../../../effects/files/store/disk.js';
import { listSegments, segmentPath, SIGNATURE, UNUSABLE, type Listed, type Listing } from './segment.js';

/** Holds the number of the last run that came to its end, and has the time of its start. */
const FINISHED = 'finished-run';
const SCRATCH = 'calls-being-pruned';
/** The start of the name of a list of what a worker had loaded. Each run that uses it renews its time. */
export const LOAD_LIST = 'loads-';
const CLOCK_SLACK_MS = 60_000;
const COPY_BYTES = 1 << 20;

/** The records in a checkpoint folder, for the process that holds its lock. */
export class Folder {
  readonly path: string;
  /** Runs are numbered from 1. */
  readonly nextRun: number;
  /** What was wrong with the segments. A torn tail is not: it is what a crash leaves. */
  readonly faults = new Set<'damaged' | 'other format'>();
  readonly #finishedRun: number;
  #segments: Listing[];

  /** Drops all that cannot be read. */
  constructor(path: string) {
    this.path = path;
    fs.rmSync(join(path, SCRATCH), { force: true });
    const found = listSegments(path);
    for (const segment of found) {
      if (segment.rest === 'damaged' || segment.rest === 'other format') this.faults.add(segment.rest);
      if (segment.records.length === 0) fs.rmSync(segmentPath(path, segment));
      else if (segment.rest !== 'nothing') fs.truncateSync(segmentPath(path, segment), segment.end);
    }
    this.#segments = found.filter(({ records }) => records.length > 0);
    const text = fs.existsSync(join(path, FINISHED)) ? fs.readFileSync(join(path, FINISHED), 'utf8') : '';
    this.#finishedRun = /^\d{1,9}\n$/.test(text) ? Number(text) : 0;
    const runs = this.#segments.flatMap(({ run, records }) => [run, ...records.map(({ use }) => use)]);
    this.nextRun = 1 + runs.reduce((a, b) => Math.max(a, b), this.#finishedRun);
  }

  get bytes(): number {
    return this.#segments.reduce((sum, { end }) => sum + end, 0);
  }

  usable(): Listed[] {
    return this.#segments.flatMap(({ records }) => records.filter(({ use }) => use !== UNUSABLE));
  }

  /** Keeps what the last finished run, and the runs since, have used. With `all`, keeps nothing. */
  prune(all = false): void {
    const isKept = ({ use }: Listed): boolean => !all && use !== UNUSABLE && use >= this.#finishedRun;
    for (const segment of this.#segments) {
      const kept = segment.records.filter(isKept);
      const file = segmentPath(this.path, segment);
      if (kept.length === 0) fs.rmSync(file);
      else if (kept.length < segment.records.length) rewrite(file, join(this.path, SCRATCH), kept);
    }
    this.#segments = listSegments(this.path);
    const timeOf = (name: string): number =>
      fs.statSync(join(this.path, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    for (const name of fs.readdirSync(this.path).filter((name) => name.startsWith(LOAD_LIST)))
      if (all || timeOf(name) < timeOf(FINISHED) - CLOCK_SLACK_MS) fs.rmSync(join(this.path, name));
  }
}

export function markFinished(folder: string, run: number, startMs: number): void {
  fs.writeFileSync(join(folder, FINISHED), `${run}\n`, { mode: 0o600 });
  fs.utimesSync(join(folder, FINISHED), startMs / 1000, startMs / 1000);
}

function rewrite(file: string, scratch: string, records: readonly Listed[]): void {
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  const copy = (from: number, to: number): void => {
    fs.writeFileSync(to, SIGNATURE);
    for (const { offset, size } of records) {
      for (let done = 0; done < size; done += COPY_BYTES) {
        const length = fs.readSync(from, buffer, 0, Math.min(COPY_BYTES, size - done), offset + done);
        fs.writeFileSync(to, buffer.subarray(0, length));
      }
    }
  };
  try {
    withDescriptor(file, 'r', (from) => withDescriptor(scratch, 'w', (to) => copy(from, to), 0o600));
    fs.renameSync(scratch, file);
  } finally {
    fs.rmSync(scratch, { force: true });
  }
}
