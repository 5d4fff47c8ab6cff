import type { ts } from 'ts-morph';
import { analyse, type Analysis } from './analysis/analysis.js';
import { validateNames, validateTask } from './analysis/validate.js';
import { readAnnotations } from './annotations/read.js';
import { hasErrors } from './diagnostics/catalogue.js';
import { Editor } from './emit/edits.js';
import { emitLink } from './emit/link.js';
import { Names } from './emit/names.js';
import { ScoutBundle } from './emit/scout.js';
import { planProofs } from './emit/stretches.js';
import { WorkerBundle } from './emit/worker.js';
import { findObstacles } from './findings/findings.js';
import { planMarks } from './findings/marks.js';
import { outlineProgram } from './findings/outline.js';
import type { Compilation, Diagnostic, Layout } from './types.js';

/** Reads and validates the tags. There is an analysis if the program has tasks, and no errors. */
export function analyseTasks(
  program: ts.Program,
  files: readonly ts.SourceFile[],
  { annotations, diagnostics } = readAnnotations(files, program.getTypeChecker()),
  isLibrary = false,
): { diagnostics: Diagnostic[]; analysis?: Analysis } {
  const checker = program.getTypeChecker();
  if (hasErrors(diagnostics) || annotations.tasks.length === 0) return { diagnostics };

  const analysis = analyse(checker, files, annotations, isLibrary);
  diagnostics.push(
    ...validateNames(analysis),
    ...annotations.tasks.flatMap((task) => validateTask(task, analysis)),
  );
  return hasErrors(diagnostics) ? { diagnostics } : { diagnostics, analysis };
}

/** `files` are the program's own, in the order in which they are evaluated. */
export function compile(
  program: ts.Program,
  files: readonly ts.SourceFile[],
  layout: Layout,
  { diagnostics, analysis } = analyseTasks(program, files, undefined, layout.isLibrary),
): Compilation {
  if (analysis === undefined) return { diagnostics, findings: [], edits: new Map() };

  const names = new Names(analysis.symbols);
  const worker = new WorkerBundle(analysis, names, layout);
  const plans = worker.planTasks();
  const workerCode = worker.emit(plans);
  const scout = new ScoutBundle(analysis, names, layout, plans);
  const resumePoints = scout.planResumePoints(worker.classes.included.keys());
  const scoutCode = scout.emit();
  const { tasks, stretches } = planProofs(plans, resumePoints, scout);
  const findings = findObstacles(analysis, tasks, resumePoints, scout.relevance);
  const marks = planMarks(analysis);
  const outline = outlineProgram(marks, findings, { analysis, relevance: scout.relevance, plans: tasks });

  return {
    diagnostics,
    findings,
    generated: {
      taskModule: `${workerCode}\n\n${scoutCode}\n`,
      link: emitLink(tasks, resumePoints, stretches, scout, layout, outline),
    },
    edits: new Editor(analysis, names).edit(tasks, resumePoints, layout, marks, stretches),
  };
}
