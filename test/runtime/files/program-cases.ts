// What programs must get right in either kind of sandbox.
import { exec, execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { promisify } from 'node:util';
import type { ExecutionContext, SerialFn } from 'ava';
import { input, output, really, type Setting, snapshot, Workspace } from './support.js';

export const FILES = {
  'in.txt': 'b\na\n',
  'two words': 'spaced\n',
  'run.sh': '. ./lib/common.sh\ngreet\n',
  'lib/common.sh': 'greet() { echo hello; }\n',
  'site/old.html': 'old',
  'site/assets/a.css': 'a',
};

export const shell = (command: string): string => execSync(command, { encoding: 'utf8' });

/** Runs a shell command for real and then ahead, and expects the same of both. */
export function likeTheRealRun(t: ExecutionContext, command: string, setting?: Setting): void {
  const space = new Workspace(t, FILES);
  const expanded = command.replaceAll('CWD', space.cwd);
  const before = snapshot(space.cwd);
  const expected = [
    really(() => spawnSync(expanded, [], { shell: true, encoding: 'utf8' }).stdout),
    snapshot(space.cwd),
  ];
  space.reset(FILES);
  const run = space.ahead(() => shell(expanded), setting);
  t.like(run, { abandoned: undefined, error: undefined });
  t.deepEqual(snapshot(space.cwd), before);
  t.true(space.retire(run));
  t.deepEqual([run.value, snapshot(space.cwd)], expected);
}

const CASES: [title: string, command: string, setting?: Setting][] = [
  [
    'declared files',
    'sort -o out.txt in.txt && wc -l in.txt',
    { declared: [input('in.txt'), output('out.txt')] },
  ],
  [
    'undeclared files that it names',
    'cat "two words" >> in.txt; cp in.txt copy; chmod +x copy; ln -s copy link',
  ],
  ['undeclared files that it finds', 'sh run.sh'],
  ['patterns', 'cat site/*.html; find lib -type f'],
  ['absolute paths', 'wc -l CWD/in.txt; sort -oCWD/out.txt CWD/in.txt; pwd; echo x > /dev/null'],
  ['paths above its directory', 'cat ../work/in.txt'],
  [
    'a directory that it adds to',
    'mkdir -p site/new; echo b > site/assets/b.css',
    { declared: [output('site', 'dir')] },
  ],
  [
    'a directory that it replaces',
    'rm -r site; mkdir site; echo new > site/new.html',
    { declared: [output('site', 'dir')] },
  ],
  ['files that it moves and edits', 'mv in.txt moved; sed -i s/a/c/ moved'],
  ['a search that names no folder', 'grep -rl hello | sort'],
];

export function testCommonCases(test: SerialFn | SerialFn['skip'], base: Setting): void {
  for (const [title, command, setting] of CASES)
    test(`a program gets ${title} right`, (t) => likeTheRealRun(t, command, { ...base, ...setting }));

  test('a program reads an inherited version, and does not depend on the old output', (t) => {
    const space = new Workspace(t, FILES);
    const inherited = space.ahead(() => fs.writeFileSync('in.txt', 'z\ny\n')).record?.entries;
    const declared = [input('in.txt'), output('out.txt')];
    const run = space.ahead(() => [execFileSync('sort', ['-o', 'out.txt', 'in.txt']), shell('wc out.txt')], {
      ...base,
      declared,
      inherited,
    });
    t.false(space.retire(run));
    space.write('in.txt', 'z\ny\n');
    space.write('out.txt', 'of an earlier round');
    t.true(space.retire(run));
    t.is(space.read('out.txt'), 'y\nz\n');
  });

  test('a program shares temporary files and descriptors with its task', (t) => {
    const space = new Workspace(t);
    const run = space.ahead(() => {
      const folder = fs.mkdtempSync(`${space.base}/scratch-`);
      fs.writeFileSync(`${folder}/a`, 'text');
      const fd = fs.openSync('out.txt', 'w');
      execFileSync('cat', [`${folder}/a`], { stdio: ['ignore', fd, 'pipe'] });
      fs.closeSync(fd);
      fs.rmSync(folder, { recursive: true });
    }, base);
    t.true(space.retire(run), run.abandoned);
    t.is(space.read('out.txt'), 'text');
  });

  test('inherited streams are captured, and a quiet failure is an ordinary error', (t) => {
    const space = new Workspace(t, FILES);
    t.deepEqual(space.ahead(() => execSync('echo out', { stdio: 'inherit' }), base).printed, ['1:out\n']);
    t.deepEqual(space.ahead(() => execSync('echo warning >&2'), base).printed, ['2:warning\n']);
    const run = space.ahead(() => execFileSync('grep', ['q', 'in.txt'], { encoding: 'utf8' }), base);
    t.is(run.abandoned, undefined);
    t.like(run.error, { message: 'Command failed: grep q in.txt', status: 1, stdout: '' });
  });

  test('asynchronous programs run side by side', async (t) => {
    const space = new Workspace(t, FILES);
    const run = await space.aheadAsync(async () => {
      const child = spawn('sh', ['-c', 'sort in.txt > a; echo done'], { stdio: 'inherit' });
      const [{ stdout }] = await Promise.all([
        promisify(exec)('wc -l in.txt; pwd; echo b > b', {
          env: { ...process.env, PWD: `${space.cwd}/site` },
        }),
        once(child, 'exit'),
      ]);
      return [stdout, fs.readFileSync('a', 'utf8')];
    }, base);
    t.like(run, {
      abandoned: undefined,
      value: [`2 in.txt\n${space.cwd}\n`, 'a\nb\n'],
      printed: ['1:done\n'],
    });
    t.false(fs.existsSync('b'));
    t.true(space.retire(run));
    t.is(space.read('b'), 'b\n');
  });

  test('the outputs of a program keep the order of their times', (t) => {
    const space = new Workspace(t);
    t.true(
      space.retire(space.ahead(() => shell('echo > z; sleep 0.03; echo > a; sleep 0.03; echo > m'), base)),
    );
    const [z, a, m] = ['z', 'a', 'm'].map((name) => fs.statSync(name).mtimeMs);
    t.true(z < a && a < m);
  });
}
