// An `@unordered` call may turn out to need the main thread after it has made requests. Its worker notes what `fetch` has
// received, and the run in place is given that, so that the server hears each request once. Both happen in the dispatcher
// beneath `fetch`, which has two sets of names for its callbacks.
import { setImmediate } from 'node:timers';

type Callback = (...values: unknown[]) => unknown;
type Handler = Record<string, Callback | undefined>;

interface Outgoing {
  readonly method: string;
  readonly origin: string;
  readonly path: string;
  readonly headers: unknown;
  readonly body?: AsyncIterable<Uint8Array> | Uint8Array | null;
}

interface Dispatcher {
  dispatch(request: Outgoing, handler: Handler): boolean;
}

/** A request, and all of its response. */
export interface Exchange {
  readonly request: string;
  readonly sent: Uint8Array[];
  head?: {
    readonly status: unknown;
    readonly rawHeaders: unknown;
    readonly headers: unknown;
    readonly text: unknown;
  };
  readonly received: Uint8Array[];
}

export const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const MOST_BYTES = 16 << 20;
const BOUNDARY = /formdata-undici-\d+/g;

function loadDispatcher(): Dispatcher {
  Reflect.get(globalThis, 'Response');
  return DISPATCHERS.map((key) => Reflect.get(globalThis, key) as Dispatcher | undefined).findLast(Boolean)!;
}

function describe({ method, origin, path, headers }: Outgoing): string {
  return JSON.stringify([method, origin, path, headers]);
}

/** The boundary of a form is drawn at random. */
function withoutBoundary(request: string, body: readonly Uint8Array[] = []): string {
  return (request + Buffer.concat(body).toString('latin1')).replace(BOUNDARY, '');
}

function chunksOf({ body }: Outgoing): AsyncIterable<Uint8Array> | Uint8Array[] {
  return body instanceof Uint8Array ? [body] : (body ?? []);
}

let noted: { readonly exchanges: Exchange[]; bytes: number } | undefined;
let isNoting = false;

/** Comes before each `fetch` on a worker. */
export function noteResponses(): void {
  noted ??= { exchanges: [], bytes: 0 };
  if (isNoting) return;
  isNoting = true;
  const dispatcher = loadDispatcher();
  const dispatch = dispatcher.dispatch.bind(dispatcher);
  dispatcher.dispatch = (request, handler) => {
    const notes = noted;
    if (notes === undefined) return dispatch(request, handler);
    const exchange: Exchange = { request: describe(request), sent: [], received: [] };
    const keep = (list: Uint8Array[], chunk: unknown): void => {
      if ((notes.bytes += (chunk as Uint8Array).length) <= MOST_BYTES)
        list.push(Buffer.from(chunk as Uint8Array));
    };
    const copy = (raw: unknown): unknown =>
      Array.isArray(raw) ? raw.map((each: Buffer) => Buffer.from(each)) : raw;
    const end = (): unknown => notes.bytes <= MOST_BYTES && notes.exchanges.push(exchange);
    const listeners: Record<string, Callback> = {
      onHeaders: (status, raw, _, text) =>
        (exchange.head = { status, rawHeaders: copy(raw), headers: {}, text }),
      onResponseStart: (control, status, headers, text) =>
        (exchange.head = {
          status,
          rawHeaders: copy((control as { rawHeaders?: unknown }).rawHeaders),
          headers,
          text,
        }),
      onData: (chunk) => keep(exchange.received, chunk),
      onResponseData: (_, chunk) => keep(exchange.received, chunk),
      onComplete: end,
      onResponseEnd: end,
    };
    for (const [name, listener] of Object.entries(listeners)) {
      const own = handler[name];
      if (own) handler[name] = (...values) => (listener(...values), own.apply(handler, values));
    }
    async function* send(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunksOf(request)) yield (keep(exchange.sent, chunk), chunk);
    }
    return dispatch(request.body ? { ...request, body: send() } : request, handler);
  };
}

/** Those that are complete, since this was last called. */
export function takeResponses(): Exchange[] | undefined {
  const exchanges = noted?.exchanges;
  noted = undefined;
  return exchanges?.length ? exchanges : undefined;
}

function answer(handler: Handler, { head, received }: Exchange): void {
  const { status, rawHeaders, headers, text } = head!;
  const ignore = (): void => {};
  const control = { rawHeaders, abort: ignore, pause: ignore, resume: ignore };
  handler.onConnect?.(ignore);
  handler.onRequestStart?.(control);
  handler.onResponseStarted?.();
  handler.onHeaders?.(status, rawHeaders, ignore, text);
  handler.onResponseStart?.(control, status, headers, text);
  for (const chunk of received) {
    handler.onData?.(chunk);
    handler.onResponseData?.(control, chunk);
  }
  handler.onComplete?.([]);
  handler.onResponseEnd?.(control, {});
}

const waiting = new Set<Exchange>();
let replaying = 0;

/** On the main thread: answers each of these requests once, until the result is called. */
export function replayResponses(exchanges: readonly Exchange[]): () => void {
  const dispatcher = loadDispatcher();
  const real = (Reflect.getPrototypeOf(dispatcher) as Dispatcher).dispatch.bind(dispatcher);
  const serve = async (request: Outgoing, handler: Handler): Promise<void> => {
    const sent: Uint8Array[] = [];
    for await (const chunk of chunksOf(request)) sent.push(chunk);
    await new Promise((resume) => setImmediate(resume));
    const whole = withoutBoundary(describe(request), sent);
    const found = [...waiting].find((each) => withoutBoundary(each.request, each.sent) === whole);
    if (found && waiting.delete(found)) answer(handler, found);
    else real(request.body ? { ...request, body: Buffer.concat(sent) } : request, handler);
  };
  for (const exchange of exchanges) waiting.add(exchange);
  replaying++;
  dispatcher.dispatch = (request, handler) => {
    const start = withoutBoundary(describe(request));
    if (![...waiting].some((each) => withoutBoundary(each.request) === start)) return real(request, handler);
    serve(request, handler).catch(
      (error) => handler.onError?.(error) ?? handler.onResponseError?.(undefined, error),
    );
    return true;
  };
  return () => {
    for (const exchange of exchanges) waiting.delete(exchange);
    if (--replaying === 0) Reflect.deleteProperty(dispatcher, 'dispatch');
  };
}
