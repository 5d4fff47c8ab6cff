// Which add-ons a worker may load. The unknown ones here are known libraries under other names.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
const require = createRequire(import.meta.url);
require('sharp');
const LIBRARY = Object.keys(require.cache).find((file) => /sharp.*\.node$/.test(file))!;

async function run(name: string, whileLoading: string, source: string) {
  const folder = join(workspace, name);
  const pictures = join(folder, 'node_modules/pictures');
  mkdirSync(pictures, { recursive: true });
  symlinkSync(LIBRARY, join(pictures, 'pictures.node'));
  writeFileSync(
    join(pictures, 'index.js'),
    `const file = __dirname + '/pictures.node';
    const native = (require.cache[file] = { exports: {} });
    process.dlopen(native, file);
    const { concurrency } = native.exports;
    ${whileLoading}
    exports.threads = (count) => concurrency(count ?? null);`,
  );
  writeFileSync(join(folder, 'main.ts'), `import { threads } from 'pictures';\n${source}`);
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const events = join(folder, 'events.jsonl');
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_REPORT: '1' };
  const { stdout, stderr } = await observe([main], {
    cwd: join(folder, 'work'),
    timeoutMs: 60_000,
    env: { ...env, SUPERSCALAR_EVENTS: events },
  });
  return { stdout, stderr, onWorkers: readEvents(events).filter(({ where }) => where === 'worker').length };
}

const loopOf = (tags: string, body = 'threads()'): string => `
  /** @task ${tags} */
  function ask(file: string) { return ${body}; }
  for (let n = 0; n < 6; n++) console.log(ask('file' + n));`;

for (const tags of ['@in file', '@unordered', '@retries 1']) {
  test(`with ${tags}, no worker loads an unknown add-on that the program has set up`, async (t) => {
    const result = await run(tags.replace(/\W/g, ''), 'concurrency(3);', `threads(7);${loopOf(tags)}`);
    t.like(result, { stdout: '7\n'.repeat(6), onWorkers: 0 });
    t.regex(result.stderr, /uses a native add-on that may have settings/);
  });
}

test('no worker repeats what a package has its add-on do as it loads', async (t) => {
  const result = await run('loading', 'concurrency(concurrency(null) === 5 ? 6 : 5);', loopOf('@unordered'));
  t.like(result, { stdout: '5\n'.repeat(6), onWorkers: 0 });
  t.regex(result.stderr, /calls a native add-on as it loads/);
});

test('an unknown add-on that only @unordered tasks use runs on workers', async (t) => {
  const { stdout, onWorkers } = await run('vouched', '', loopOf('@unordered', 'threads() > 0'));
  t.is(stdout, 'true\n'.repeat(6));
  t.true(onWorkers > 0);
});

test('sharp runs on workers with declared files, and keeps the settings that the program has made', async (t) => {
  const { stdout, onWorkers } = await run(
    'sharp',
    '',
    `import sharp from 'sharp';
    /** @task @out file */
    async function paint(file: string) {
      await sharp({ create: { width: 2, height: 2, channels: 3, background: 'red' } }).toFile(file);
    }
    sharp.cache({ items: 7 });
    for (let n = 0; n < 6; n++) await paint(n + '.png');
    console.log(sharp.cache().items.max);`,
  );
  t.is(stdout, '7\n');
  t.true(onWorkers > 0);
});
