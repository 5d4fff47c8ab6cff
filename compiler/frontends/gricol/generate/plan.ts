// The start of a study's program: its imports, and the plan that describes it to the runtime.
import { hash } from 'node:crypto';
import path from 'node:path';
import { literal, pretty } from '../../code.js';
import type { WorkflowSource } from '../../types.js';
import { type Solver, solversBefore, type StudyBlock } from '../model.js';
import type { StudyWriter } from './writer.js';

const IMPORTS = [
  'Execution',
  'firstRound',
  'join',
  'label',
  'nextRound',
  'pointsBehind',
  'readPlan',
  'receive',
  'release',
  'route',
  'slotOf',
  'slotsBehind',
  'solve',
  'sweep',
  'tabulate',
];

export function writePlan(out: StudyWriter, source: WorkflowSource, home: string): void {
  const { code } = out;
  const { output, constants } = out.study;
  const file = path.basename(source.file);
  code.line(`// The study ${literal(file)}. Only the main program uses the database, in program order.`);
  code.line(`import { ${IMPORTS.join(', ')} } from 'superscalar/gricol';`);
  code.line(
    "import type { Gathering, Item, Outcome, PlannedSweep, Point, RunSlot, Slot } from 'superscalar/gricol';",
  );
  for (const block of out.blocks) {
    for (const [i, { function: called }] of (block.kind === 'solver'
      ? block.compute.modules
      : []
    ).entries()) {
      if (!called) continue;
      const specifier = /^\.{0,2}\//.test(called.file) ? called.file : `./${called.file}`;
      code.line(
        `import { ${called.name} as call_${block.name}$${i} } from ${literal(specifier)};`,
        out.spanOf([...block.path, 'compute', i, called.isProgram ? 'program' : 'function']),
      );
    }
  }
  const named = (name: string): StudyBlock => out.blocks.find((block) => block.name === name)!;
  const sweeps = [...out.flow.sweeps.values()].map((each) => ({
    ...each,
    rows: undefined,
    digests: digestsOf(out, each.block),
    line: source.lineOf(out.spanOf(named(each.block).path).start),
    follows: solversBefore(named(each.block), out.blocks),
  }));
  const environments = [...out.flow.modules.values()].flatMap(({ compute }) =>
    compute.modules.flatMap(({ environment }) => environment ?? []),
  );
  const stored = Object.keys(out.flow.stored).length > 0 ? out.flow.stored : undefined;
  code.line();
  code.block(
    'const plan = readPlan({',
    () => {
      code.line(`home: new URL(${literal(home)}, import.meta.url),`);
      for (const [key, value] of Object.entries({
        file,
        sha256: hash('sha256', source.text),
        output,
        constants,
        stored,
        environments: environments.length > 0 ? environments : undefined,
        sweeps,
      }))
        if (value !== undefined) code.line(`${key}: ${pretty(value)},`);
    },
    undefined,
    '});',
  );
  code.line(`const { setting, ${stored ? 'stored, ' : ''}sweeps } = plan;`);
  const cancels = out.blocks.some(({ name }) => out.isSignalled('cancel', name));
  if (cancels) code.line('const cancelled = new Set<string>();');
  code.line(`const study = new Execution(plan${cancels ? ', cancelled' : ''});`);
  code.line();
}

/** Of what a run does, and of how its block gets its points. Neither has the study's layout or descriptions. */
function digestsOf(out: StudyWriter, name: string): string[] {
  const { select, replace, compute, code } = out.flow.modules.get(name)!;
  const block = out.blocks.find((each) => each.name === name) as Solver;
  const upstream = new Set<StudyBlock>([block]);
  for (const each of upstream) {
    const leadsHere = (other: StudyBlock): boolean =>
      each.after.some(({ from }) => from === other.name) ||
      (other.kind === 'cycle' && other.blocks.includes(each));
    for (const other of out.blocks.filter(leadsHere)) upstream.add(other);
  }
  const routes = [...upstream].map((each) =>
    each.kind === 'solver' ? each.after : { ...each, blocks: undefined },
  );
  const modules = compute.modules.map((module) => ({ ...module, timeout: undefined }));
  return [[select, replace, modules, compute.inputs, block.receive, code?.digest], routes].map((parts) =>
    hash(
      'sha256',
      JSON.stringify(parts, (key, value) => (['path', 'description'].includes(key) ? undefined : value)),
    ).slice(0, 16),
  );
}
