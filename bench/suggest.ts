// Each sample with its tags stripped: how much of their speed-up the proposals of `suggest` recover.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildWithCommand } from '../scripts/harness/build.js';
import { observe } from '../scripts/harness/observe.js';
import { projectRoot } from '../scripts/harness/workspace.js';
import { measure, prepareWorkspace, writeJson } from './measure.js';
import { samples } from './samples.js';
import { atLeast, type Target } from './targets.js';

const goal = 0.9;

const tag = /@(task|in|out|inout|local|speculate|barrier|limit)\b.*?(?=\*\/|$)/gm;
const emptiedLine = /^ *(\/\/|\/\*\*|\*) +(\*\/)?\n/gm;

/** Takes the tags out of the sources in a folder, and leaves the prose round them. */
function stripTags(folder: string): void {
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.ts')) continue;
    const file = join(folder, name);
    writeFileSync(file, readFileSync(file, 'utf8').replace(tag, '').replace(emptiedLine, ''));
  }
}

async function measureSample(workspace: string, name: string, repeats: number) {
  const args = samples[name].args(workspace);
  const entryIn = (folder: string) => join(workspace, folder, name, 'main.ts');
  const command = [join(projectRoot, 'dist/bin/superscalar.js'), 'suggest', '--write', entryIn('stripped')];
  const { status, stderr } = await observe([...command, ...args], { cwd: join(workspace, 'profiled') });
  if (status !== 0) throw new Error(`suggest ended with ${status}:\n${stderr}`);
  const tasks = [...stderr.matchAll(/(\S+): make it a task$/gm)].map(([, task]) => task);

  const [written, proposed] = await Promise.all(
    ['samples', 'stripped'].map((folder) =>
      buildWithCommand(entryIn(folder), join(workspace, 'built', folder, name)),
    ),
  );
  const timings = await measure(
    workspace,
    [
      { name: 'sequential', command: [join(workspace, 'plain/samples', name, 'main.js'), ...args] },
      { name: 'written', command: [written, ...args] },
      { name: 'proposed', command: [proposed, ...args] },
    ],
    repeats,
  );
  const speedUps = {
    written: timings.sequential.medianMs / timings.written.medianMs,
    proposed: timings.sequential.medianMs / timings.proposed.medianMs,
  };
  return { name, tasks, timings, speedUps, recovered: speedUps.proposed / speedUps.written };
}

export async function benchSuggest(names: readonly string[], repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  cpSync(join(workspace, 'samples'), join(workspace, 'stripped'), { recursive: true });
  stripTags(join(workspace, 'stripped'));

  const results = [];
  const table: Record<string, object> = {};
  for (const name of names) {
    console.log(`Measuring ${name}`);
    const result = await measureSample(workspace, name, repeats);
    results.push(result);
    table[name] = {
      'tasks proposed': result.tasks.join(' '),
      'written tags': Number(result.speedUps.written.toFixed(2)),
      'proposed tags': Number(result.speedUps.proposed.toFixed(2)),
      '% recovered': Math.round(100 * result.recovered),
    };
  }
  const reached = results.filter(({ recovered }) => recovered >= goal).length;
  console.log(`\nSpeed-ups over the sequential run, from medians of ${repeats}. All outputs are equal.`);
  console.table(table);
  console.log(`${reached} of ${results.length} samples recover at least ${100 * goal}% of the speed-up.`);
  writeJson('suggest.json', { repeats, reached, samples: results });
  return [
    atLeast('suggest: share of the samples that recover 90% of the speed-up', reached / results.length, 0.8),
  ];
}
