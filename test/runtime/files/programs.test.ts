import { exec, execFileSync, execSync, spawn, spawnSync, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout } from 'node:timers/promises';
import ava from 'ava';
import type { StreamKind } from '../../../runtime/effects/io/terminal.js';
import { setStandardStreams } from '../../../runtime/effects/sandbox/stand-ins.js';
import { FILES, likeTheRealRun, shell, testCommonCases } from './program-cases.js';
import { input, output, really, snapshot, Workspace } from './support.js';
import { canWatchPrograms } from './watching.js';

const test = canWatchPrograms() ? ava.serial : ava.serial.skip;

testCommonCases(test, {});

const CASES: [title: string, command: string][] = [
  ['a path that it makes up', 'd=$(pwd -P); echo x > "$d/made"; cat "$d/in.txt"; pwd > here'],
  ['its environment', 'printenv'],
  ['the order of a listing', 'find .; grep -r . .'],
  ['unusual names', `echo a > 'é "<x>", (y) = \\z'; cat é*; echo b > "$(printf 'a\\nb')"`],
  [
    'modes',
    'umask 077; echo a > secret; mkdir private; cp in.txt frozen; chmod 444 frozen; umask 022; echo b > open',
  ],
  ['links', 'ln -s lib way; cat way/common.sh; echo x > way/new; mv way road; ln -sf in.txt road2'],
  ['a tree that it makes and moves', 'mkdir -p a/b; echo x > a/b/c; mv a d; cp -r site d/site; rm -r lib'],
  ['archives', 'tar cf a.tar in.txt; mkdir x; tar xf a.tar -C x; rm a.tar'],
  [
    'temporary files and pipes',
    `bash -c 't=$(mktemp); sort in.txt > $t; cat $t - <<< end; rm $t; ls lib | wc -l'`,
  ],
  ['signals to its own processes', 'sleep 60 & kill $!; wait; echo over'],
];
for (const [title, command] of CASES)
  test(`a watched program gets ${title} right`, (t) => likeTheRealRun(t, command));

test('programs that follow each other in one namespace get their own streams, files and umask', (t) => {
  const space = new Workspace(t, FILES);
  const large = Buffer.alloc(3 << 20, 'x');
  const task = (): unknown[] => [
    ...['a', 'b', '', 'c', 'd', 'e', 'f'].map((text) => execSync('cat', { input: text }).toString()),
    execSync('cat', { input: large, maxBuffer: Infinity }).equals(large),
    // It leaves its stdout in another mode.
    execSync('dd oflag=nonblock status=none', { input: 'g' }).toString(),
    execSync('head -c 2000000 /dev/zero', { maxBuffer: Infinity }).length,
    shell('test -S /dev/stdin && test -S /dev/stdout && echo sockets; umask 077; cd lib; echo 1 > made'),
    shell('umask; pwd; cat lib/made'),
  ];
  const umask = really(() => spawnSync('sh', ['-c', 'umask']).stdout.toString());
  const expected = [
    'a',
    'b',
    '',
    'c',
    'd',
    'e',
    'f',
    true,
    'g',
    2e6,
    'sockets\n',
    `${umask}${space.cwd}\n1\n`,
  ];
  t.like(space.ahead(task), { abandoned: undefined, value: expected });
});

test('a program sees nothing of the overlays of calls before it that have not retired', (t) => {
  const space = new Workspace(t, FILES);
  for (let round = 0; round < 12; round++) {
    const run = space.ahead(() =>
      shell(`cat in.txt; test -e made && echo found; echo ${round} | tee made > in.txt`),
    );
    t.like(run, { abandoned: undefined, value: FILES['in.txt'] });
  }
});

test('a program that fails gives the error of the real run', (t) => {
  const space = new Workspace(t, FILES);
  const { stderr, status } = really(() => spawnSync('cat', ['missing'], { encoding: 'utf8' }));
  const message = `Command failed: cat missing\n${stderr}`;
  t.like(
    space.ahead(() => shell('cat missing')),
    { abandoned: undefined, error: { message, status } },
  );
});

