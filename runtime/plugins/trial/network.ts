// A trial run's connections. One run may make them, and is recorded. Later ones are led to a server that replays it.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import type net from 'node:net';
import { join } from 'node:path';
import { listenTo } from '../../effects/files/hook.js';

/** Names the trial's scratch folder, in a run that must have no outside effect. Its workers read it too. */
export const TRIAL_VARIABLE = 'SUPERSCALAR_TRIAL';

/** The entries of that folder. */
export const TrialFile = {
  /** Why the run was stopped. */
  Stopped: 'stopped',
  /** One `Traffic` a line. */
  Traffic: 'traffic',
  /** An empty file for each address on which the program itself listens. */
  Own: 'own',
  /** A socket for each address whose replies have been recorded. */
  Replayed: 'net',
} as const;

export interface Traffic {
  readonly connection: number;
  readonly to: string;
  /** In base 64. With neither, the other end has closed the connection. */
  readonly sent?: string;
  readonly received?: string;
}

type Target = { host?: string; port?: number | string; path?: string | null; socket?: unknown };

// Taken before any guard.
const { appendFileSync, existsSync, writeFileSync } = fs;
const kill = process.kill.bind(process);
const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;

/** Short, since the path of a socket has a limit. */
export function fileNameOf(address: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha1', address).slice(0, 12);
}

/** `what` completes "The program ...". Neither a `catch` nor an exit handler of the program's may go on. */
export function stopTrial(folder: string, what: string): never {
  writeFileSync(join(folder, TrialFile.Stopped), what);
  kill(process.pid, 'SIGKILL');
  throw new Error(`The program ${what}.`);
}

function argumentsOf(args: readonly unknown[]): { target: Target; callback?: () => void } {
  const all = args.flat();
  const [first, second] = all as (string | undefined)[];
  const leading =
    typeof first === 'object'
      ? {}
      : isNaN(Number(first))
        ? { path: first }
        : { port: first, host: typeof second === 'string' ? second : undefined };
  return {
    target: Object.assign(leading, ...all.filter((each) => typeof each === 'object')) as Target,
    callback: all.find((each) => typeof each === 'function') as (() => void) | undefined,
  };
}

/** Undefined if it is one of the program's own servers. */
function outsideAddress(folder: string, { host, port, path }: Target): string | undefined {
  const isOwn =
    (path || LOOPBACK.test(host || 'localhost')) &&
    existsSync(join(folder, TrialFile.Own, fileNameOf(path || `${port}`)));
  return isOwn ? undefined : path || `${host || 'localhost'}:${port}`;
}

export function noteOwnServers(folder: string): void {
  const { Server } = process.getBuiltinModule('node:net');
  listenTo(Server.prototype, 'listen', 'callback', ({ receiver }, proceed) => {
    const server = receiver as net.Server;
    server.prependOnceListener('listening', () => {
      const address = server.address();
      const name = typeof address === 'string' ? address : `${address?.port}`;
      writeFileSync(join(folder, TrialFile.Own, fileNameOf(name)), '');
    });
    return proceed();
  });
}

/** Notes what is sent and received, above TLS. */
export function recordConnections(folder: string, onConnect: (what: string) => void): void {
  let count = 0;
  const { Socket } = process.getBuiltinModule('node:net');
  listenTo(Socket.prototype, 'connect', 'callback', ({ receiver, args }, proceed) => {
    const to = outsideAddress(folder, argumentsOf(args).target);
    if (to === undefined) return proceed();
    onConnect(`connects to ${to}`);
    const connection = count++;
    const note = (traffic: Partial<Traffic>): void =>
      appendFileSync(join(folder, TrialFile.Traffic), `${JSON.stringify({ connection, to, ...traffic })}\n`);
    const text = (chunk: unknown, encoding?: unknown): string =>
      Buffer.from(chunk as string, encoding as BufferEncoding).toString('base64');
    const watch = (method: string, see: (...values: never[]) => void): void =>
      listenTo(receiver as object, method, 'sync', (call, go) => (see(...(call.args as never[])), go()));
    note({ sent: '' });
    watch('_write', (chunk, encoding) => note({ sent: text(chunk, encoding) }));
    watch('_writev', (chunks: { chunk: unknown; encoding: string }[]) => {
      for (const { chunk, encoding } of chunks) note({ sent: text(chunk, encoding) });
    });
    watch('push', (chunk) => note(chunk === null ? {} : { received: text(chunk) }));
    return proceed();
  });
}

/** No connection or datagram of this thread leaves the trial. */
export function replayConnections(folder: string): void {
  const { Socket } = process.getBuiltinModule('node:net');
  listenTo(Socket.prototype, 'connect', 'callback', ({ args }, proceed) => {
    const { target, callback } = argumentsOf(args);
    const to = outsideAddress(folder, target);
    if (to === undefined) return proceed();
    const path = join(folder, TrialFile.Replayed, fileNameOf(to));
    return existsSync(path) ? proceed([{ path }, callback]) : stopTrial(folder, `connects to ${to}`);
  });
  listenTo(process.getBuiltinModule('node:tls'), 'connect', 'callback', ({ args }, proceed) => {
    const { target, callback } = argumentsOf(args);
    if (target.socket) stopTrial(folder, 'starts TLS on a connection that is already open');
    if (outsideAddress(folder, target) === undefined) return proceed();
    const socket = Object.assign(new Socket(), { encrypted: true, authorized: true, alpnProtocol: false });
    if (callback) socket.once('secureConnect', callback);
    return socket.connect(target as net.SocketConnectOpts, () => socket.emit('secureConnect'));
  });
  const datagrams = process.getBuiltinModule('node:dgram').Socket.prototype;
  listenTo(datagrams, 'send', 'callback', () => stopTrial(folder, 'sends a datagram'));
  syncBuiltinESMExports();
}
