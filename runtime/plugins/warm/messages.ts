// What a run and its resident process say to each other. Both have the same build, so none of it is a stored format.
import type { Socket } from 'node:net';
import { deserialize, serialize } from 'node:v8';
import type { Context } from '../../effects/io/context.js';
import type { Terminal } from '../../effects/io/terminal.js';
import type { Manifest } from '../../manifest.js';
import type { FeedEntry } from '../../shared/feed.js';
import type { CallState } from '../../shared/slots.js';
import type { OutsideReads } from '../checkpoint/record.js';
import type { Results } from '../cluster/messages.js';
import type { WarmSetup } from './setup.js';

export const HEARTBEAT_MS = 250;

/** A call is abandoned with these words if it must run in the program's own process, or on a fresh resident one. */
export const NEEDS_OWN_PROCESS = "needs the program's own process";
export const NEEDS_FRESH_PROCESS = 'would meet what an earlier run has set up';

/** What stays the same for the life of a resident process. It gets this as its argument. */
export interface ResidentSettings extends Pick<WarmSetup, 'link' | 'program' | 'cwd' | 'owner'> {
  readonly workers: number;
  readonly terminal: Terminal;
  readonly hasCheckpoint: boolean;
}

export interface WarmRun extends Pick<WarmSetup, 'idleMs' | 'limitBytes'> {
  readonly manifest: Manifest;
  readonly context: Context;
  readonly pid: number;
  readonly ppid: number;
  /** When the program's process started, by the time of day. */
  readonly startMs: number;
}

/** One try of a call. `serial` is the id of the thread that waits for it, a space, and a count of its tries. */
export interface Ticket {
  readonly worker: number;
  readonly serial: string;
}

export interface WarmOrder extends Ticket {
  readonly kind: 'order';
  /** Its number in the run, and the folder for its versions of files. */
  readonly call: number;
  readonly folder: string;
  readonly task: number;
  /** Its `Inputs`, as for a remote worker, and the files of the blocks that they name. */
  readonly body: Uint8Array;
  readonly files: Readonly<Record<string, string>>;
  readonly inherited: Uint8Array | undefined;
}

/** The main program has set these words of the worker. */
export interface Marks extends Ticket {
  readonly kind: 'marks';
  readonly accompanied: boolean;
  readonly watched: boolean;
}

export type ToResident =
  | { readonly kind: 'open'; readonly run: WarmRun }
  | WarmOrder
  | Marks
  | (Ticket & { readonly kind: 'close' });

/** `record` is its `FileRecord`, apart so that the contents in it can go to shared memory in one piece. */
export interface WarmResults extends Omit<Results, 'files' | 'targets'> {
  readonly targets: readonly Uint8Array[];
  readonly record?: Uint8Array | undefined;
}

export type CallNews =
  | { readonly kind: 'started' | 'returned' }
  | { readonly kind: 'pulses'; readonly count: number }
  | { readonly kind: 'suspended'; readonly earlyOutput: Uint8Array }
  | { readonly kind: 'printed'; readonly entries: readonly FeedEntry[] }
  | {
      readonly kind: 'report';
      readonly state: CallState;
      readonly tookMs: number;
      readonly body: Uint8Array;
      readonly reads: OutsideReads | undefined;
    };

export type FromResident =
  | { readonly kind: 'ready'; readonly earlierRuns: number }
  | { readonly kind: 'busy' | 'stale' | 'heartbeat' }
  | (Ticket & CallNews);

const HEADER_BYTES = 4;

export function sendOn(socket: Socket, message: ToResident | FromResident): void {
  const bytes = serialize(message);
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32LE(bytes.length);
  socket.cork();
  socket.write(header);
  socket.write(bytes);
  socket.uncork();
}

export function listenOn<Message>(socket: Socket, hear: (message: Message) => void): void {
  let [chunks, length, needed]: [Buffer[], number, number] = [[], 0, HEADER_BYTES];
  socket.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    if ((length += chunk.length) < needed) return;
    let rest = Buffer.concat(chunks);
    for (;;) {
      needed = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32LE());
      if (rest.length < needed || socket.destroyed) break;
      hear(deserialize(rest.subarray(HEADER_BYTES, needed)) as Message);
      rest = rest.subarray(needed);
    }
    [chunks, length] = [[rest], rest.length];
  });
}
