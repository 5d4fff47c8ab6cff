// What a master and a worker say to each other. Both have the same build, so none of it is a stored format.
import { serialize } from 'node:v8';
import type { Answer, Declared, FileRecord, Question } from '../../effects/files/types.js';
import type { Terminal } from '../../effects/io/terminal.js';
import type { Machine } from '../../machine.js';
import type { Manifest } from '../../manifest.js';
import type { FeedEntry } from '../../shared/feed.js';
import { CallState } from '../../shared/slots.js';
import { encodeReason } from '../../shared/reasons.js';
import type { Code } from './code/types.js';
import type { Reference } from './objects/reference.js';
import type { Depot } from './roster.js';

/** More than this of an order, a report or an answer goes round the broker. */
export const LARGEST_BODY_BYTES = 64 << 10;

/** The bytes themselves, or the object that holds them. */
export type Cargo = Uint8Array | Reference;

/** An object that a worker needs. The master supplies it if nobody else does. */
export interface Sought extends Reference {
  readonly holders: readonly Depot[];
  /** Where it lies on the master, if that may be a shared disk. */
  readonly path?: string | undefined;
}

/** Numbers one try of one call. AttemptId 0 stands for the run itself. */
export type AttemptId = number;

export interface RemoteRun {
  readonly program: string;
  readonly manifest: Manifest;
  readonly code: Code;
  readonly terminal: Terminal;
  /** The master's, which `TZ` need not name. */
  readonly timeZone: string;
  /** Those of the master's flags for Node that change what code does. */
  readonly flags: readonly string[];
  /** The variables that Node itself reads. */
  readonly basics: Record<string, string>;
  readonly machine: Machine;
  readonly hasCheckpoint: boolean;
}

/** `stamp` is set for a file on the master's own disk that has one. */
export interface Contents {
  readonly cargo: Cargo;
  readonly stamp?: string | undefined;
}

/** `installed` asks whether programs may use the worker's own thing at a path. */
export type FileQuestion = Question | 'content' | 'installed';
export type Fact = readonly [
  question: FileQuestion,
  path: string,
  answer: Answer | Contents | { error: string },
];

export interface SpanOrder {
  readonly length: number;
  /** Its old contents. None if it is renamed. */
  readonly pieces: readonly { readonly cargo: Cargo; readonly offset: number; readonly length: number }[];
  readonly isWritten: boolean;
  /** It is no typed array, but a block that the call reads whole. */
  readonly isBlock?: boolean;
}

/** The body of an order. */
export interface Inputs {
  readonly input: Cargo;
  /** For a frame: how many calls it holds, and the results of those that need not run. */
  readonly members?: number | undefined;
  readonly known?: Cargo | undefined;
  readonly spans?: readonly SpanOrder[] | undefined;
  /** With only the basic variables, and a digest of the others as `environment`. */
  readonly context?: string | undefined;
  readonly declared?: readonly Declared[] | undefined;
  /** The main program has come to the call, so it may have outside effects. */
  readonly isInTurn?: boolean | undefined;
  readonly facts?: readonly Fact[] | undefined;
  readonly umask?: number | undefined;
}

/** The body of a report. The bytes are payloads of the call's slot. */
export interface Results {
  readonly outcome: Uint8Array;
  readonly output?: Uint8Array | undefined;
  readonly earlyOutput?: Uint8Array | undefined;
  readonly conditions?: Uint8Array | undefined;
  /** The new contents of the spans that it writes. */
  readonly targets: readonly Cargo[];
  /** Each large piece has only its digest and its size. */
  readonly files?: FileRecord | undefined;
}

export type Inquiry =
  | { readonly about: 'file'; readonly question: FileQuestion; readonly path: string }
  /** Without a name, for all of them. `environment` is empty for the one that the master started with. */
  | { readonly about: 'variable'; readonly environment: string; readonly name?: string | undefined };

export interface Reply {
  readonly facts?: readonly Fact[];
  readonly variables?: Record<string, string>;
  /** The names of those that are there, and must not travel. */
  readonly withheld?: readonly string[];
  /** Why the call must run on the master. It completes "The task ...". */
  readonly refusal?: string;
}

export interface Order {
  readonly kind: 'order';
  readonly attempt: AttemptId;
  readonly task: number;
  readonly body: Cargo;
  readonly sought: readonly Sought[];
  /** The monitor wants to hear when it starts. */
  readonly isWatched?: boolean;
}

export interface Report {
  readonly kind: 'report';
  readonly attempt: AttemptId;
  readonly state: CallState;
  /** The slot that ran it, and the times on the worker's clock. */
  readonly thread: number;
  readonly started: number;
  readonly ended: number;
  readonly body: Cargo;
  /** What the worker keeps for the master until the attempt is closed. */
  readonly made: readonly Reference[];
}

/** The main program is waiting for this call. */
export interface Urge {
  readonly kind: 'urge';
  readonly attempt: AttemptId;
  /** Whether to send what it prints at once. */
  readonly follows: boolean;
  /** Whether the main thread could run it beside its other async calls. */
  readonly mayYield: boolean;
}

export type ToWorker =
  | { readonly kind: 'open'; readonly run: RemoteRun; readonly sought: readonly Sought[] }
  | Order
  /** `close` stops the call or lets go of its results. `recall` asks for it back, unless it has started. */
  | { readonly kind: 'close' | 'recall'; readonly attempt: AttemptId }
  | Urge
  | {
      readonly kind: 'reply';
      readonly attempt: AttemptId;
      readonly id: string;
      readonly body: Cargo;
      readonly sought: readonly Sought[];
    }
  | { readonly kind: 'unavailable'; readonly attempt: AttemptId; readonly digest: string };

export type ToMaster =
  | Report
  | { readonly kind: 'ready' | 'draining' }
  | { readonly kind: 'refused'; readonly reason: string }
  | { readonly kind: 'started'; readonly attempt: AttemptId; readonly thread: number }
  | { readonly kind: 'returned' | 'yielded'; readonly attempt: AttemptId }
  | { readonly kind: 'suspended'; readonly attempt: AttemptId; readonly earlyOutput: Uint8Array }
  | { readonly kind: 'printed'; readonly attempt: AttemptId; readonly entries: readonly FeedEntry[] }
  | { readonly kind: 'inquiry'; readonly attempt: AttemptId; readonly id: string; readonly inquiry: Inquiry }
  | { readonly kind: 'supply'; readonly attempt: AttemptId; readonly digest: string }
  | {
      readonly kind: 'fetched';
      readonly from: 'peer' | 'master';
      readonly bytes: number;
      readonly tookMs: number;
    };

/** `reason` completes "The task ...". */
export function abandonment(
  attempt: AttemptId,
  reason: string,
): Report & { readonly made: readonly never[] } {
  const body = serialize({ outcome: encodeReason(reason), targets: [] } satisfies Results);
  return {
    kind: 'report',
    attempt,
    state: CallState.Abandoned,
    thread: 0,
    started: 0,
    ended: 0,
    body,
    made: [],
  };
}

export function isReference(cargo: Cargo): cargo is Reference {
  return !(cargo instanceof Uint8Array);
}
