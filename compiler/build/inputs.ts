import { hash } from 'node:crypto';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';

/** The questions that a build asks of the disk. Each has an answer for any path. */
const QUESTIONS = {
  kind(file: string): string {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return 'absent';
    return stats.isDirectory() ? 'directory' : 'file';
  },
  target: (file: string): string => realpathSync.native(file),
  listing: (folder: string): string => readdirSync(folder).join('/'),
  content: (file: string): string => hash('sha1', readFileSync(file)),
};

type DiskQuestion = keyof typeof QUESTIONS;

export type BuildObservation = readonly [question: DiskQuestion, file: string, answer: string];

function ask(question: DiskQuestion, file: string): string {
  try {
    return QUESTIONS[question](file);
  } catch {
    return 'absent';
  }
}

/** Records what a build learnt from the disk, including which files were not there. */
export class BuildInputs {
  private readonly seen = new Map<string, BuildObservation>();

  /** `texts` stand in for the contents of some source files, by their real paths. */
  constructor(readonly texts: ReadonlyMap<string, string> = new Map()) {}

  isFile(file: string): boolean {
    return this.observe('kind', file) === 'file';
  }

  isDirectory(file: string): boolean {
    return this.observe('kind', file) === 'directory';
  }

  realPath(file: string): string {
    const target = this.observe('target', file);
    return target === 'absent' ? file : target;
  }

  /** Call before reading the file, so that a change in between shows as a change. */
  willRead(file: string): void {
    this.observe('content', file);
  }

  willList(folder: string): void {
    this.observe('listing', folder);
  }

  get observations(): BuildObservation[] {
    return [...this.seen.values()];
  }

  private observe(question: DiskQuestion, file: string): string {
    const key = `${question} ${file}`;
    const observation = this.seen.get(key) ?? [question, file, ask(question, file)];
    this.seen.set(key, observation);
    return observation[2];
  }
}

export function stillHold(observations: readonly BuildObservation[]): boolean {
  return observations.every(([question, file, answer]) => ask(question, file) === answer);
}
