// Tags, then facts, then a plan, then text. Each pass reads what the earlier ones made, and changes none of it.
import { analyse, type Analysis } from './analysis/analysis.js';
import { readAnnotations } from './annotations/read.js';
import type { TaskAnnotation } from './annotations/types.js';
import { hasErrors } from './diagnostics/catalogue.js';
import { emitLink } from './emit/link.js';
import { emitScout } from './emit/module/scout.js';
import { emitWorker } from './emit/module/worker.js';
import { Names } from './emit/names.js';
import { emitEdits } from './emit/program/edits.js';
import { findObstacles } from './findings/findings.js';
import { outlineProgram } from './findings/outline.js';
import { validateNames, validateTask } from './findings/validate.js';
import type { WorkflowFile } from './frontends/workflow.js';
import { outline, type Outlining } from './outlining/outline.js';
import { makePlan } from './plan/plan.js';
import type { Compilation, Diagnostic, BuildLayout } from './types.js';
import type { ts } from './typescript.js';

/** Reads and validates the tags, and outlines statements. There is an analysis if the program has tasks, and no errors. */
export function analyseTasks(
  program: ts.Program,
  files: readonly ts.SourceFile[],
  { annotations, diagnostics } = readAnnotations(files, program.getTypeChecker()),
  isLibrary = false,
  outlining?: Outlining,
): { diagnostics: Diagnostic[]; analysis?: Analysis } {
  const checker = program.getTypeChecker();
  if (hasErrors(diagnostics) || annotations.tasks.length + (annotations.statements?.length ?? 0) === 0)
    return { diagnostics };

  const analysis = analyse(checker, files, annotations, isLibrary);
  diagnostics.push(
    ...validateNames(analysis),
    ...annotations.tasks.flatMap((task) => validateTask(task, analysis)),
  );
  if (hasErrors(diagnostics)) return { diagnostics };

  const outlined =
    outlining && outline(analysis, outlining, (diagnostic) => void diagnostics.push(diagnostic));
  if (!outlined) return annotations.tasks.length > 0 ? { diagnostics, analysis } : { diagnostics };
  const final = analyse(outlined.checker, outlined.files, outlined.annotations, isLibrary);
  const isOfStatement = ({ tags }: TaskAnnotation): boolean =>
    annotations.statements!.some((each) => each.tags === tags);
  diagnostics.push(
    ...final.annotations.tasks.filter(isOfStatement).flatMap((task) => validateTask(task, final)),
  );
  return hasErrors(diagnostics) ? { diagnostics } : { diagnostics, analysis: final };
}

/** `files` are the program's own, in the order in which they are evaluated. */
export function compile(
  program: ts.Program,
  files: readonly ts.SourceFile[],
  layout: BuildLayout,
  { diagnostics, analysis } = analyseTasks(program, files, undefined, layout.isLibrary),
  workflow?: WorkflowFile,
): Compilation {
  if (analysis === undefined) return { diagnostics, findings: [], edits: new Map() };

  const plan = makePlan(analysis, layout);
  const findings = findObstacles(analysis, plan);

  const names = new Names(plan.bindings);
  const taskModule = `${emitWorker(plan.worker, names)}\n\n${emitScout(plan.scout, names)}\n`;
  const { edits: edited, texts } = emitEdits(plan.edits, names, layout);
  const link = emitLink(plan, outlineProgram(analysis, plan, findings, workflow), texts, layout);
  const edits = new Map([...edited].map(([{ fileName }, text]) => [program.getSourceFile(fileName)!, text]));
  return { diagnostics, findings, edits, generated: { taskModule, link } };
}
