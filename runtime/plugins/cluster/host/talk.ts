// What a worker's daemon, the process that it keeps for a run, and that process's threads say to each other.
import type { Setup } from '../../../shared/board.js';
import type {
  Cargo,
  Fact,
  Inquiry,
  Order,
  Reply,
  Report,
  RemoteRun,
  AttemptId,
  ToMaster,
  Urge,
} from '../messages.js';
import type { Reference } from '../objects/reference.js';

/** The file of each object, by digest. */
export type Files = Readonly<Record<string, string>>;

export type ToSession =
  | {
      readonly kind: 'open';
      readonly run: RemoteRun;
      readonly slots: number;
      readonly folder: string;
      readonly files: Files;
    }
  | { readonly kind: 'order'; readonly order: Order; readonly files: Files }
  | { readonly kind: 'close' | 'recall'; readonly attempt: AttemptId }
  | Urge
  | { readonly kind: 'reply'; readonly id: string; readonly body: Cargo; readonly files: Files };

/** A new object, in a file for the cache to take over. */
export type Made = Reference & { readonly file: string };

export type FromSession =
  Exclude<ToMaster, Report> | (Omit<Report, 'made'> & { readonly made: readonly Made[] });

export interface SessionSetup extends Setup {
  /** Where the code lies. */
  readonly root: string;
  readonly basics: RemoteRun['basics'];
  readonly machine: RemoteRun['machine'];
  readonly hasCheckpoint: boolean;
  /** A word for each thread, on which it waits for a reply. */
  readonly futexes: SharedArrayBuffer;
}

/** What a call is known to see of the master's files. */
export interface Knowledge {
  readonly facts: readonly Fact[];
  readonly files: Files;
}

export interface ThreadInquiry {
  readonly id: string;
  readonly call: number;
  readonly inquiry: Inquiry;
}

export interface ThreadReply extends Reply {
  readonly id: string;
  readonly files?: Files;
}

export function lineName(thread: number): string {
  return `superscalar-line-${thread}`;
}

/** Sends the items that gather in one turn of the event loop as one list. */
export function batching<Item>(send: (items: Item[]) => void): (item: Item) => void {
  let items: Item[] = [];
  return (item) => {
    if (items.push(item) > 1) return;
    setImmediate(() => {
      const batch = items;
      items = [];
      send(batch);
    });
  };
}
