import { builtinModules } from 'node:module';
import { Worker } from 'node:worker_threads';
import { once } from 'node:events';
import test from 'ava';
import {
  GLOBALS,
  MODULES,
  NAVIGATOR,
  PERFORMANCE,
  treatmentsOf,
} from '../../../runtime/effects/io/allow-list/catalogue.js';
import { startThread } from './support.js';

/** Older versions leave these out of `builtinModules`. */
const PREFIXED = ['sea', 'sqlite', 'test', 'test/reporters'];
const NAMES = [...new Set([...builtinModules.map((name) => name.replace('node:', '')), ...PREFIXED])]
  // Node itself refuses it to every thread but the main one.
  .filter((name) => name !== 'trace_events');

const LIST_MEMBERS = `
  import { parentPort, workerData } from 'node:worker_threads';
  const membersOf = (owner) => Object.entries(Object.getOwnPropertyDescriptors(owner))
    .filter(([, { get, value }]) => get || Object(value) === value).map(([name]) => name);
  const lists = {
    globals: membersOf(globalThis),
    performance: membersOf(Object.getPrototypeOf(performance)),
    navigator: globalThis.navigator ? membersOf(Object.getPrototypeOf(navigator)) : [],
  };
  for (const name of workerData) {
    const exports = process.getBuiltinModule('node:' + name);
    if (exports) lists[name] = membersOf(exports);
  }
  parentPort.postMessage(lists);`;

test('every built-in module, export and global of this Node is classified', async (t) => {
  const source = new URL(`data:text/javascript,${encodeURIComponent(LIST_MEMBERS)}`);
  const thread = new Worker(source, { workerData: NAMES, execArgv: [], env: {}, stderr: true });
  const [lists] = (await once(thread, 'message')) as [Record<string, string[]>];
  const entries = { ...MODULES, globals: GLOBALS, performance: PERFORMANCE, navigator: NAVIGATOR };
  const unclassified = Object.entries(lists).flatMap(([owner, members]) => {
    const entry = entries[owner as keyof typeof entries] as (typeof MODULES)[string] | undefined;
    if (entry === undefined) return [owner];
    const known = treatmentsOf(entry);
    return entry.isWhollyFree
      ? []
      : members.filter((name) => !known.has(name)).map((name) => `${owner}.${name}`);
  });
  t.true(Object.keys(lists).length > 60);
  t.deepEqual(unclassified, []);
});

test('every built-in module can be guarded as it loads', async (t) => {
  const run = startThread(t);
  for (const name of NAMES) {
    const { result, reason } = await run(`process.getBuiltinModule('node:${name}')`);
    t.false(result instanceof Error, name);
    t.notRegex(reason ?? '', /cannot be guarded/, name);
  }
});

for (const role of ['worker', 'scout'] as const) {
  test(`only the main thread changes the process, however a ${role} reaches it`, async (t) => {
    const run = startThread(t, { role });
    const reasons = {
      'require("os").setPriority(require("os").getPriority())': 'uses os.setPriority',
      'process.getBuiltinModule("v8").setFlagsFromString("--lazy")': 'uses v8.setFlagsFromString',
      'new (class extends require("node:inspector").Session {})': 'uses inspector.Session',
      'new (require("node:wasi").WASI)({ version: "preview1" })': /wasi|warning/i,
      'new BroadcastChannel("of a test")': 'uses BroadcastChannel',
      'require("cluster").disconnect()': 'uses cluster.disconnect',
      'new (require("tty").ReadStream)(0)': 'uses tty.ReadStream',
      'new (require("net").Socket)({ fd: 0 })': 'makes a socket of a descriptor',
      'process._rawDebug("")': 'uses process._rawDebug',
      'process.binding("fs")': 'uses process.binding',
      'require("util").promisify(require("dns").lookup)("127.0.0.1").catch(() => {})': 'uses the network',
      'process.dlopen({}, "absent.node")': 'uses a native add-on',
    };
    for (const [code, expected] of Object.entries(reasons)) {
      const { reason } = await run(`try { ${code} } catch {}`);
      if (typeof expected === 'string') t.is(reason, expected, code);
      else t.regex(reason!, expected, code);
    }
  });
}

test('a task leaves alone what each thread has its own of', async (t) => {
  const run = startThread(t);
  const storage = 'const storage = new (require("async_hooks").AsyncLocalStorage)();';
  const reasons = {
    'performance.mark("a")': 'uses performance.mark',
    'new PerformanceObserver(() => {})': 'uses PerformanceObserver',
    'require("async_hooks").createHook({})': 'uses async_hooks.createHook',
    [`${storage} storage.enterWith(1)`]: "changes its caller's async context",
    'require("diagnostics_channel").channel("a").subscribe(() => {})':
      'changes who listens to a diagnostics channel',
    'require("dns").setDefaultResultOrder("ipv4first")': 'uses dns.setDefaultResultOrder',
    'process.emit("custom")': 'uses the listeners of the process',
  };
  for (const [code, reason] of Object.entries(reasons)) t.like(await run(code, true), { reason }, code);
  t.like(await run(`${storage} return [storage.getStore(), storage.run(1, () => storage.getStore())]`), {
    result: [undefined, 1],
    reason: undefined,
  });
  t.like(
    await run(
      'const { parentPort, workerData } = require("worker_threads"); return [parentPort, workerData]',
    ),
    {
      result: [null, null],
    },
  );
});

test('a permit ends with an abandonment that is caught, and is not lent to the work of another call', async (t) => {
  const run = startThread(t);
  const lookUp = 'require("dns").promises.lookup("127.0.0.1")';
  t.like(await run(`return ${lookUp}`, true), { result: { address: '127.0.0.1' }, reason: undefined });
  t.like(await run(`try { process.exit() } catch {} return ${lookUp}`, true), {
    result: { superscalar: 'abandoned' },
  });
  await run(
    `globalThis.late = new Promise((resolve) => { globalThis.resume = resolve; }).then(() => ${lookUp})`,
  );
  t.like(await run('resume(); return late', true), { reason: 'uses the network' });
});
