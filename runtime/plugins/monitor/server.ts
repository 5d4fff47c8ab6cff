import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { pageDocument } from './document.js';
import type { TracedCall, TracedRun } from './run.js';

/** A page that has fallen so far behind is cut off. It connects again, and is sent the run afresh. */
const LONGEST_BACKLOG_BYTES = 256 << 20;
/** How long the program's exit waits for the pages to take the last news. */
const FAREWELL_MS = 3000;

const HEADERS = {
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/** The calls that have changed, and the stretches and samples that are new. */
export type Update = Omit<TracedRun, 'header'>;

function message(event: 'run' | 'update', data: TracedRun | Update): string {
  return `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Serves the live page to whoever has the token. */
export class MonitorServer {
  readonly #run: TracedRun;
  readonly #token = Buffer.from(randomBytes(16).toString('hex'));
  readonly #server = createServer((request, response) => this.#answer(request, response));
  /** Pages that get the whole run at the next step, and those that have had it. */
  readonly #newcomers = new Set<ServerResponse>();
  readonly #followers = new Set<ServerResponse>();
  #stretches = 0;
  #samples = 0;

  constructor(run: TracedRun) {
    this.#run = run;
  }

  get isWatched(): boolean {
    return this.#newcomers.size + this.#followers.size > 0;
  }

  /** Gives the page's address. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/?token=${this.#token.toString()}`;
  }

  publish(changed: Iterable<TracedCall>): void {
    const { stretches, samples, wallMs, ending } = this.#run;
    if (this.#followers.size > 0) {
      const news = { stretches: stretches.slice(this.#stretches), samples: samples.slice(this.#samples) };
      const text = message('update', { calls: [...changed], ...news, wallMs, ending });
      for (const page of this.#followers) {
        if (page.writableLength > LONGEST_BACKLOG_BYTES) page.destroy();
        else page.write(text);
      }
    }
    [this.#stretches, this.#samples] = [stretches.length, samples.length];
    for (const page of this.#newcomers) {
      page.write(message('run', this.#run));
      this.#followers.add(page);
    }
    this.#newcomers.clear();
  }

  async close(): Promise<void> {
    const sent = [...this.#followers].map(
      (page) => new Promise((resolve) => page.end().on('close', resolve)),
    );
    await Promise.race([Promise.all(sent), setTimeout(FAREWELL_MS)]);
  }

  #answer(request: IncomingMessage, response: ServerResponse): void {
    const [path, query] = request.url!.split('?');
    const token = Buffer.from(new URLSearchParams(query).get('token') ?? '');
    const reply = (status: number, type: string): ServerResponse =>
      response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
    if (token.length !== this.#token.length || !timingSafeEqual(token, this.#token)) {
      reply(403, 'text/plain').end('Open the address that superscalar printed, with its token.\n');
    } else if (path === '/') {
      reply(200, 'text/html').end(pageDocument());
    } else if (path === '/events') {
      this.#newcomers.add(reply(200, 'text/event-stream'));
      response.on('close', () => this.#newcomers.delete(response) || this.#followers.delete(response));
    } else {
      reply(404, 'text/plain').end('There is no such page.\n');
    }
  }
}
