// Answers a trial's connections as the outside world answered those of the recorded run.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { fileNameOf, TrialFile, type Traffic } from '../../../runtime/plugins/trial/network.js';

const LONGEST_RECORD_MB = 256;

/** What the program sent, and all that it received before it sent more. A greeting has an empty request. */
interface Exchange {
  readonly to: string;
  readonly request: Buffer;
  readonly reply: Buffer;
  readonly closes: boolean;
}

const startsWith = (bytes: Buffer, start: Buffer): boolean => start.equals(bytes.subarray(0, start.length));

function describe(request: Buffer, to: string): string {
  return `${JSON.stringify(/^.{0,80}/.exec(request.toString('latin1', 0, 80))![0])} to ${to}`;
}

function readExchanges(file: string): Exchange[] {
  const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? Infinity;
  if (size > LONGEST_RECORD_MB * 1e6) return [];
  const all: { to: string; sent: Buffer[]; received: Buffer[]; closes: boolean }[] = [];
  const latest = new Map<number, (typeof all)[number]>();
  for (const line of fs.readFileSync(file, 'utf8').split('\n').slice(0, -1)) {
    const { connection, to, sent, received } = JSON.parse(line) as Traffic;
    let exchange = latest.get(connection);
    if (exchange === undefined || (sent !== undefined && exchange.received.length > 0)) {
      all.push((exchange = { to, sent: [], received: [], closes: false }));
      latest.set(connection, exchange);
    }
    if (sent !== undefined) exchange.sent.push(Buffer.from(sent, 'base64'));
    else if (received !== undefined) exchange.received.push(Buffer.from(received, 'base64'));
    else exchange.closes = true;
  }
  return all
    .map(({ to, sent, received, closes }) => ({
      to,
      request: Buffer.concat(sent),
      reply: Buffer.concat(received),
      closes,
    }))
    .filter(({ request, reply }) => request.length + reply.length > 0);
}

/** Serves one run. A request may come on any connection and in any order, but only as often as it was recorded. */
export class ReplayServer {
  /** Those that were answered, in order. */
  readonly requests: string[] = [];
  readonly #left: Set<Exchange>;
  readonly #folder: string;
  readonly #stop: (what: string) => void;
  readonly #servers: net.Server[] = [];

  /** `stop` hears of a request that was not recorded, in words that complete "The program ...". */
  constructor(scratch: string, stop: (what: string) => void) {
    this.#left = new Set(readExchanges(path.join(scratch, TrialFile.Traffic)));
    this.#folder = path.join(scratch, TrialFile.Replayed);
    this.#stop = stop;
  }

  async start(): Promise<void> {
    for (const to of new Set([...this.#left].map((exchange) => exchange.to))) {
      const server = net.createServer((socket) => this.#serve(socket, to));
      this.#servers.push(server);
      await once(server.listen(path.join(this.#folder, fileNameOf(to))), 'listening');
    }
  }

  /** Waits for what the run has sent last. */
  async close(): Promise<void> {
    await new Promise(setImmediate);
    await Promise.all(this.#servers.map((server) => once(server.close(), 'close')));
  }

  #serve(socket: net.Socket, to: string): void {
    let pending = Buffer.alloc(0);
    const find = (fits: (request: Buffer) => boolean): Exchange | undefined => {
      for (const exchange of this.#left) if (exchange.to === to && fits(exchange.request)) return exchange;
      return undefined;
    };
    const answer = (exchange: Exchange | undefined): boolean => {
      if (exchange === undefined) return false;
      const { request, reply, closes } = exchange;
      this.#left.delete(exchange);
      if (request.length > 0) this.requests.push(describe(request, to));
      pending = pending.subarray(request.length);
      if (closes) socket.end(reply);
      else socket.write(reply);
      return true;
    };
    answer(find((request) => request.length === 0));
    socket.on('error', () => {});
    socket.on('data', (chunk: Buffer) => {
      pending = Buffer.concat([pending, chunk]);
      while (answer(find((request) => request.length > 0 && startsWith(pending, request))));
      if (pending.length > 0 && !find((request) => startsWith(request, pending)))
        this.#stop(`sends ${describe(pending, to)}, which the recorded run did not send in that form`);
    });
  }
}
