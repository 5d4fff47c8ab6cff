import fs from 'node:fs';
import test, { type ExecutionContext } from 'ava';
import { WatchSession } from '../../scripts/harness/watch.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

function watch(t: ExecutionContext, files: Record<string, string>, ...args: string[]) {
  const space = new Workspace(t, { ...ES_PACKAGE, ...files });
  const env = space.env as Record<string, string>;
  const session = new WatchSession([...args, 'main.ts'], { cwd: space.root, env });
  t.teardown(() => session.stop().then(() => {}));
  const write = (name: string, text: string) => space.write({ [name]: text });
  const read = (name: string) => space.read(name);
  return { space, session, write, read };
}

const build = (mark: string) => `import fs from 'node:fs';
  /** @task */
  function convert(name: string): void {
    fs.writeFileSync(\`out/\${name}\`, fs.readFileSync(\`in/\${name}\`, 'utf8').toUpperCase() + '${mark}');
  }
  fs.readdirSync('.');
  fs.mkdirSync('out', { recursive: true });
  for (const name of fs.readdirSync('in')) convert(name);
  const extra = fs.existsSync('extra.txt') ? fs.readFileSync('extra.txt', 'utf8') : '';
  fs.appendFileSync('runs.txt', 'x');
  fs.writeFileSync('all.txt', fs.readdirSync('out').map((name) => fs.readFileSync(\`out/\${name}\`)).join() + extra);
  fs.readFileSync('runs.txt');`;

test('inputs and sources set a run off, its own outputs do not, and calls are replayed', async (t) => {
  const files = { 'main.ts': build('!'), 'in/a': 'a', 'in/b': 'b', 'in/c': 'c' };
  const { space, session, write, read } = watch(t, files, '--report', '--workers', '2');
  t.regex(await session.idle(), /0 replayed, 3 recorded/);
  t.is(read('all.txt'), 'A!,B!,C!');

  write('out/a', 'an output is no input');
  write('in/b', 'x');
  t.regex(await session.idle(), /in\/b has changed[^]*2 replayed, 1 recorded/);
  t.is(read('all.txt'), 'A!,X!,C!');

  fs.rmSync(space.path('in/c'));
  t.regex(await session.idle(), /in\/c has changed[^]*2 replayed, 0 recorded/);

  write('extra.txt', '+');
  await session.idle();
  t.is(read('all.txt'), 'A!,X!,C!+');

  write('main.ts', '/** @task @in nothing */ function broken() {}');
  t.regex(await session.idle(), /nothing[^]*cannot be compiled/);
  write('main.ts', build('?'));
  t.regex(await session.idle(), /main\.ts has changed[^]*0 replayed, 2 recorded/);
  t.is(read('all.txt'), 'A?,X?,C!+');
  t.is(read('runs.txt'), 'xxxxx');
});

test('a run under way is stopped before the next starts, and a failure leaves the watcher running', async (t) => {
  const main = `import fs from 'node:fs';
    const mode = fs.readFileSync('mode', 'utf8');
    const { word } = await import(\`./\${'plug'}.js\`);
    process.on('SIGTERM', () => (console.log('stopped'), process.exit(0)));
    console.log(mode, word, process.send, process.argv.length);
    if (mode === 'fail') process.exit(3);
    setInterval(() => {}, 1000);`;
  const files = { 'main.ts': main, mode: 'serve', 'plug.js': 'export const word = 1;', 'notes/a': '' };
  const { session, write } = watch(t, files, '--include', 'notes', '--exclude', '**/*.tmp');
  t.is(await session.until('stdout', /\n/), 'serve 1 undefined 2\n');
  write('plug.js', 'export const word = 2;');
  t.is(await session.until('stdout', /2\n/), 'stopped\nserve 2 undefined 2\n');
  write('mode', 'fail');
  t.regex(await session.idle(), /mode has changed[^]*exit code 3/);
  write('notes/b.tmp', '');
  write('notes/c', '');
  t.regex(await session.idle(), /^superscalar: notes\/c has changed/);
  write('mode', 'again');
  await session.until('stdout', /again/);
  t.is(await session.stop(), 143);
  await t.notThrowsAsync(session.until('stdout', /stopped/));
});

test('a file that an external program rewrites in each run starts no endless loop', async (t) => {
  const main = `import { execFileSync } from 'node:child_process';
    import fs from 'node:fs';
    const text = fs.readFileSync('count', 'utf8') + fs.readFileSync('word', 'utf8');
    execFileSync('sh', ['add.sh']);
    console.log(text);`;
  const files = { 'main.ts': main, 'add.sh': 'printf x >> count', count: '', word: 'one' };
  const { session, write } = watch(t, files);
  await session.until('stdout', /^xone\n/m);
  await session.until('stderr', /count has changed/);
  await session.idle();
  write('word', 'two');
  t.regex(await session.idle(), /^superscalar: word has changed/);
  await t.notThrowsAsync(session.until('stdout', /^xxtwo\n/m));
});
