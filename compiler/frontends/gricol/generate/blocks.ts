// Each block is a function that takes one point and hands its own points to the next blocks, so a pipe is a call.
import { literal, pretty } from '../../code.js';
import {
  type Condition,
  type CycleBlock,
  type ForkBlock,
  isProgram,
  type Solver,
  type StudyBlock,
} from '../model.js';
import type { StudyWriter } from './writer.js';

export function writeSolver(out: StudyWriter, block: Solver): void {
  const { code } = out;
  const { name, select = {}, compute } = block;
  const origin = out.spanOf(block.path);
  // A reused run takes no time, which says nothing of the next.
  const takesFiles = Object.values(select).some(({ file, files }) => (file ?? files) !== undefined);
  const tags = [
    takesFiles && '@in {dir} inherits',
    '@cost 1',
    out.hasResources && '@resources input && slot.resources',
    compute.limit && `@limit ${compute.limit}`,
    compute.requires && `@requires ${compute.requires}`,
  ];
  // The tasks of a program go to the workers only from the main thread.
  const isTask = !isProgram(block);
  if (isTask) code.line(`/** @task ${tags.filter(Boolean).join(' ')} */`, origin);
  code.block(
    `function run_${name}(slot: RunSlot, input: Point | undefined${takesFiles ? ', inherits: string[]' : ''}): Outcome {`,
    () => {
      const calls = compute.modules.map((module, i) => (module.function ? `call_${name}$${i}` : 'undefined'));
      const extras = [
        ...(calls.some((call) => call !== 'undefined') ? [`calls: [${calls.join(', ')}]`] : []),
        ...(Object.values(select).some(({ stored }) => stored) ? ['stored'] : []),
      ];
      code.line(`const modules = ${pretty(out.flow.modules.get(name))};`);
      code.line(
        `return ${isTask ? '' : 'study.'}solve(modules, slot, input, setting${extras.length > 0 ? `, { ${extras.join(', ')} }` : ''});`,
        origin,
      );
    },
    origin,
  );
  code.line();
  const canStop = out.isSignalled('stop', name);
  const loop = (): void =>
    code.block(
      `for (const parameters of sweep(sweeps.${name}, from)) {`,
      () => {
        if (out.isSignalled('cancel', name)) code.line(`if (cancelled.has(${literal(name)})) break;`, origin);
        code.line(`const slot = slotOf(sweeps.${name}, from, parameters);`);
        if (!isTask) code.line('// @barrier');
        code.line(
          `const { report, point } = run_${name}(slot, input${takesFiles ? ', setting.inherits' : ''});`,
          origin,
        );
        code.line('study.record(report);');
        out.handOn(block, 'point');
        if (canStop) code.line(`study.heedStop(${literal(name)});`);
      },
      origin,
    );
  code.block(`function to_${name}(from: Slot, input: Point | undefined): void {`, () => {
    if (!canStop) return loop();
    code.block('try {', loop, undefined, '');
    code.block('} catch (error) {', () => code.line('study.stopped(error);'));
  });
}

/** A point that a test turns away goes on as `undefined`, so which calls are made never depends on a result. */
export function writeControl(out: StudyWriter, block: Exclude<StudyBlock, Solver | CycleBlock>): void {
  out.code.block(`function to_${block.name}(slot: Slot, point: Point | undefined): void {`, () => {
    if (block.kind === 'merge') out.handOn(block, 'point');
    else if (block.kind === 'fork') writeFork(out, block);
    else writeCondition(out, block);
  });
}

function writeCondition(out: StudyWriter, block: Condition): void {
  const { code } = out;
  const test = literal(block.test);
  code.line(`const passed = route(${test}, true, slot, point);`);
  for (const [kind, targets] of Object.entries(block.signal))
    for (const target of targets) code.line(`study.signal(${literal(kind)}, ${literal(target)}, passed);`);
  out.handOn(block, 'passed', 'then');
  if (!out.links.some(({ connection: { from, way } }) => from === block.name && way === 'else')) return;
  code.line(`const refused = route(${test}, false, slot, point);`);
  out.handOn(block, 'refused', 'else');
}

function writeFork(out: StudyWriter, block: ForkBlock): void {
  for (const [way, test] of Object.entries(block.ways)) {
    if (test !== true) out.code.line(`const way_${way} = route(${literal(test)}, true, slot, point);`);
    out.handOn(block, test === true ? 'point' : `way_${way}`, way);
  }
}
