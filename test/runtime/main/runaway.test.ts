// Code that runs ahead with wrong values may never end, where the program's own run does.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { observe } from '../../../scripts/harness/observe.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';
import { PREAMBLE, PROGRAMS } from './runaway-programs.js';

const workspace = createWorkspace();

/** Stands for a Node that was built without it. */
const NO_INSPECTOR = join(workspace, 'no-inspector.cjs');
writeFileSync(
  NO_INSPECTOR,
  `Object.defineProperty(process.features, 'inspector', { value: false });
  require('node:inspector').Session = undefined;`,
);

const cases = Object.entries(PROGRAMS).flatMap(([title, source]) => [
  { title, source, flags: [] },
  ...(title.includes('missed')
    ? [{ title: `without the inspector, ${title}`, source, flags: ['--require', NO_INSPECTOR] }]
    : []),
]);

for (const [index, { title, source, flags }] of cases.entries()) {
  test(`${title} is stopped, and the program goes on`, async (t) => {
    const entry = join(workspace, `program-${index}.ts`);
    writeFileSync(entry, PREAMBLE + source);
    const { main } = buildProgram(entry, join(workspace, `built-${index}`));
    const options = {
      cwd: join(workspace, `work-${index}`),
      timeoutMs: 90_000,
      env: { SUPERSCALAR_WORKERS: '2' },
    };
    t.like(await observe([...flags, main], options), { stdout: '5\n5\n', stderr: '' });
  });
}
