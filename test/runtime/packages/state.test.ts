import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { countPlaces, readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';
import { caches } from './caches.js';
import { changes, settings, steady, type Case } from './cases.js';
import { instances } from './instances.js';

const workspace = createWorkspace();

function sourceOf({ before = '', tags = '', task, between, after = "''", calls = 6 }: Case): string {
  return `import * as p from 'p';
${before}
/** @task ${tags} */
function work(n: number): unknown {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  return ${task};
}
const results: unknown[] = [];
for (let n = 0; n < ${calls}; n++) {
  ${between ? `if (n === 3) { ${between} }` : ''}
  results.push(work(n));
}
console.log(results, ${after});
`;
}

for (const [index, [name, each]] of Object.entries({
  ...changes,
  ...settings,
  ...steady,
  ...instances,
  ...caches,
}).entries()) {
  test.serial(name, async (t) => {
    const folder = join(workspace, String(index));
    const inPackage = {
      'package.json': '{ "type": "module", "main": "index.js" }',
      'index.js': each.pkg ?? '',
      ...each.files,
    };
    const files = Object.entries(inPackage).map(([file, text]) => [`node_modules/p/${file}`, text]);
    for (const [file, text] of [...files, ['main.ts', sourceOf(each)]]) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
    const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
    const events = join(folder, 'events.jsonl');
    const run = (args: string[], env = {}) => observe(args, { cwd: join(folder, 'work'), env });
    const expected = await run(['--import', 'tsx', join(folder, 'main.ts')]);
    const actual = await run([main], {
      SUPERSCALAR_WORKERS: '2',
      SUPERSCALAR_INLINE: 'never',
      SUPERSCALAR_EVENTS: events,
    });
    t.is(expected.stderr, '');
    t.like(actual, { stdout: expected.stdout, stderr: '', status: 0 });
    const places = countPlaces(readEvents(events));
    t.true((places.get('worker') ?? 0) >= (each.remote ?? 0), JSON.stringify([...places]));
  });
}
