import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import test, { type ExecutionContext } from 'ava';
import { confinement } from '../../compiler/tools/trials/confine.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

const PAUSE = 'const pause = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);';

/** Answers each request with its number. */
async function serve(t: ExecutionContext): Promise<{ url: string; seen: string[] }> {
  const seen: string[] = [];
  const server = http.createServer(({ url }, response) => response.end(`${seen.push(url!)}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

test("the tag that loses a package's state is named, and the files change once", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'runs.txt': '',
    'node_modules/log/package.json': '{ "name": "log", "type": "module", "main": "index.js" }',
    'node_modules/log/index.js':
      'const all = new Set(); export default { add(x) { all.add(x); }, all: () => [...all] };',
    'main.ts': `import fs from 'node:fs';
import log from 'log';
${PAUSE}
const squares = new Map<number, number>();
/** @task @local squares */ function square(n: number) { pause(); return squares.set(n, n * n).get(n); }
/** @task @local log */ function work(n: number) { pause(); log.add(n); }
for (const n of [1, 2, 3]) work(n);
console.log([1, 2].map(square).join(), 'at', new Date().getHours());
fs.appendFileSync('runs.txt', '[' + log.all().join() + ']');`,
  });
  const { status, stderr } = await space.cli('verify', 'main.ts');
  t.regex(
    stderr,
    /^main\.ts:6:11: error: With @local log .* the file runs\.txt: other contents\. \[changes-outcome\]/,
  );
  t.regex(stderr, /1 finding; .*the whole run DIFFERS\.\n$/);
  t.is(space.read('runs.txt'), '[1,2,3]');
  t.is(status, 1);
});

test('requests are sent once, and compared, from whichever thread', async (t) => {
  const { url, seen } = await serve(t);
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `import http from 'node:http';
import { text } from 'node:stream/consumers';
/** @task @unordered */ async function ask(url: string) { return (await fetch(url)).text(); }
for (const name of ['a', 'b', 'c']) console.log(await ask(process.argv[2] + '/' + name));
http.request(process.argv[2] + '/d', { method: 'POST' }, async (reply) => console.log(await text(reply))).end('body');`,
  });
  const { status, stdout, stderr } = await space.cli('verify', 'main.ts', url);
  t.is(stdout, '1\n2\n3\n4\n');
  t.deepEqual(seen, ['/a', '/b', '/c', '/d']);
  t.regex(stderr, /The outputs agree: the exit code, 4 printed lines and 4 requests\./);
  t.is(status, 0);
});

test('what cannot be done again without harm is not, and is said', async (t) => {
  const { url, seen } = await serve(t);
  const outside = new Workspace(t, { 'log.txt': '' });
  const program = (statement: string) => `import fs from 'node:fs';
import { execSync } from 'node:child_process';
/** @task */ function twice(n: number) { return 2 * n; }
console.log([1, 2].map(twice));
${statement}`;
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'file.ts': program(`fs.appendFileSync(process.argv[2], 'file ');`),
    'shell.ts': program(`execSync('echo shell >> "' + process.argv[2] + '" || true', { stdio: 'ignore' });`),
    'random.ts': program(`await fetch(process.argv[2] + '/' + Math.random());`),
  });
  const verify = async (...args: string[]) => (await space.cli('verify', ...args)).stderr;
  t.regex(
    await verify('file.ts', outside.path('log.txt')),
    /not compared.* writes to .*log\.txt[^]*is unchecked/,
  );
  t.regex(
    await verify('shell.ts', outside.path('log.txt')),
    confinement([]) ? /runs echo shell .* had no network/ : /not compared.* runs echo shell/,
  );
  t.is(outside.read('log.txt'), 'file shell\n');
  t.regex(await verify('random.ts', url), /not compared.* sends "GET \/0\./);
  t.is(seen.length, 1);
});
