import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import test from 'ava';
import { runNode } from '../../scripts/harness/run.js';
import { delegatingWorkers } from '../../scripts/harness/settings.js';
import { build } from '../runtime/monitor/programs.js';
import { needing } from '../runtime/monitor/tools.js';

const terminal = needing(process.platform === 'linux' ? 'script' : "util-linux's script");

const { cwd, main } = build(
  'causes',
  `import { createHash } from 'node:crypto';
/** @task */ function given(config: any, n: number) { sleep(config.ms); return Object.keys(config).length + n; }
/** @task */ function step(n: number) { sleep(150); return n + 1; }
/** @task */ function rest(n: number) { sleep(150 + n); } /** @task */ function read(box: { list: number[] }) { sleep(20); return box.list.length; }
let count = 0;
function cannotTravel(calls: number, ms: number) {
  const config = { ms, plugins: [{ run: () => count++ }] };
  for (let n = 0; n < calls; n++) given(config, n);
}
function chain() {
  for (let n = 0; n < 4; n++) count = step(count);
}
function free() {
  for (let n = 0; n < 64; n++) rest(n);
}
function changed() {
  const box = { list: [0, 0] };
  const hash: any = createHash('md5');
  hash.bump = new Function('box', 'box.list[1]++');
  for (let n = 0; n < 6; n++) { read(box); console.assert(hash.bump(box) === undefined); }
}
const mode = process.env.MODE;
if (mode === 'many') cannotTravel(2000, 0);
if (mode === 'long') cannotTravel(4, 100);
if (mode === 'chain') chain();
if (mode === 'free') free();
if (mode === 'changed') changed();`,
);

async function report(MODE: string, env = {}): Promise<string> {
  const settings = { MODE, SUPERSCALAR_WORKERS: delegatingWorkers(3), SUPERSCALAR_REPORT: '1', ...env };
  return (await runNode([main], { cwd, env: settings })).stderr;
}

function onTerminal(MODE: string, env = {}): Promise<string> {
  const settings = { PATH: process.env.PATH, TERM: 'dumb', NODE: process.execPath, MAIN: main };
  const child = spawn(terminal.path!, ['-qec', '"$NODE" "$MAIN"', '/dev/null'], {
    cwd,
    env: { ...settings, MODE, SUPERSCALAR_WORKERS: delegatingWorkers(8), ...env },
  });
  return text(child.stdout);
}

test.serial('calls that are no longer tried keep the cause of those that were', async (t) => {
  const stderr = await report('many', { SUPERSCALAR_EXPLAIN: '1' });
  const cause = String.raw`it is given a function in config\.plugins\[0\]\.run\.`;
  t.regex(
    stderr,
    new RegExp(`program.ts:2: 2000 calls of given ran on the main thread: ${cause}\n {2}fix: Pass the`),
  );
  t.regex(stderr, new RegExp(`program.ts:8: 2,000 calls of given.*: ${cause} Pass the`));
  t.notRegex(stderr, /too small|run beside/);
});

test.serial('an input that was not foreseen is named', async (t) => {
  t.regex(await report('changed'), /could not be foreseen \(box\.list\[1\]\)/);
});

terminal.test('at a terminal, a run that gained nothing says so in one line', async (t) => {
  const line = (cause: string) =>
    new RegExp(`^superscalar: this run gained nothing: ${cause}\\. --explain.*\\r\\n$`);
  t.regex(
    await onTerminal('long'),
    line(String.raw`given \(program.ts:2\) is given a function in config\.plugins.*`),
  );
  t.regex(await onTerminal('long', { SUPERSCALAR_WORKERS: '1' }), line('there is only one worker'));
  t.regex(await onTerminal('chain'), line('step: each call needs count, .*'));
  t.is(await onTerminal('long', { SUPERSCALAR_QUIET: '1' }), '');
  t.is(await onTerminal('free'), '');
  t.notRegex(await report('long'), /gained nothing/);
});
