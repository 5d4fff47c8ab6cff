import test from 'ava';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startThread } from './support.js';

async function serve(t: {
  teardown(end: () => void): void;
}): Promise<{ port: number; connections: () => number }> {
  let connections = 0;
  const server = createServer((_, response) => response.end('hello')).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { port: (server.address() as AddressInfo).port, connections: () => connections };
}

test('a task sees the context of its call', async (t) => {
  const { result, reason } = await startThread(t)(`
    const os = require('os');
    delete process.env.ABSENT;
    return [process.argv[2], require('path').resolve('a'), os.homedir(), os.tmpdir(), { ...process.env },
      require('worker_threads').isMainThread]`);
  t.deepEqual(result, ['x', '/made/up/a', '/h', '/t', { HOME: '/h', TMPDIR: '/t' }, true]);
  t.is(reason, undefined);
});

test('what needs the real process abandons, even if the task catches it', async (t) => {
  const run = startThread(t);
  const reasons = {
    'process.exit(1)': 'ends the process',
    'process.kill(process.pid, 0)': 'signals its own process',
    'process.stdin.isTTY': 'reads stdin',
    'process.chdir("..")': 'changes the working directory',
    'process.env.A = "1"': 'changes process.env',
    'process.argv.pop()': 'changes process.argv',
    'process.title = "t"': 'changes process.title',
    'process.exitCode': 'reads process.exitCode',
    'require("process").exitCode = 2': 'changes process.exitCode',
    'process.umask(0)': 'changes the umask',
    'process.once("exit", () => {})': 'listens to the process',
    'process.emitWarning("w")': 'emits a warning',
    'console.time()': 'calls console.time',
    'process.stdout.write("x".repeat(65 << 20))': 'prints more than 64 MB',
    'return new Promise(() => setImmediate(() => { throw 1; }))': 'throws from a callback',
    'Promise.reject(1)': 'leaves a rejection unhandled',
  };
  for (const [code, reason] of Object.entries(reasons))
    t.like(await run(`try { ${code} } catch {}`), { reason });
  t.like(await run('return process.argv.length'), { result: 3, reason: undefined, left: false });
});

test('work that would run later is found, and never shows in a later task', async (t) => {
  const run = startThread(t);
  const schedulers = [
    'setTimeout(late, 1)',
    'setInterval(late, 1).unref()',
    'setImmediate(late)',
    'queueMicrotask(late)',
    'process.nextTick(late)',
    'Promise.resolve().then(late)',
    '(async () => { await 0; late(); })()',
    'require("fs").stat("/", late)',
    'require("fs").promises.stat("/").then(late)',
    'require("zlib").gzip("a", late)',
    'require("crypto").randomBytes(1, late)',
    'process.stdout.write("", late)',
  ];
  for (const code of schedulers) {
    t.like(await run(`const late = () => console.log('late'); ${code}`), { left: true }, code);
    const next = await run('return new Promise((resolve) => setTimeout(resolve, 5))');
    t.is(next.output, undefined, code);
  }
  t.true((await run('return (async () => void setTimeout(() => {}, 1e4))()')).left);
  t.true((await run('return (async () => void setImmediate(console.log))()')).left);
});

test('work that has finished is not left behind', async (t) => {
  const run = startThread(t);
  const url = `'http://127.0.0.1:${(await serve(t)).port}'`;
  const tasks = [
    'console.log(1); process.stdout.write("a")',
    'clearTimeout(setTimeout(() => {}, 1))',
    'const zlib = require("zlib"); zlib.gunzipSync(zlib.gzipSync("a")); zlib.brotliCompressSync("a")',
    'for (let i = 0; i < 9000; i++) require("crypto").randomBytes(1)',
    'require("crypto").createHash("sha1").update("a").digest()',
    'require("child_process").execFileSync("/bin/true")',
    'return (async () => { for (let i = 0; i < 9000; i++) await i; })()',
    'return require("timers/promises").setTimeout(1)',
    'return require("fs").promises.readFile("/etc/passwd")',
    'return require("stream/promises").pipeline(require("fs").createReadStream("/etc/passwd"), process.stdout, { end: false })',
    'return require("util").promisify(require("child_process").execFile)("/bin/true")',
    `return fetch(${url}).then((response) => response.text())`,
    `return fetch(${url}).then((response) => response.text()).then(console.log)`,
  ];
  for (const code of tasks) {
    const { left, reason, result } = await run(code, true);
    t.deepEqual({ left, reason }, { left: false, reason: undefined }, code);
    t.false(result instanceof Error, code);
  }
});

test("the scout's changes to its context are virtual", async (t) => {
  const run = startThread(t, { role: 'scout' });
  const { context, reason } = await run('process.env.A = 1; process.chdir("../b"); process.argv.pop()');
  t.deepEqual(context, {
    argv: ['node', 'main.js'],
    execArgv: [],
    cwd: '/made/b',
    env: { HOME: '/h', TMPDIR: '/t', A: '1' },
  });
  t.is(reason, undefined);
});

test('the scout reaches nothing outside', async (t) => {
  const run = startThread(t, { role: 'scout' });
  const { port, connections } = await serve(t);
  const reasons = {
    [`fetch('http://127.0.0.1:${port}')`]: 'uses the network',
    [`require('http').get('http://127.0.0.1:${port}')`]: 'uses the network',
    [`require('dgram').createSocket('udp4').connect(${port}, '127.0.0.1')`]: 'uses the network',
    'require("dns").promises.lookup("127.0.0.1")': 'uses the network',
    'require("child_process").execSync("true")': 'starts a program',
    'require("child_process").exec("true")': 'starts a program',
    'new (require("worker_threads").Worker)("", { eval: true })': 'uses worker_threads.Worker',
  };
  for (const [code, reason] of Object.entries(reasons)) t.like(await run(code), { reason }, code);
  t.is(connections(), 0);
});
