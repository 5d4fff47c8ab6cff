// What makes a record stale. Each task also returns a random number, so `fresh` names the calls that ran again.
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { runNode } from '../../../scripts/harness/run.js';
import { canWatchPrograms } from '../files/watching.js';
import { CLI, Project } from './project.js';

const PACKAGES = {
  'node_modules/common/package.json': '{ "version": "1.0.0" }',
  'node_modules/common/index.js': `const fs = require('fs');
    const table = fs.readFileSync(__dirname + '/table.txt', 'utf8');
    const setting = fs.existsSync('rc') ? fs.readFileSync('rc', 'utf8') : 'none';
    let extra = 'none';
    try { extra = require('optional'); } catch {}
    exports.describe = () => [table, setting, extra].join();
    exports.lazy = (name) => require('./' + name);
    exports.plug = (file) => require(file);`,
  'node_modules/common/lazy.js': 'module.exports = "lazy1";',
  'node_modules/common/table.txt': 'table1',
  'node_modules/modern/package.json': '{ "version": "1.0.0", "type": "module", "exports": "./index.js" }',
  'node_modules/modern/index.js': `export { inner } from './inner.js';
    export const late = async (name) => (await import('./' + name + '.js')).default;`,
  'node_modules/modern/inner.js': 'export const inner = "inner1";',
  'node_modules/modern/late.js': 'export default "late1";',
  'linked/package.json': '{ "name": "linked" }',
  'linked/index.js': "exports.data = require('fs').readFileSync(__dirname + '/data.txt', 'utf8');",
  'linked/data.txt': 'data1',
};

test.serial('a call runs again after a change to anything that its packages have loaded', async (t) => {
  const project = new Project('packages', PACKAGES);
  fs.symlinkSync('../linked', join(project.root, 'node_modules/linked'));
  project.write({
    'main.ts': `import common from 'common';
      import { inner, late } from 'modern';
      import linked from 'linked';
      /** @task */
      function all() { return [common.describe(), inner, linked.data, Math.random()].join(); }
      /** @task */
      async function lazy() { return [common.lazy('lazy'), await late('late')].join(); }
      /** @task */
      function plain() { return Math.random(); }
      console.log('all', all());
      console.log('plain', plain());
      console.log('lazy', await lazy());`,
  });
  await project.run();
  project.write(PACKAGES);
  t.like(await project.run(), { fresh: { length: 0 }, stderr: '' });

  const edits = Object.entries(PACKAGES)
    .filter(([, text]) => /[a-z]1/.test(text))
    .map(([name, text]) => [name, text.replace('1', '2'), /[a-z]+1/.exec(text)![0].replace('1', '2')]);
  t.is(edits.length, 5);
  edits.push(
    ['rc', 'custom', 'custom'],
    ['node_modules/optional/index.js', 'module.exports = "found";', 'found'],
  );
  for (const [name, text, word] of edits) {
    project.write({ [name]: text });
    const { stdout, fresh } = await project.run();
    t.deepEqual([stdout.includes(word), fresh], [true, [word.startsWith('la') ? 'lazy' : 'all']], name);
  }
  const lists = () => fs.readdirSync(project.checkpoint).filter((name) => name.startsWith('loads-'));
  project.write({ 'checkpoint/loads-unused': '' });
  for (const name of lists()) fs.utimesSync(join(project.checkpoint, name), 0, 0);
  await project.run();
  await runNode([CLI, 'prune', project.checkpoint], { cwd: project.root });
  t.false(lists().includes('loads-unused'));
  t.deepEqual((await project.run()).fresh, []);
});

test.serial('a module that the program writes, and a file behind a @local variable, count', async (t) => {
  const project = new Project('written', {
    ...PACKAGES,
    words: 'one',
    'main.ts': `import fs from 'node:fs';
      import common from 'common';
      const words = new Set([fs.readFileSync('words', 'utf8')]);
      /** @task @local words */
      function first() { return [...words].join(); }
      /** @task */
      function plug(file: string) { return common.plug(file); }
      fs.writeFileSync('plug-in.cjs', 'module.exports = ' + process.argv[2]);
      console.log('first', first());
      console.log('plug', plug(process.cwd() + '/plug-in.cjs'));`,
  });
  t.is((await project.run({}, '1')).stdout, 'first one\nplug 1\n');
  t.is((await project.run({}, '2')).stdout, 'first one\nplug 2\n');
  project.write({ words: 'two' });
  t.is((await project.run({}, '2')).stdout, 'first two\nplug 2\n');
});

