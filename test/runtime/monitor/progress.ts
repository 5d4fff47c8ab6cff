// The program runs on a pseudo-terminal that util-linux's `script` makes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, workspace } from './programs.js';
import { needing } from './tools.js';

const { path, test } = needing(process.platform === 'linux' ? 'script' : "util-linux's script");

const program = build(
  'progress',
  `import { execFileSync } from 'node:child_process';
  /** @task @unordered */ function pause(n: number) {
    if (n === 2) execFileSync('sh', ['-c', process.env.GATE!]);
    if (n > 2) sleep(250);
    return n;
  }
  for (let n = 0; n < 3; n++) console.log('line', pause(n));
  process.stdout.write('half a ');
  pause(3);
  process.stdout.write('line\\n');
  pause(4);
  fs.writeSync(2, 'by descriptor\\n');
  pause(5);
  execFileSync('echo', ['from a child'], { stdio: 'inherit' });`,
);
const EXPECTED = 'line 0\nline 1\nline 2\nhalf a line\nby descriptor\nfrom a child\n';
const ESCAPE = '\x1b';

/** The third call ends once the line has been drawn twice with all the others done. */
async function onTerminal(env: Record<string, string>): Promise<string> {
  const { cwd, main } = program;
  const seen = join(workspace, 'seen');
  const child = spawn(path!, ['-qec', '"$NODE" "$MAIN"', '/dev/null'], {
    cwd,
    timeout: 120_000,
    env: {
      PATH: process.env.PATH,
      TERM: 'xterm',
      NODE: process.execPath,
      MAIN: main,
      SEEN: seen,
      GATE: 'until [ -e "$SEEN" ]; do sleep 0.1; done',
      SUPERSCALAR_WORKERS: '2',
      SUPERSCALAR_REPORT: '0',
      SUPERSCALAR_INLINE: 'never',
      // A sandbox would hide the file that the gate waits for.
      SUPERSCALAR_SANDBOX: 'off',
      ...env,
    },
  });
  let raw = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    raw += text;
    if (raw.split('5 done, 1 running').length > 2) writeFileSync(seen, '');
  });
  await once(child, 'close');
  return raw;
}

/** What a terminal would show in the end. */
function screenOf(raw: string): string {
  const show = (line: string): string =>
    line.split('\r').reduce((shown, part) => {
      const [text, ...afterErasing] = part.split(`${ESCAPE}[K`);
      return afterErasing.length > 0 ? text + afterErasing.join('') : text + shown.slice(text.length);
    }, '');
  return raw
    .replaceAll(new RegExp(`${ESCAPE}\\[[\\d;?]*[mlh]`, 'g'), '')
    .split('\n')
    .map(show)
    .join('\n');
}

test('the line moves while the main thread blocks, and leaves the output as it was', async (t) => {
  const raw = await onTerminal({ NO_COLOR: '1' });
  t.true(new Set(raw.match(/. 5 done, 1 running, \d+ waiting · 1\/2 workers busy/g)).size >= 2, raw);
  t.is(screenOf(raw), EXPECTED);
  t.notRegex(raw, /\[[\d;]+m/);
});

test('quiet shows none', async (t) => {
  const raw = await onTerminal({ SUPERSCALAR_QUIET: '1', NO_COLOR: '1', GATE: 'sleep 1.2' });
  t.is(raw.replaceAll('\r', ''), EXPECTED);
});