test('whatever a program has read or missed is checked at retirement', (t) => {
  const space = new Workspace(t, FILES);
  const changes: [command: string, change: () => void][] = [
    ['sh run.sh', () => space.write('lib/common.sh', 'greet() { :; }')],
    ['test -f conf || true', () => space.write('conf', '')],
    ['cat site/*.html', () => space.write('site/new.html', '')],
    ['echo more >> log', () => space.write('log', 'earlier')],
    ['test in.txt -nt run.sh || true', () => really(() => fs.utimesSync('run.sh', 1, 1))],
    ['stat -c %h in.txt', () => really(() => fs.linkSync('in.txt', 'twin'))],
    ['test lib -nt run.sh || true', () => really(() => fs.utimesSync('lib', 1, 1))],
    ['o=t; test lib -n$o run.sh || true', () => really(() => fs.utimesSync('lib', 1, 1))],
    ['o=t; test site -n$o site/assets || true', () => really(() => fs.utimesSync('site', 1, 1))],
    [`bash -c 'o=t; test lib -o$o /bin/sh; cd lib'`, () => really(() => fs.utimesSync('lib', 1, 1))],
    ['find site -newer in.txt', () => really(() => fs.utimesSync('site/assets', 1, 1))],
    ['stat -c %h site', () => space.write('site/more/file', '')],
    ['test -x run.sh || true', () => really(() => fs.chmodSync('run.sh', 0o755))],
    [
      'PATH=$PWD/lib:$PATH; sort in.txt',
      () => really(() => fs.writeFileSync('lib/sort', '', { mode: 0o755 })),
    ],
  ];
  for (const [command, change] of changes) {
    space.reset(FILES);
    really(() => fs.utimesSync('run.sh', new Date(), new Date(Date.now() + 1000)));
    const run = space.ahead(() => shell(command));
    t.is(run.abandoned, undefined, command);
    change();
    t.false(space.retire(run), command);
  }
});

test('a look at a directory that ignores its time does not depend on it', (t) => {
  const space = new Workspace(t, { ...FILES, 'tool.js': '' });
  const commands = [
    'test -f in.txt',
    'test -d lib && cd lib',
    'cat in.txt; test -d lib',
    'bash run.sh',
    'PWD=$(pwd) bash run.sh',
    `bash -c 'test -f in.txt && cat in.txt; cd site/assets; cd ../../lib'`,
    'mkdir -p lib; cp in.txt lib',
    'ls lib',
  ];
  for (const command of [...commands, `${process.execPath} tool.js`]) {
    const run = space.ahead(() => shell(command));
    for (const folder of ['.', 'lib']) really(() => fs.utimesSync(folder, 1, 1));
    t.true(space.retire(run), `${command}: ${run.abandoned}`);
    for (const folder of ['.', 'lib']) really(() => fs.utimesSync(folder, 2, 2));
  }
});

test('a script that may use the link count of a directory gives up, and one that cannot does not', (t) => {
  const space = new Workspace(t, {
    ...FILES,
    'links.js': 'console.log(require("fs").statSync(".").nlink)',
    'hidden.js': 'console.log(require("./node_modules/look")("."))',
    'node_modules/look/index.js': 'module.exports = require("fs").statSync',
    'made.js': `const fs = require("fs");
      try { fs.mkdirSync("."); } catch { console.log(fs["st" + "atSync"](".")["nl" + "ink"]); }`,
    'lists.js': 'require("fs").readdirSync("lib")',
  });
  really(() => spawnSync('cp', ['/bin/ls', 'unknown']));
  for (const command of [
    `${process.execPath} links.js`,
    `${process.execPath} hidden.js`,
    `${process.execPath} made.js`,
    `${process.execPath} -p 'fs.statSync(".")'`,
    './unknown -ld .',
  ])
    t.regex(space.ahead(() => shell(command)).abandoned ?? '', /counts the links/, command);
  t.is(space.ahead(() => shell(`${process.execPath} lists.js`)).abandoned, undefined);
});

test('a program finds the kind of stream that it would have inherited', async (t) => {
  const space = new Workspace(t);
  t.teardown(() => setStandardStreams(undefined));
  const probe = 'for k in S p f c; do test -$k /dev/stdout && echo $k >&2; done; seq 30000';
  const numbers = really(() => spawnSync('seq', ['30000'], { encoding: 'utf8' }).stdout);
  const letters = { socket: 'S', pipe: 'p', file: 'f', null: 'c' } as const;
  for (const [kind, letter] of Object.entries(letters)) {
    setStandardStreams({ kinds: ['null', kind as StreamKind, 'socket'], isOutputJoined: false });
    const stdio: StdioOptions = ['ignore', 'inherit', 'pipe'];
    const now = space.ahead(() => spawnSync('sh', ['-c', probe], { stdio }).stderr.toString());
    const later = await space.aheadAsync(async () => {
      const child = spawn('sh', ['-c', probe], { stdio });
      const [[text]] = await Promise.all([once(child.stderr!, 'data'), once(child, 'close')]);
      return String(text);
    });
    for (const run of [now, later]) {
      t.like(run, { abandoned: undefined, value: `${letter}\n` });
      t.true(run.printed.map((text) => text.slice(2)).join('') === (kind === 'null' ? '' : numbers), kind);
    }
  }
  const ignoring = () =>
    execSync('test -c /dev/stderr; echo $?', { stdio: ['ignore', 'pipe', 'ignore'] }).toString();
  t.like(space.ahead(ignoring), { abandoned: undefined, value: '0\n' });
  setStandardStreams({ kinds: ['null', 'terminal', 'terminal'], isOutputJoined: true });
  const inheriting = (command: string) =>
    space.ahead(() => execSync(command, { stdio: 'inherit' })).abandoned;
  t.is(inheriting('test -t 1 || true'), 'starts a program that asks about the terminal');
  t.is(inheriting('echo x > made'), undefined);
});