test.serial('the date and fresh secrets are replayed only to resume, and a request never is', async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests))).listen(0, '127.0.0.1');
  t.teardown(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const bodies = {
    now: 'Date.now()',
    date: 'new Date().getDay()',
    format: 'new Intl.DateTimeFormat().format().length',
    uuid: 'randomUUID()',
    web: 'crypto.getRandomValues(new Uint8Array(1))[0]',
    fixed: 'Number(new Date(0).constructor === Date) + new Intl.DateTimeFormat().format(0)',
    duration: 'performance.now()',
    host: 'os.hostname()',
  };
  const project = new Project('ambient', {
    kill: '',
    'main.ts': `import { randomUUID } from 'node:crypto';
      import fs from 'node:fs';
      import os from 'node:os';
      ${Object.entries(bodies)
        .map(
          ([name, body]) => `/** @task */
            function ${name}() { return ${body} + ' ' + Math.random(); }
            console.log('${name}', ${name}());`,
        )
        .join('\n')}
      /** @task @unordered */
      async function get(url: string) { return (await fetch(url)).text(); }
      console.log('get', await get('http://127.0.0.1:${(server.address() as AddressInfo).port}'));
      if (fs.existsSync('kill')) process.kill(process.pid, 'SIGKILL');`,
  });
  t.regex((await project.run()).stdout, /^fixed 1/m);
  fs.rmSync(join(project.root, 'kill'));
  t.deepEqual((await project.run()).fresh, ['get']);
  t.deepEqual((await project.run()).fresh, ['now', 'date', 'format', 'uuid', 'web', 'get']);
});

(canWatchPrograms() ? test.serial : test.serial.skip)(
  'a program that prints the date, or whose tool has changed, runs again',
  async (t) => {
    const project = new Project('tools', {
      'tools/solver': '#!/bin/sh\necho old',
      'main.ts': `import { execSync } from 'node:child_process';
      /** @task */
      function shell(command: string) { return String(execSync(command)).trim(); }
      console.log('date', shell('echo $(date +%s%N)'));
      console.log('solver', shell('name=solv; \\u0024{name}er'));`,
    });
    const env = { PATH: `${join(project.root, 'tools')}:${process.env.PATH}` };
    await project.run(env);
    t.deepEqual((await project.run(env)).fresh, ['date']);
    project.write({ 'tools/solver': '#!/bin/sh\necho new' });
    t.regex((await project.run(env)).stdout, /^solver new$/m);
  },
);

test.serial('a call that publishes to a diagnostics channel is replayed until someone listens', async (t) => {
  const project = new Project('channels', {
    'main.ts': `import diagnostics from 'node:diagnostics_channel';
      /** @task */
      function work() { diagnostics.channel('work').publish('done'); return Math.random(); }
      if (process.env.LISTEN) diagnostics.subscribe('work', (message) => console.log('heard', message));
      console.log('work', work());`,
  });
  await project.run();
  t.deepEqual((await project.run()).fresh, []);
  t.deepEqual((await project.run({ LISTEN: '1' })).fresh, ['heard', 'work']);
});

test.serial("Node's flags and a copy of the environment count", async (t) => {
  const project = new Project('flags', {
    'main.ts': `/** @task */
      function plain() { return Math.random(); }
      /** @task */
      function copy() { return { ...process.env }.COLUMNS + ' ' + Math.random(); }
      console.log('plain', plain());
      console.log('copy', copy());`,
  });
  await project.run({ COLUMNS: '80' });
  t.deepEqual((await project.run({ COLUMNS: '80', SSH_TTY: 'other' })).fresh, []);
  t.deepEqual((await project.run({ COLUMNS: '100' })).fresh, ['copy']);
  t.deepEqual((await project.run({ NODE_OPTIONS: '--max-old-space-size=999' })).fresh, ['copy']);
  t.deepEqual((await project.run({ NODE_OPTIONS: '--conditions=other' })).fresh, ['plain', 'copy']);
});

// The first release wrote these records, on each major version of Node, by running the program beside them.
const RELEASED = new URL('specimen/released/', import.meta.url);
const records = new URL(`node-${process.versions.node.split('.')[0]}`, RELEASED);

(fs.existsSync(records) ? test.serial : test.serial.skip)(
  'the records of the first release replay, unless they may be stale',
  async (t) => {
    const project = new Project('released', {
      'main.ts': fs.readFileSync(new URL('main.txt', RELEASED), 'utf8'),
    });
    fs.cpSync(records, project.checkpoint, { recursive: true });
    const [plain, timed] = fs.readFileSync(join(project.checkpoint, 'stdout'), 'utf8').split('\n');
    const lines = (await project.run()).stdout.split('\n');
    t.is(lines[0], plain);
    t.not(lines[1], timed);
  },
);
