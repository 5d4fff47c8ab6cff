import { execFileSync } from 'node:child_process';
import { needing } from '../monitor/tools.js';
import { Project } from './project.js';

const { test } = needing(process.platform === 'linux' ? 'script' : "util-linux's script");

test('values that were recorded through a pipe have their colours on a terminal', async (t) => {
  const project = new Project('colours', {
    'main.ts': `/** @task */
      function value() { console.log('value', 7, Math.random()); }
      /** @task */
      function text() { console.log('text ' + Math.random()); }
      value();
      text();`,
  });
  const onTerminal = (): string[] =>
    execFileSync('script', ['-qec', 'node built/main.js', '/dev/null'], {
      cwd: project.root,
      encoding: 'utf8',
      env: {
        PATH: process.env.PATH,
        TERM: 'xterm-256color',
        SUPERSCALAR_CHECKPOINT: 'checkpoint',
        SUPERSCALAR_QUIET: '1',
      },
    }).split('\r\n', 2);
  const piped = (await project.run()).stdout.split('\n');
  const shown = onTerminal();
  t.true(shown[0].startsWith('value \x1b[33m7\x1b[39m'), shown[0]);
  t.is(shown[1], piped[1]);
  t.deepEqual(onTerminal(), shown);
});