test('a directory in which the task has made a file is newer than older files', (t) => {
  const space = new Workspace(t, FILES);
  really(() => fs.utimesSync('lib', 1, 1));
  const run = space.ahead(() => (fs.writeFileSync('lib/new', ''), shell('test lib -nt in.txt; echo $?')));
  t.like(run, { abandoned: undefined, value: '0\n' });
});

test('a program finds the versions of earlier calls by any path, and misses what they removed', (t) => {
  const space = new Workspace(t, FILES);
  space.write('find.sh', `cat ${space.cwd}/part-*; wc -c < large; test -e in.txt || echo gone`);
  const earlier = space.ahead(() => {
    for (const name of ['part-2', 'part-1']) fs.writeFileSync(name, `${name}\n`);
    fs.writeFileSync('large', Buffer.alloc(1 << 20));
    fs.rmSync('in.txt');
  });
  const run = space.ahead(() => shell('sh find.sh; test part-1 -nt part-2 && echo newer'), {
    inherited: earlier.record!.entries,
  });
  t.like(run, { abandoned: undefined, value: `part-1\npart-2\n${1 << 20}\ngone\nnewer\n` });
  t.false(space.retire(run));
  t.true(space.retire(earlier) && space.retire(run));
});

test('a file that changes under a running program is not taken for what the program read', async (t) => {
  const space = new Workspace(t, FILES);
  const run = await space.aheadAsync(async () => {
    const child = exec('cat in.txt; read line');
    await once(child.stdout!, 'data');
    space.write('in.txt', 'later');
    child.stdin!.end('\n');
    await once(child, 'close');
  });
  t.false(space.retire(run));
});

test('a program does not wait for ever for a file that has appeared behind its overlay', async (t) => {
  const space = new Workspace(t, FILES);
  const run = await space.aheadAsync(async () => {
    const child = exec('until [ -f ready ]; do echo waiting; sleep 0.1; done');
    await once(child.stdout!, 'data');
    await setTimeout(20);
    space.write('ready', '');
    await once(child, 'close');
  });
  t.false(space.retire(run));
});

test('a program is not stopped because another process of the machine waits for a named pipe', (t) => {
  const space = new Workspace(t);
  really(() => spawnSync('sh', ['-c', 'mkfifo pipe; timeout 4 cat pipe &'], { stdio: 'ignore' }));
  t.like(
    space.ahead(() => shell('sleep 2.5; echo over')),
    { abandoned: undefined, value: 'over\n' },
  );
});

test('a time that a program copies is kept to the nanosecond', (t) => {
  const space = new Workspace(t, FILES);
  const run = space.ahead(() => shell('cp -p in.txt copy; gzip -k in.txt'));
  t.true(space.retire(run), run.abandoned);
  const times = ['in.txt', 'copy', 'in.txt.gz'].map((name) => fs.statSync(name, { bigint: true }).mtimeNs);
  t.is(new Set(times).size, 1);
});

test('a program reaches a server only where outside effects are permitted, and then once', async (t) => {
  const space = new Workspace(t);
  let connections = 0;
  const server = net.createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close());
  const command = `until bash -c ': > /dev/tcp/127.0.0.1/${(server.address() as net.AddressInfo).port}'; do :; done`;
  t.is(space.ahead(() => shell(command)).abandoned, 'starts a program that uses the network');
  const arrival = once(server, 'connection');
  t.is(space.ahead(() => shell(command), { mayActOutside: true }).abandoned, undefined);
  await arrival;
  await setTimeout(50);
  t.is(connections, 1);
});

test('a program whose run could differ from the real one gives up and changes nothing', (t) => {
  const space = new Workspace(t, { ...FILES, 'pipe.sh': 'echo x > pipe' });
  const before = snapshot(space.cwd);
  really(() => spawnSync('mkfifo', ['pipe']));
  const tasks = [
    () => execSync('cat', { stdio: 'inherit' }),
    () => execFileSync('./missing'),
    () => execSync('sleep 60', { timeout: 100 }),
    () => shell('ln in.txt twin'),
    () => shell('mv lib library'),
    () => shell('stat -c %h .'),
    () => shell('sleep 60 > /dev/null 2>&1 &'),
    () => shell(`kill -0 ${process.pid}`),
    () => shell('flock in.txt true'),
    () => shell('sh pipe.sh'),
  ];
  for (const task of tasks)
    t.truthy(space.ahead(task, { declared: [input('in.txt'), output('out.txt')] }).abandoned, String(task));
  really(() => fs.rmSync('pipe'));
  t.deepEqual(snapshot(space.cwd), before);
});
