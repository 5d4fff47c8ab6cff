// Writes a study as annotated TypeScript.
import type { GeneratedSource } from '../../code.js';
import type { TextSpan, WorkflowSource } from '../../types.js';
import type { StudyFlow } from '../flow.js';
import type { KeyPath, Study } from '../model.js';
import { writeControl, writeSolver } from './blocks.js';
import { writePlan } from './plan.js';
import { writeBarrierTasks, writeStages } from './stages.js';
import { StudyWriter } from './writer.js';

export function generate(
  study: Study,
  flow: StudyFlow,
  spanOf: (path: KeyPath) => TextSpan,
  source: WorkflowSource,
  home: string,
): GeneratedSource {
  const out = new StudyWriter(study, flow, spanOf);
  const { code } = out;
  writePlan(out, source, home);
  writeBarrierTasks(out);
  for (const block of out.blocks) {
    if (block.kind === 'cycle') continue;
    if (block.kind === 'solver') writeSolver(out, block);
    else writeControl(out, block);
    code.line();
  }
  const writeBody = (): void => {
    code.line('const start = [plan.start];');
    writeStages(out, [{ blocks: study.blocks, first: 'start' }]);
    code.line('study.end();');
  };
  code.block('try {', writeBody, undefined, '');
  code.block('} catch (error) {', () => code.line('study.end(error);'));
  return code;
}
