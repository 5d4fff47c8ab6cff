// Outside effects of tasks whose tags ask for something that the sequential run does not do.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();

async function run(name: string, source: string, files: Record<string, string> = {}, env = {}) {
  const folder = join(workspace, name);
  mkdirSync(join(folder, 'node_modules/log'), { recursive: true });
  for (const helper of ['pause.ts', 'server.ts'])
    copyFileSync(
      fileURLToPath(new URL(`../../programs/lib/${helper}`, import.meta.url)),
      join(folder, helper),
    );
  const imports = "import { pause } from './pause.js';\nimport { startServer } from './server.js';";
  for (const [file, text] of Object.entries({ ...files, 'main.ts': `${imports}\n${source}` }))
    writeFileSync(join(folder, file), text);
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const events = join(folder, 'events.jsonl');
  const result = await observe([main], {
    cwd: join(folder, 'work'),
    timeoutMs: 60_000,
    env: { SUPERSCALAR_WORKERS: delegatingWorkers(3), SUPERSCALAR_EVENTS: events, ...env },
  });
  return { ...result, events: readEvents(events) };
}

const FLAKY = `const { base, received, stop } = await startServer((request, response) =>
  received.filter((url) => url === request.url).length < 3 ? response.destroy() : response.end(request.url));`;

for (const [when, pause] of Object.entries({
  before: '',
  after: 'await new Promise((go) => setTimeout(go, 100));',
})) {
  test(`@retries repeats a failed request in its turn, ${when} the first await`, async (t) => {
    const { stdout, stderr } = await run(
      `retries-${when}`,
      `/** @task @retries 2 */
      async function load(url: string) { ${pause} return (await fetch(url)).text(); }
      ${FLAKY}
      for (let n = 0; n < 3; n++) console.log(await load(base + '/' + n));
      console.log(received.join(''));
      stop();`,
    );
    t.deepEqual({ stdout, stderr }, { stdout: '/0\n/1\n/2\n/0/0/0/1/1/1/2/2/2\n', stderr: '' });
  });
}

test('@retries holds for requests that the program makes together', async (t) => {
  const { stdout } = await run(
    'together',
    `/** @task @retries 2 */
    async function load(url: string) { return (await fetch(url)).text(); }
    ${FLAKY}
    console.log((await Promise.all([0, 1, 2, 3, 4].map((n) => load(base + '/' + n)))).join(''), received.length);
    stop();`,
  );
  t.is(stdout, '/0/1/2/3/4 15\n');
});

// Alone, since its first request must be answered within that time.
test.serial('@timeout stops a request that gets no answer, and no later one is sent early', async (t) => {
  const { stdout } = await run(
    'timeout',
    `/** @task @timeout 3s */
    async function load(url: string) { return (await fetch(url)).text(); }
    const { base, received, stop } = await startServer((request, response) => request.url === '/1' || response.end('ok'));
    try {
      for (let n = 0; n < 6; n++) console.log(await load(base + '/' + n));
    } catch (error) {
      console.log((error as Error).name, received.join(''));
    }
    stop();`,
  );
  t.is(stdout, 'ok\nTimeoutError /0/1\n');
});

test('a call that cannot retire after its effect throws, and is not made again', async (t) => {
  const { stdout } = await run(
    'stranded',
    `/** @task @timeout 50s */
    async function load(url: string) { await (await fetch(url)).text(); performance.mark(url); }
    const { base, received, stop } = await startServer();
    for (let n = 0; n < 3; n++) try { await load(base + '/' + n); } catch (error) { console.log((error as Error).message); }
    console.log(received.join(''));
    stop();`,
  );
  t.regex(
    stdout,
    /^The task load \(main\.ts:4\) had an outside effect .* uses performance\.mark\..*\n\/0\/1\/2\n$/,
  );
});

test('a call whose worker dies after its effect throws, and is not made again', async (t) => {
  const { stdout } = await run(
    'lost',
    `/** @task @timeout 50s */
    async function load(url: string) {
      await (await fetch(url)).text();
      for (const heap = []; ; ) heap.push(new Array(1e5).fill(url));
    }
    const { base, received, stop } = await startServer();
    try { await load(base + '/0'); } catch (error) { console.log((error as Error).message); }
    console.log(received.join(''));
    stop();`,
    {},
    { NODE_OPTIONS: '--max-old-space-size=64' },
  );
  t.regex(stdout, /may have had an outside effect on a worker, and then lost its worker.*\n\/0\n$/);
});

