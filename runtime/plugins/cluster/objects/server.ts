import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { sharedSecret, signature, TLS } from './credentials.js';
import type { Chunks } from './streams.js';

/** All that a depot reaches. */
export interface Stock {
  fileOf(digest: string): string | undefined;
  /** Undefined unless the object has been asked for. */
  take(digest: string, chunks: Chunks): Promise<void> | undefined;
}

const SILENCE_MS = 30_000;

/** Serves a worker's cache: `GET /DIGEST`, `PUT /DIGEST`, and `GET /` to try the way. */
export class DepotServer {
  readonly key = randomBytes(24).toString('base64url');
  readonly #stock: Stock;
  readonly #server: http.Server;

  constructor(stock: Stock, encrypts: boolean) {
    this.#stock = stock;
    const options = { requestTimeout: 0, keepAliveTimeout: 0 };
    const handle = (request: IncomingMessage, response: ServerResponse): void =>
      void this.#answer(request, response).catch(() => response.destroy());
    this.#server = encrypts
      ? https.createServer({ ...options, ...TLS, pskCallback: () => sharedSecret(this.key) }, handle)
      : http.createServer(options, handle);
  }

  /** Gives the port. */
  async listen(host: string, port: number): Promise<number> {
    await once(this.#server.listen(port, host), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { method = '', url = '', headers, socket } = request;
    const [given, wanted] = [headers.authorization ?? '', signature(this.key, method, url)].map((text) =>
      Buffer.from(text),
    );
    const refuse = (status: number): unknown => response.writeHead(status, { connection: 'close' }).end();
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) return refuse(403);
    if (url === '/') return response.end();
    socket.setTimeout(SILENCE_MS);
    response.on('finish', () => socket.setTimeout(0));
    if (method === 'PUT') {
      const taken = this.#stock.take(url.slice(1), request);
      return taken ? taken.then(() => response.end()) : refuse(409);
    }
    const file = method === 'GET' ? this.#stock.fileOf(url.slice(1)) : undefined;
    if (file === undefined) return response.writeHead(404).end();
    return pipeline((await open(file)).createReadStream({ highWaterMark: 256 << 10 }), response);
  }
}
