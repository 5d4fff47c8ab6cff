// The live page's link with the program. The server ends with the program, so the browser keeps the page and the run.
import { applyUpdate, interrupt, type TracedRun } from '../run.js';
import type { Update } from '../server.js';

const SHORTEST_PAUSE_MS = 250;
/** However large the run, news take no more than one part in so many of the page's time. */
const PAUSE_FACTOR = 5;

const CACHE = 'superscalar';
const KEPT_RUN = `run${location.search}`;

/** Where the browser refuses to keep anything, the page works until it is reloaded. */
async function withCache<Result>(use: (cache: Cache) => Promise<Result>): Promise<Result | undefined> {
  try {
    return await use(await caches.open(CACHE));
  } catch {
    return undefined;
  }
}

async function keepPage(cache: Cache): Promise<void> {
  const registered = navigator.serviceWorker.register(`keeper.js${location.search}`, {
    scope: location.href,
  });
  await Promise.all([cache.add(location.href), registered]);
}

async function keepRun(cache: Cache, run: TracedRun): Promise<void> {
  const packed = new Blob([JSON.stringify(run)]).stream().pipeThrough(new CompressionStream('gzip'));
  await cache.put(KEPT_RUN, new Response(packed));
}

async function keptRun(cache: Cache): Promise<TracedRun | undefined> {
  const text = (await cache.match(KEPT_RUN))?.body!.pipeThrough(new DecompressionStream('gzip'));
  return text && ((await new Response(text).json()) as TracedRun);
}

/** The run changes only just before `show` is called, so that it always agrees with what was derived from it. */
export function follow(show: (run: TracedRun | undefined, isLive: boolean) => void): void {
  const events = new EventSource(`events${location.search}`);
  const pageKept = withCache(keepPage);
  let run: TracedRun | undefined;
  const news: Update[] = [];
  let isLive = false;
  let timer: number | undefined;
  let nextAt = 0;

  function refresh(current: TracedRun): void {
    const start = performance.now();
    for (const update of news.splice(0)) applyUpdate(current, update);
    timer = undefined;
    if (isLive) show(current, true);
    nextAt = performance.now() + Math.max(SHORTEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - start));
  }

  async function end(last: TracedRun): Promise<void> {
    isLive = false;
    window.clearTimeout(timer);
    refresh(last);
    last.calls.forEach(interrupt);
    await pageKept;
    await withCache((cache) => keepRun(cache, last));
    if (!isLive) show(last, false);
  }

  function hear({ ending }: Update): void {
    isLive = true;
    if (ending === undefined)
      return void (timer ??= window.setTimeout(() => refresh(run!), nextAt - performance.now()));
    events.close();
    void end(run!);
  }

  async function restore(): Promise<void> {
    const kept = await withCache(keptRun);
    if (kept?.ending) events.close();
    if (!isLive) show((run ??= kept), false);
  }

  events.addEventListener('run', ({ data }: MessageEvent<string>) => {
    news.length = 0;
    hear((run = JSON.parse(data) as TracedRun));
  });
  events.addEventListener('update', ({ data }: MessageEvent<string>) => {
    news.push(JSON.parse(data) as Update);
    hear(news.at(-1)!);
  });
  events.addEventListener('error', () => {
    if (isLive) void end(run!);
    else if (run === undefined) void restore();
  });
}
