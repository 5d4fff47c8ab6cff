// An `@unordered` call may turn out to need the main thread after it has made requests. Its worker notes the responses, and
// the run in place is given those, so that the server hears each request once.
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { replayFetchResponses, type Head } from './fetch-responses.js';
import { replayHttpResponses } from './http-responses.js';

/** A request, and all of its response. */
export interface Exchange {
  readonly request: string;
  /** Its bytes are those on the connection, heads included. */
  readonly isRaw?: boolean;
  readonly sent: Uint8Array[];
  head?: Head;
  readonly received: Uint8Array[];
}

export const MOST_NOTED_BYTES = 16 << 20;
/** For how long a call that has been given up waits for the responses and programs that are under way. */
export const NOTES_PATIENCE_MS = 30_000;

/** The exchanges of one call on a worker. */
export class Notes {
  readonly complete: Exchange[] = [];
  /** Node aborts a response once it is garbage, and a run in place would then have to ask again. */
  readonly held: unknown[] = [];
  #bytes = 0;
  #hasLost = false;
  /** Those under way, each with a way to have its response read. */
  readonly #open = new Map<Exchange, () => void>();
  #onClose: (() => void) | undefined;

  get isFull(): boolean {
    return this.#bytes > MOST_NOTED_BYTES;
  }

  /** Whether a request may have been sent whose response is not noted, and not because it has failed. */
  get hasGaps(): boolean {
    return this.#hasLost || [...this.#open.keys()].some(({ sent, isRaw }) => !isRaw || sent.length > 0);
  }

  /** Whether a request has had no answer yet. One that waits for an idle connection may hold nothing of the event loop's. */
  get isWaiting(): boolean {
    return [...this.#open.keys()].some(({ head, received }) => head === undefined && received.length === 0);
  }

  /** Gives what must be called at its end, with whether the response is whole. */
  open(exchange: Exchange, drain: () => void): (isWhole: boolean) => void {
    this.#open.set(exchange, drain);
    return (isWhole) => {
      if (!this.#open.delete(exchange)) return;
      if (isWhole && !this.isFull) this.complete.push(exchange);
      this.#hasLost ||= this.isFull;
      this.#onClose?.();
    };
  }

  keep(list: Uint8Array[], chunk: Uint8Array): void {
    this.#bytes += chunk.length;
    if (this.isFull) this.held.length = 0;
    if (this.isFull) this.#onClose?.();
    else list.push(Buffer.from(chunk));
  }

  /** For a call whose own code will read no more. */
  async finish(): Promise<void> {
    if (this.#open.size === 0 || this.isFull) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      timer = setTimeout(resolve, NOTES_PATIENCE_MS);
      this.#onClose = () => {
        if (this.#open.size === 0 || this.isFull) resolve();
      };
      for (const drain of this.#open.values()) drain();
    });
    clearTimeout(timer);
  }
}

let notes: Notes | undefined;

/** Comes before each request on a worker. */
export function beginNotes(): void {
  notes ??= new Notes();
}

export function currentNotes(): Notes | undefined {
  return notes;
}

/** Those since this was last called. */
export function takeNotes(): Notes | undefined {
  const taken = notes;
  notes = undefined;
  return taken;
}

/** The boundary of a form is drawn at random. After a redirect, `fetch` draws another for the body alone. */
function withoutBoundary(request: string, body: readonly Uint8Array[] = []): string {
  const text = request + Buffer.concat(body).toString('latin1');
  const boundary = /boundary=([-\w]+)/.exec(text)?.[1];
  return boundary === undefined ? text : text.replace(/formdata-undici-\d+/g, '').replaceAll(boundary, '');
}

const waiting = new Set<Exchange>();
/** By `isRaw`: what ends the replay. */
const replays = new Map<boolean | undefined, () => void>();

function mayHave(request: string): boolean {
  const start = withoutBoundary(request);
  return [...waiting].some((each) => withoutBoundary(each.request) === start);
}

function take(request: string, sent: Uint8Array[]): Exchange | undefined {
  const whole = withoutBoundary(request, sent);
  const found = [...waiting].find((each) => withoutBoundary(each.request, each.sent) === whole);
  if (found) waiting.delete(found);
  return found;
}

/**
 * On the main thread: answers each of these requests once, until the result is called. `onUnused` hears if the body has
 * not made one of them again.
 */
export function replayResponses(exchanges: readonly Exchange[], onUnused: () => void): () => void {
  for (const exchange of exchanges) {
    const { isRaw } = exchange;
    waiting.add(exchange);
    if (!replays.has(isRaw))
      replays.set(isRaw, (isRaw ? replayHttpResponses : replayFetchResponses)(mayHave, take));
  }
  const end = (): void => {
    if (exchanges.filter((exchange) => waiting.delete(exchange)).length > 0) onUnused();
    if (waiting.size > 0) return;
    for (const stop of replays.values()) stop();
    replays.clear();
  };
  // A request that the body has not waited for reaches its connection in the next turn or two.
  return () => (exchanges.some((each) => waiting.has(each)) ? void setImmediate(setImmediate, end) : end());
}
