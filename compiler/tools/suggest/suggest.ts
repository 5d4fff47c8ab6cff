import path from 'node:path';
import { analyse } from '../../analysis/analysis.js';
import { validateNames } from '../../findings/validate.js';
import { readAnnotations } from '../../annotations/read.js';
import { BuildInputs } from '../../build/inputs.js';
import { findEntry, loadEntry } from '../../build/load.js';
import { hasErrors } from '../../diagnostics/catalogue.js';
import type { Diagnostic } from '../../types.js';
import { type TaskSelection, Chooser } from './choose.js';
import { profileProgram } from './profile.js';
import { findSubjects } from './subjects.js';

/** Runs the program once and chooses tasks for it. With an error among the diagnostics, it does neither. */
export function suggestTasks(
  entry: string,
  programArguments: readonly string[],
): { diagnostics: readonly Diagnostic[]; choice?: TaskSelection } {
  const inputs = new BuildInputs();
  const sources = loadEntry(findEntry(entry, inputs), inputs);
  if (hasErrors(sources.diagnostics)) return { diagnostics: sources.diagnostics };

  const checker = sources.program.getTypeChecker();
  const { annotations, diagnostics } = readAnnotations(sources.files, checker);
  const analysis = analyse(checker, sources.files, annotations);
  diagnostics.push(...validateNames(analysis));
  if (hasErrors(diagnostics)) return { diagnostics };

  const subjects = findSubjects(analysis);
  const profile = profileProgram(path.resolve(entry), programArguments, sources, subjects);
  return { diagnostics, choice: new Chooser(sources, analysis, subjects, profile).choose() };
}
