// Notes and replays the requests of `fetch`. Both happen in the dispatcher beneath it, which has two sets of names for its
// callbacks.
import { subscribe } from 'node:diagnostics_channel';
import { setImmediate } from 'node:timers';
import { isAbandoned } from './abandon.js';
import type { Exchange, Notes } from './responses.js';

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

export interface Head {
  readonly status: unknown;
  readonly rawHeaders: unknown;
  readonly headers: unknown;
  readonly text: unknown;
}

export const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

function loadDispatcher(): Dispatcher {
  Reflect.get(globalThis, 'Response');
  return DISPATCHERS.map((key) => Reflect.get(globalThis, key) as Dispatcher | undefined).findLast(Boolean)!;
}

function describe({ method, origin, path, headers }: Outgoing): string {
  return JSON.stringify([method, origin, path, headers]);
}

function chunksOf({ body }: Outgoing): AsyncIterable<Uint8Array> | Uint8Array[] {
  return body instanceof Uint8Array ? [body] : (body ?? []);
}

let isNoting = false;
let isConnecting = false;

/** Comes before any task runs. */
export function watchFetchConnections(): void {
  subscribe('undici:client:beforeConnect', () => (isConnecting = isNoting));
}

/** Whether the connection that is being made is the dispatcher's. It also makes one after a request has been aborted. */
export function takeFetchConnection(): boolean {
  const wasConnecting = isConnecting;
  isConnecting = false;
  return wasConnecting;
}

/** Whether it is one of the dispatcher's, which keeps its parser there. */
export function isFetchSocket(socket: object): boolean {
  return isNoting && Object.getOwnPropertySymbols(socket).some(({ description }) => description === 'parser');
}

/** A call that has been given up may abort its requests on its way out. The run in place needs their responses. */
function outliveCall(handler: Handler, notes: Notes): void {
  const { onConnect, onRequestStart } = handler;
  const unlessGivenUp =
    (abort: Callback): Callback =>
    (...values) =>
      isAbandoned() && !notes.isFull ? undefined : abort(...values);
  if (onConnect)
    handler.onConnect = (abort, ...rest) =>
      onConnect.call(handler, unlessGivenUp(abort as Callback), ...rest);
  if (onRequestStart)
    handler.onRequestStart = (given, ...rest) => {
      const control = given as { abort: Callback };
      control.abort = unlessGivenUp(control.abort.bind(control));
      return onRequestStart.call(handler, control, ...rest);
    };
}

/** Comes before each `fetch` on a worker. `currentNotes` gives those of the running call, if it has any. */
export function noteFetchResponses(currentNotes: () => Notes | undefined): void {
  if (isNoting) return;
  isNoting = true;
  const dispatcher = loadDispatcher();
  const dispatch = dispatcher.dispatch.bind(dispatcher);
  dispatcher.dispatch = (request, handler) => {
    const notes = currentNotes();
    if (notes === undefined) return dispatch(request, handler);
    const exchange: Exchange = { request: describe(request), sent: [], received: [] };
    const close = notes.open(exchange, () => {});
    const keep = (list: Uint8Array[], chunk: unknown): void => notes.keep(list, chunk as Uint8Array);
    const copy = (raw: unknown): unknown =>
      Array.isArray(raw) ? raw.map((each: Buffer) => Buffer.from(each)) : raw;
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
      onComplete: () => close(true),
      onResponseEnd: () => close(true),
      onError: () => close(false),
      onResponseError: () => close(false),
    };
    for (const [name, listener] of Object.entries(listeners)) {
      const own = handler[name];
      if (own === undefined) continue;
      handler[name] = (...values) => {
        listener(...values);
        const goesOn = own.apply(handler, values);
        // The response is read to its end, even if the task never asks for it.
        if (notes.isFull) return goesOn;
        if (name === 'onResponseData') (values[0] as { resume(): void }).resume();
        return true;
      };
    }
    outliveCall(handler, notes);
    async function* send(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunksOf(request)) yield (keep(exchange.sent, chunk), chunk);
    }
    // An idle connection would take it at once, before it is known whether the task waits for it.
    setImmediate(dispatch, request.body ? { ...request, body: send() } : request, handler);
    return true;
  };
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

/** On the main thread: answers the requests for which `take` has a response, until the result is called. */
export function replayFetchResponses(
  mayHave: (request: string) => boolean,
  take: (request: string, sent: Uint8Array[]) => Exchange | undefined,
): () => void {
  const dispatcher = loadDispatcher();
  const real = dispatcher.dispatch.bind(dispatcher);
  const serve = async (request: Outgoing, handler: Handler): Promise<void> => {
    const sent: Uint8Array[] = [];
    for await (const chunk of chunksOf(request)) sent.push(chunk);
    const found = take(describe(request), sent);
    if (found) setImmediate(answer, handler, found);
    else real(request.body ? { ...request, body: Buffer.concat(sent) } : request, handler);
  };
  dispatcher.dispatch = (request, handler) => {
    if (!mayHave(describe(request))) return real(request, handler);
    serve(request, handler).catch(
      (error) => handler.onError?.(error) ?? handler.onResponseError?.(undefined, error),
    );
    return true;
  };
  return () => void Reflect.deleteProperty(dispatcher, 'dispatch');
}
