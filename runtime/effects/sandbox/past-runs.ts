// An `@unordered` call may turn out to need the main thread after a program of its own has had an outside effect. Its
// worker notes what the program printed and wrote, and the run in place is given that, so that the program runs once.
import { setTimeout } from 'node:timers/promises';
import { digestOf, bytesOf, sizeOf } from '../files/store/content.js';
import type { Transaction } from '../files/store/transaction.js';
import type { Change, FileEntry, FileRecord, Observation } from '../files/types.js';
import { MOST_NOTED_BYTES, NOTES_PATIENCE_MS } from '../io/responses.js';

/** What a call had written to a file when it started a program. The run in place may write something else, such as a random id. */
export interface WrittenInput {
  readonly path: string;
  /** Set if the call only appended these bytes. */
  readonly tailBytes: number | undefined;
  readonly digest: string;
}

export type OwnFile = FileEntry & { readonly path: string };

/** The call's own files as they are now. */
export function ownFilesOf(files: Transaction): OwnFile[] {
  return files.ownPaths().flatMap((path) => {
    const entry = files.own(path)!;
    return entry.kind === 'file' ? { ...entry, path, content: [...entry.content] } : [];
  });
}

/** A program that has ended. It needs none of its call's staged files, which are gone before the run in place. */
export interface PastRun {
  readonly command: string;
  readonly status: number;
  readonly stdout: Uint8Array;
  readonly stderr: Uint8Array;
  /** The program's own changes, with all that its call had observed by then. */
  readonly files: FileRecord;
  readonly inputs: readonly WrittenInput[];
}

const POLL_MS = 5;

function withoutContent(observation: Observation): Observation {
  return observation.question === 'content'
    ? { ...observation, question: 'digest', answer: digestOf(observation.answer) }
    : observation;
}

/** The programs of one call on a worker that were allowed outside effects. */
export class RunNotes {
  readonly complete: PastRun[] = [];
  #running = 0;
  #bytes = 0;
  #hasLost = false;

  /** Whether one may have had an effect, and is not noted. */
  get hasGaps(): boolean {
    return this.#hasLost || this.#running > 0;
  }

  open(): void {
    this.#running++;
  }

  /** `isLost` says that it has had an effect, and that its run could not be taken over. */
  close(isLost: boolean): void {
    this.#running--;
    this.#hasLost ||= isLost;
  }

  add(
    command: string,
    status: number,
    output: Buffer[][],
    changes: Change[],
    files: Transaction,
    used: OwnFile[],
  ): void {
    const contents = changes.flatMap((change) => ('content' in change ? change.content : []));
    this.#bytes += sizeOf([...output.flat(), ...contents]);
    if (this.#bytes > MOST_NOTED_BYTES) return void (this.#hasLost = true);
    const [stdout, stderr] = output.map((chunks) => Buffer.concat(chunks));
    const record: FileRecord = {
      complete: true,
      observations: files.observer.observations.map(withoutContent),
      umask: files.staging.umask,
      changes: changes.map((change) =>
        'content' in change ? { ...change, content: [bytesOf(change.content)] } : change,
      ),
      entries: [],
      folder: files.staging.folder,
      stagedBytes: undefined,
    };
    const inputs = used.map(({ path, content, appends }) => ({
      path,
      tailBytes: appends ? sizeOf(content) : undefined,
      digest: digestOf(content),
    }));
    this.complete.push({ command, status, stdout, stderr, files: record, inputs });
  }

  /** For a call that has been given up. */
  async finish(): Promise<void> {
    for (let waited = 0; this.#running > 0 && waited < NOTES_PATIENCE_MS; waited += POLL_MS)
      await setTimeout(POLL_MS);
  }
}

let notes: RunNotes | undefined;

/** Begins a call. Only one that may act ahead of its turn takes notes. */
export function beginRunNotes(isWanted: boolean): void {
  notes = isWanted ? new RunNotes() : undefined;
}

export function currentRunNotes(): RunNotes | undefined {
  return notes;
}
