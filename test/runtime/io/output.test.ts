import test from 'ava';
import { execFileSync } from 'node:child_process';
import { inspect } from 'node:util';
import { canReplayOutput } from '../../../runtime/effects/io/output.js';
import { startThread } from './support.js';

const PRINTING = String.raw`
  console.log('%s is %d%%', 'it', 5, { a: [1, new Map([[1, 2]])] });
  console.log();
  console.info('100%s', '%d');
  console.error('two\nlines');
  process.stdout.write('no newline');
  process.stderr.write('c3a9', 'hex');
  console.group('inner');
  console.table([{ a: 1 }]);
  console.count();
  console.assert(false, 'failed');
  console.dir({ a: { b: {} } }, { depth: 0 });`;

/** Runs the code inside an open group, with stdout and stderr as one pipe. */
function printedBy(code: string): string {
  const program = `console.group(); console.count(); ${code}; console.log('after');`;
  const command = ['-c', '"$@" 2>&1', 'sh', process.execPath, '--import=tsx', '--input-type=module'];
  return execFileSync('sh', command, {
    input: program,
    encoding: 'utf8',
    env: { ...process.env, FORCE_COLOR: '0' },
  });
}

test('replayed output is what the code prints on the main thread', async (t) => {
  const { output } = await startThread(t)(PRINTING);
  const module = JSON.stringify(new URL('../../../runtime/effects/io/output.ts', import.meta.url).href);
  const literal = inspect(output, { depth: null }).replace(
    /Uint8Array\(\d+\) (\[.*?\])/g,
    'new Uint8Array($1)',
  );
  t.is(printedBy(`(await import(${module})).replayOutput(${literal})`), printedBy(PRINTING));
});

test('only the stream that is a terminal has colours and a size', async (t) => {
  const run = startThread(t, {
    terminal: { stdout: { columns: 70, rows: 20 }, stderr: undefined },
    context: { argv: [], execArgv: [], cwd: '/', env: { TERM: 'xterm-256color' } },
  });
  const { result, output } = await run(`
    console.log(1); console.error(1); process.stdout.cursorTo(0);
    return [process.stdout.isTTY, process.stdout.columns, process.stderr.isTTY]`);
  t.deepEqual(result, [true, 70, undefined]);
  t.deepEqual(output?.data, ['\x1b[33m1\x1b[39m', '1', '\x1b[1G']);
});

test('output cannot be replayed past a replaced method or other settings', async (t) => {
  const output = (await startThread(t)('console.table([{}])')).output!;
  const canReplayWith = (owner: object, key: string, value: unknown) => {
    const original: unknown = Reflect.get(owner, key);
    Reflect.set(owner, key, value);
    const answer = canReplayOutput(output);
    Reflect.set(owner, key, original);
    return answer;
  };
  t.false(canReplayWith(console, 'log', () => {}));
  t.false(canReplayWith(process.stdout, 'write', () => {}));
  t.false(canReplayWith(inspect.defaultOptions, 'depth', 9));
  t.true(canReplayWith(console, 'warn', () => {}));
});
