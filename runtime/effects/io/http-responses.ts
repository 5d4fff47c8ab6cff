// Notes and replays the requests of `node:http` and `node:https`, on which most clients other than `fetch` are built. Both
// happen where an agent gives a request its socket, which is above TLS.
import type http from 'node:http';
import type net from 'node:net';
import type { Exchange, Notes } from './responses.js';

interface Agent {
  addRequest(request: http.ClientRequest, options: http.RequestOptions): void;
  createSocket(
    request: http.ClientRequest,
    options: http.RequestOptions,
    done: (error: Error | null, socket: net.Socket) => void,
  ): void;
}

type Request = http.ClientRequest & { res?: http.IncomingMessage | null };

function describe(
  { method, protocol, host, path }: Request,
  { port, socketPath }: http.RequestOptions,
): string {
  return JSON.stringify([method, protocol, host, port, socketPath, path]);
}

function toBytes(data: string | Uint8Array, encoding: unknown): Uint8Array {
  return typeof data === 'string'
    ? Buffer.from(data, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8')
    : data;
}

const notedSockets = new WeakSet<object>();

let isConnecting = false;

/** Whether an agent is making the connection for a request. */
export function isAgentConnecting(): boolean {
  return isConnecting;
}

/** Whether what is written to it now is a request that is being noted. */
export function isNotedSocket(socket: object): boolean {
  return notedSockets.has(socket);
}

function note(request: Request, exchange: Exchange, socket: net.Socket, notes: Notes): void {
  const close = notes.open(exchange, () => request.res?.resume());
  let isInterleaved = false;
  const onData = (chunk: Uint8Array): void => {
    isInterleaved ||= !request.writableEnded;
    notes.keep(exchange.received, chunk);
  };
  // The request's own listener comes first, and has parsed the chunk.
  const closeIfComplete = (): void => {
    if (request.res?.complete) end();
  };
  const end = (): void => {
    request.off('close', end);
    socket.off('data', onData).off('data', closeIfComplete);
    notedSockets.delete(socket);
    Reflect.deleteProperty(socket, 'write');
    close(
      request.res?.complete === true &&
        request.res.statusCode !== 101 &&
        request.method !== 'CONNECT' &&
        !isInterleaved,
    );
  };
  const write = socket.write.bind(socket) as (...values: unknown[]) => boolean;
  socket.write = (data: string | Uint8Array, ...rest: unknown[]) => {
    notes.keep(exchange.sent, toBytes(data, rest[0]));
    return write(data, ...rest);
  };
  notedSockets.add(socket);
  socket.prependListener('data', onData).on('data', closeIfComplete);
  request.on('close', end);
}

/** On a worker, as the module loads. `currentNotes` gives those of the running call, if it has any. */
export function noteHttpResponses(
  exports: Pick<typeof http, 'Agent'>,
  currentNotes: () => Notes | undefined,
): void {
  const prototype = exports.Agent.prototype as unknown as Agent;
  prototype.addRequest = new Proxy(Reflect.get(prototype, 'addRequest'), {
    apply(addRequest, agent, [request, options, ...rest]: [Request, http.RequestOptions]) {
      const notes = currentNotes();
      const exchange = { request: describe(request, options), isRaw: true, sent: [], received: [] };
      if (notes) request.once('socket', (socket) => note(request, exchange, socket, notes));
      return Reflect.apply(addRequest, agent, [request, options, ...rest]) as unknown;
    },
  });
  prototype.createSocket = new Proxy(Reflect.get(prototype, 'createSocket'), {
    apply(createSocket, agent, values) {
      isConnecting = true;
      try {
        return Reflect.apply(createSocket, agent, values) as unknown;
      } finally {
        isConnecting = false;
      }
    },
  });
}

/** A socket that leads nowhere until its request is whole, and then to a noted response or to the server. */
function standIn(
  agent: Agent,
  request: Request,
  options: http.RequestOptions,
  take: (sent: Uint8Array[]) => Exchange | undefined,
): net.Socket {
  const socket = new (process.getBuiltinModule('node:net').Socket)();
  const sent: Uint8Array[] = [];
  Object.assign(socket, {
    _writev: null,
    _read() {},
    _final: (done: () => void) => done(),
    _write(data: string | Uint8Array, encoding: string, done: () => void) {
      sent.push(toBytes(data, encoding));
      done();
    },
  });
  const forward = (error: Error | null, real: net.Socket): void => {
    if (error) return void socket.destroy(error);
    real.on('data', (chunk) => socket.push(chunk)).on('end', () => socket.push(null));
    real.on('error', (failure) => socket.destroy(failure));
    socket.on('close', () => real.destroy());
    real.write(Buffer.concat(sent));
  };
  request.once('finish', () => {
    const found = take(sent);
    if (found === undefined) return agent.createSocket(request, options, forward);
    for (const chunk of [...found.received, null]) socket.push(chunk);
  });
  return socket.on('free', () => socket.destroy());
}

/** On the main thread: answers the requests for which `take` has a response, until the result is called. */
export function replayHttpResponses(
  mayHave: (request: string) => boolean,
  take: (request: string, sent: Uint8Array[]) => Exchange | undefined,
): () => void {
  const prototype = process.getBuiltinModule('node:http').Agent.prototype as unknown as Agent;
  const original = Reflect.get(prototype, 'addRequest');
  prototype.addRequest = new Proxy(original, {
    apply(addRequest, agent: Agent, values: [Request, http.RequestOptions]) {
      const [request, options] = values;
      const key = describe(request, options);
      // Such a request waits for the server before it is whole.
      const isInterleaved = request.hasHeader('expect') || request.hasHeader('upgrade');
      if (isInterleaved || !mayHave(key)) return Reflect.apply(addRequest, agent, values);
      request.onSocket(standIn(agent, request, options, (sent) => take(key, sent)));
    },
  });
  return () => void (prototype.addRequest = original);
}
