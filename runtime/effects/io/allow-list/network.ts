import type dgram from 'node:dgram';
import type http from 'node:http';
import type http2 from 'node:http2';
import type net from 'node:net';
import { abandon } from '../abandon.js';
import { nodeSettings } from '../context.js';
import {
  isFetchSocket,
  noteFetchResponses,
  takeFetchConnection,
  watchFetchConnections,
} from '../fetch-responses.js';
import { isAgentConnecting, isNotedSocket, noteHttpResponses } from '../http-responses.js';
import { beginNotes, currentNotes } from '../responses.js';
import { outsideEffect, requirePermit } from '../turn.js';
import { precede } from './wrap.js';

let hasUsed = false;

const NETWORK = 'uses the network';

/** Refuses a request before Node has begun on it. A remote worker may yet refuse its address. */
export function beginRequest(): void {
  if (nodeSettings()?.hasOwnNetwork) abandon('uses the network, whose settings the program has changed');
  requirePermit(NETWORK, 'request');
  beginNotes();
}

export function useNetwork(): void {
  beginRequest();
  outsideEffect(NETWORK, 'request');
  hasUsed = true;
}

/** For what no noted response could stand in for. */
function sendUnnoted(): void {
  beginRequest();
  outsideEffect(NETWORK);
  hasUsed = true;
}

/** Whether this thread may have connections that earlier calls have kept alive. */
export function hasUsedNetwork(): boolean {
  return hasUsed;
}

/** It would otherwise load a large library, and take the refusal for a failed request. */
export function guardFetch(): void {
  watchFetchConnections();
  precede(globalThis, 'fetch', (resource) => {
    if (/^data:/i.test(String(resource))) return;
    beginRequest();
    noteFetchResponses(currentNotes);
  });
  globalThis.fetch = new Proxy(globalThis.fetch, {
    apply(fetch, self, values) {
      const response = Reflect.apply(fetch, self, values) as unknown;
      currentNotes()?.held.push(response);
      return response;
    },
  });
}

export function guardAgents(exports: Pick<typeof http, 'Agent'>): void {
  noteHttpResponses(exports, currentNotes);
}

export function guardDatagrams(exports: typeof dgram): void {
  for (const name of ['bind', 'send']) precede(exports.Socket.prototype, name, sendUnnoted);
}

export function guardSockets(exports: typeof net): void {
  const { Socket } = exports;
  const { prototype } = Socket;
  precede(exports.Server.prototype, 'listen', sendUnnoted);
  // A package may keep a connection that a permitted call has made.
  const connected = new WeakSet<object>();
  const [connect, write] = ['connect', '_writeGeneric'].map(
    (name) => Reflect.get(prototype, name) as Function,
  );
  Object.assign(prototype, {
    connect(this: net.Socket, ...values: unknown[]): unknown {
      // No request has led here, so what it sends will not be noted.
      if (!takeFetchConnection() && !isAgentConnecting()) sendUnnoted();
      connected.add(this);
      return Reflect.apply(connect, this, values);
    },
    _writeGeneric(this: net.Socket, ...values: unknown[]): unknown {
      try {
        if (connected.has(this)) (isNotedSocket(this) || isFetchSocket(this) ? useNetwork : sendUnnoted)();
      } catch (refusal) {
        // Its server would wait for the rest for ever.
        this.destroy();
        throw refusal;
      }
      return Reflect.apply(write, this, values);
    },
  });
  const guarded: typeof Socket = new Proxy(Socket, {
    construct(_, values: [net.SocketConstructorOpts?], target) {
      if (values[0]?.fd !== undefined) abandon('makes a socket of a descriptor');
      return Reflect.construct(Socket, values, target === guarded ? Socket : target) as object;
    },
  });
  Object.assign(exports, { Socket: guarded, Stream: guarded });
  prototype.constructor = guarded;
}

/** A session writes to its socket from native code. */
export function guardSessions(exports: typeof http2): void {
  exports.connect = new Proxy(exports.connect, {
    apply(connect, self, values) {
      const session = Reflect.apply(connect, self, values) as object;
      precede(session, 'request', sendUnnoted);
      return session;
    },
  });
}
