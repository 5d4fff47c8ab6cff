import type { ServerResponse } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { pageDocument } from './document.js';
import { serveLocally, type Route } from './local-server.js';
import type { TracedCall, TracedRun } from './run.js';

/** A page that has fallen so far behind is cut off. It connects again, and is sent the run afresh. */
const LONGEST_BACKLOG_BYTES = 256 << 20;
/** How long the program's exit waits for the pages to take the last news. */
const FAREWELL_MS = 3000;

/** A service worker. Once the program has ended, it answers a reload with the copy that the page has left in the cache. */
const KEEPER = `addEventListener('fetch', (event) => {
  const { request } = event;
  if (request.mode !== 'navigate') return;
  const kept = async (failed) => (await caches.match(request)) ?? failed;
  event.respondWith(fetch(request).then((answer) => (answer.ok ? answer : kept(answer)), () => kept(Response.error())));
});
`;

/** The calls that have changed, and the stretches and samples that are new. */
export type Update = Omit<TracedRun, 'header'>;

function message(event: 'run' | 'update', data: TracedRun | Update): string {
  return `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Serves the live page to whoever has the token. */
export class MonitorServer {
  readonly #run: TracedRun;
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
  listen(): Promise<string> {
    return serveLocally(
      new Map<string, Route>([
        ['/', (reply) => reply('text/html').end(pageDocument())],
        ['/keeper.js', (reply) => reply('text/javascript').end(KEEPER)],
        ['/events', (reply) => this.#welcome(reply('text/event-stream'))],
      ]),
    );
  }

  publish(changed: Iterable<TracedCall>): void {
    const { stretches, samples, wallMs, facts, ending } = this.#run;
    if (this.#followers.size > 0) {
      const news = { stretches: stretches.slice(this.#stretches), samples: samples.slice(this.#samples) };
      const text = message('update', { calls: [...changed], ...news, wallMs, facts, ending });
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

  #welcome(page: ServerResponse): void {
    this.#newcomers.add(page);
    page.on('close', () => this.#newcomers.delete(page) || this.#followers.delete(page));
  }
}