test('workers stop trying a task that keeps needing its turn, and the report suggests the tag', async (t) => {
  const { stdout, stderr, events } = await run(
    'held',
    `/** @task @cost 1 */
    async function send(url: string) { return (await fetch(url)).text(); }
    const { base, received, stop } = await startServer();
    for (let n = 0; n < 60; n++) await send(base + '/' + n);
    console.log(received.every((url, n) => url === '/' + n), received.length);
    stop();`,
    {},
    { SUPERSCALAR_REPORT: '1' },
  );
  t.is(stdout, 'true 60\n');
  t.regex(stderr, /it uses the network, and so waits for its turn\.\n {2}fix: .*\n {2}or: .*add @unordered/);
  t.true(events.filter((event) => event.where === 'main' && !event.inherited).length < 30);
});

test('a warning that a worker has met in a wasted call is still given', async (t) => {
  const { stdout } = await run(
    'warning',
    `import { old } from 'log';
    /** @task */
    function job(n: number) { if (n === 0) { pause(1500); throw new Error(); } old(); }
    /** @task */
    function later(n: number) { pause(50); old(); }
    process.removeAllListeners('warning').on('warning', ({ message }) => console.log(message));
    try { for (let n = 0; n < 8; n++) job(n); } catch {}
    for (let n = 0; n < 4; n++) later(n);`,
    { 'node_modules/log/index.js': "exports.old = require('util').deprecate(() => {}, 'too old');" },
  );
  t.is(stdout, 'too old\n');
});

test('a write that a package has bound earlier is printed once by a call that runs again', async (t) => {
  const { stdout } = await run(
    'bound',
    `import { log } from 'log';
    /** @task */
    function job(n: number) { log(String(n)); pause(300); performance.mark('job'); log('done'); }
    for (let n = 0; n < 3; n++) job(n);`,
    {
      'node_modules/log/index.js':
        "const write = process.stdout.write.bind(process.stdout); exports.log = (text) => write(text + ' ');",
    },
  );
  t.is(stdout, '0 done 1 done 2 done ');
});

for (const [tags, heard, problem] of [
  ['@unordered', '/0/1', /^$/],
  ['@unordered @retries 1', '/0/1/1', /^superscalar: The task say .* It runs again on the main thread\.\n$/],
] as const) {
  test(`with ${tags}, a socket that is followed by a need for the main thread sends ${heard}`, async (t) => {
    const { stdout, stderr } = await run(
      `repeated-${heard.length}`,
      `import { connect } from 'node:net';
      /** @task ${tags} */
      async function say(port: number, n: number) {
        await connect(port, '127.0.0.1').end('GET /' + n + ' HTTP/1.0\\r\\n\\r\\n').toArray();
        if (n === 1) Reflect.get(performance, 'mark').call(performance, 'said');
      }
      const { base, received, stop } = await startServer();
      for (let n = 0; n < 2; n++) await say(Number(new URL(base).port), n);
      console.log(received.sort().join(''));
      stop();`,
      {},
      { SUPERSCALAR_INLINE: 'never' },
    );
    t.is(stdout, `${heard}\n`);
    t.regex(stderr, problem);
  });
}

test('a program runs again if the call has given it a file with other contents', async (t) => {
  const { stdout } = await run(
    'other-contents',
    `import { execFileSync, spawn } from 'node:child_process';
    import { randomUUID } from 'node:crypto';
    import { once } from 'node:events';
    import { writeFileSync } from 'node:fs';
    /** @task @unordered @out file */
    function upload(port: string, file: string) {
      const ticket = '/' + randomUUID();
      writeFileSync(file, ticket);
      const receipt = execFileSync(process.execPath, ['../put.cjs', port, file], { encoding: 'utf8' });
      Reflect.get(performance, 'mark').call(performance, 'sent');
      return receipt === ticket;
    }
    const server = spawn(process.execPath, ['../echo.cjs']);
    const [line] = await once(server.stdout, 'data');
    const port = String(line).trim();
    for (let n = 0; n < 2; n++) console.log(upload(port, 'ticket' + n));
    server.kill();`,
    {
      'echo.cjs': `const server = require('http').createServer((request, response) => response.end(request.url));
        server.listen(0, '127.0.0.1', () => console.log('' + server.address().port));`,
      'put.cjs': `const url = 'http://127.0.0.1:' + process.argv[2] + require('fs').readFileSync(process.argv[3]);
        require('http').get(url, { agent: false }, (response) => response.pipe(process.stdout));`,
    },
    { SUPERSCALAR_INLINE: 'never' },
  );
  t.is(stdout, 'true\ntrue\n');
});
