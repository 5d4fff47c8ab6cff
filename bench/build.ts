// How long the compiler takes: on a project, against `tsc -p`, and on one module with many tasks.
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { command } from '../scripts/harness/build.js';
import { writeProject } from '../scripts/harness/project.js';
import { createWorkspace } from '../scripts/harness/workspace.js';
import { measure, writeJson } from './measure.js';
import { timeCommands } from './processor-time.js';
import { atMost, type Target } from './targets.js';

const BUNDLE = `import { build } from 'esbuild';
import superscalar from 'superscalar/plugin';
const [entry, outdir] = process.argv.slice(2);
await build({ entryPoints: [entry], outdir, bundle: true, platform: 'node', format: 'esm', plugins: [superscalar.esbuild()] });
`;

/** Each task has a loop of its own that calls it. */
function moduleWith(tasks: number): string {
  const parts = Array.from(
    { length: tasks },
    (_, n) => `/** @task */
function task${n}(size: number): number {
  let sum = 0;
  for (let i = 0; i < size; i++) sum += i * ${n};
  return sum;
}
const results${n}: number[] = [];
for (const size of sizes) results${n}.push(task${n}(size));
total += results${n}[1];
`,
  );
  return `const sizes = [1, 2, 3];\nlet total = 0;\n${parts.join('')}console.log(total);\n`;
}

function bytesIn(folder: string): number {
  return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
}

/** `size` is the number of files in the project, and of tasks in the module. */
export async function benchBuild(size: number, repeats: number): Promise<Target[]> {
  const workspace = createWorkspace();
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const tenth = Math.ceil(size / 10);
  const [large, small] = [size, tenth].map((count) =>
    writeProject(join(workspace, `project-${count}`), count),
  );
  writeFileSync(join(workspace, 'many.ts'), moduleWith(size));
  writeFileSync(join(workspace, 'few.ts'), moduleWith(tenth));
  writeFileSync(join(workspace, 'bundle.js'), BUNDLE);
  const output = (name: string) => join(workspace, 'out', name);
  const build = (name: string, ...what: string[]) => ({
    args: [command, 'build', ...what, '--out-dir', output(name)],
  });

  // Leaves the compiler's bytecode in its cache.
  timeCommands({ first: build('few', 'few.ts') }, workspace, 1);
  const times = timeCommands(
    {
      tsc: { args: [tsc, '-p', large, '--outDir', output('tsc')] },
      project: build('project', '-p', large),
      'a tenth of the project': build('small', '-p', small),
      module: build('many', 'many.ts'),
      'a tenth of the module': build('few', 'few.ts'),
      'the module, bundled': { args: ['bundle.js', 'many.ts', output('bundle')] },
    },
    workspace,
    repeats,
  );
  // Stops the benchmark unless the builds give programs that print the same.
  await measure(
    workspace,
    [
      ...['tsc', 'project'].map((name) => ({
        name,
        command: [join(output(name), 'main.js')],
        group: 'project',
      })),
      ...['many', 'bundle'].map((name) => ({ name, command: [join(output(name), 'many.js')] })),
    ],
    1,
  );

  console.log(`\nA project of ${size} files and a module with ${size} tasks, from medians of ${repeats}.`);
  console.table(times);
  writeJson('build.json', { repeats, size, times });
  const over = (a: keyof typeof times, b: keyof typeof times): number => times[a].cpuMs / times[b].cpuMs;
  return [
    atMost(`build -p of ${size} files: processor time over tsc`, over('project', 'tsc'), 1.3),
    atMost('ten times the files: processor time', over('project', 'a tenth of the project'), 12),
    atMost(`one module with ${size} tasks: seconds`, times.module.wallMs / 1000, 5),
    atMost('ten times the tasks: processor time', over('module', 'a tenth of the module'), 12),
    atMost('ten times the tasks: output', bytesIn(output('many')) / bytesIn(output('few')), 12),
    atMost('the same through esbuild: processor time over build', over('the module, bundled', 'module'), 1.5),
  ];
}
