// Async calls whose tags keep them on workers, where the sequential run is no guide.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();

/** `answer` is the handler of a server on the main thread, at `base`. */
const serve = (answer: string): string => `import { createServer } from 'node:http';
  const server = createServer(${answer});
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const base = 'http://127.0.0.1:' + (server.address() as { port: number }).port;`;
const CLOSE = 'server.closeAllConnections(); server.close();';

async function run(name: string, source: string) {
  const folder = join(workspace, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'main.mts'), source);
  const { main } = buildProgram(join(folder, 'main.mts'), join(folder, 'built'));
  const events = join(folder, 'events.jsonl');
  const { stdout, stderr } = await observe([main], {
    cwd: join(folder, 'work'),
    timeoutMs: 90_000,
    env: { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: events },
  });
  return { printed: stdout + stderr, places: readEvents(events).map(({ where }) => where) };
}

test('an @unordered call settles before an earlier one that is still waiting', async (t) => {
  const { printed, places } = await run(
    'overtakes',
    `let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    ${serve(`async (request, response) => { if (request.url === '/slow') await released; response.end(request.url); }`)}
    /** @task @unordered */
    async function ask(path: string) { return (await fetch(base + path)).text(); }
    const slow = ask('/slow');
    const fast = ask('/fast');
    console.log(await fast);
    release();
    console.log(await slow);
    ${CLOSE}`,
  );
  t.is(printed, '/fast\n/slow\n');
  t.deepEqual(places, ['worker', 'worker']);
});

test('calls that need a worker wait for one while the main thread serves those before them', async (t) => {
  const { printed, places } = await run(
    'queued',
    `let requests = 0;
    ${serve('(request, response) => { requests++; response.end(request.url); }')}
    /** @task @unordered @timeout 60s */
    async function ask(n: number) { console.log('ask'); return (await fetch(base + '/' + n)).text(); }
    console.log((await Promise.all([0, 1, 2, 3, 4].map(ask))).join(''), requests);
    ${CLOSE}`,
  );
  t.is(printed, `${'ask\n'.repeat(5)}/0/1/2/3/4 5\n`);
  t.deepEqual(new Set(places), new Set(['worker']));
});

test('an @unordered call whose caller changes its argument sends one request', async (t) => {
  const { printed } = await run(
    'changed',
    `const got: string[] = [];
    ${serve('(request, response) => { got.push(request.url!); response.end(); }')}
    /** @task @unordered */
    async function send(options: { page: number }) { await (await fetch(base + '/' + options.page)).text(); return options.page; }
    const options = { page: 0 };
    const pending: Promise<number>[] = [];
    while (options.page < 3) { pending.push(send(options)); options.page++; }
    console.log((await Promise.all(pending)).join(), got.sort().join(''));
    ${CLOSE}`,
  );
  t.is(printed, '3,3,3 /0/1/2\n');
});

test('@timeout stops one of several concurrent calls, and holds up no other', async (t) => {
  const { printed } = await run(
    'timeout',
    `/** @task @timeout 3s */
    async function wait(ms: number) { await new Promise((done) => setTimeout(done, ms)); return ms; }
    const calls = [1e6, 1].map(wait);
    for (const call of calls) call.then(console.log, (error) => console.log(error.name));`,
  );
  t.is(printed, '1\nTimeoutError\n');
});

test('@retries repeats concurrent calls, and their failed tries print nothing', async (t) => {
  const { printed } = await run(
    'retries',
    `const tried = new Set<number>();
    /** @task @retries 1 @local tried */
    async function flaky(n: number) {
      const isFirst = !tried.has(n);
      tried.add(n);
      if (isFirst) console.log('failing');
      await new Promise((done) => setTimeout(done, 5));
      if (isFirst) throw new Error('not yet');
      return n;
    }
    console.log((await Promise.all([0, 1, 2].map(flaky))).join());`,
  );
  t.is(printed, '0,1,2\n');
});

test('a call with @timeout sends its request once, although its caller changes its argument', async (t) => {
  const { printed } = await run(
    'acted',
    `const got: string[] = [];
    ${serve('(request, response) => { got.push(request.url!); response.end(request.url); }')}
    /** @task @timeout 60s */
    async function send(options: { page: number }) { return (await fetch(base + '/' + options.page)).text(); }
    const options = { page: 0 };
    const pending: Promise<string>[] = [];
    while (options.page < 3) { pending.push(send(options)); options.page++; }
    console.log((await Promise.all(pending)).join(''), got.sort().join(''));
    ${CLOSE}`,
  );
  t.is(printed, '/0/1/2 /0/1/2\n');
});
