import { analyse } from '../../analysis/analysis.js';
import { validateNames } from '../../findings/validate.js';
import { readAnnotations } from '../../annotations/read.js';
import { BuildInputs } from '../../build/inputs.js';
import { findEntry, loadEntry } from '../../build/load.js';
import { hasErrors } from '../../diagnostics/catalogue.js';
import type { Diagnostic } from '../../types.js';
import { type Blocked, Chooser } from './choose.js';
import { precheck } from './precheck.js';
import { type Offer, search } from './search.js';
import { findSubjects } from './subjects.js';
import { type TrialPlan, Trials } from './trials.js';

export interface Suggestion {
  readonly runMs: number;
  /** The time outside all functions and loops. */
  readonly topLevelMs: number;
  readonly workers: number;
  readonly hasTasks: boolean;
  readonly offer: Offer | undefined;
  readonly blocked: readonly Blocked[];
}

/** Profiles the program, and tries tags on it. With an error among the diagnostics, it does neither. `announce` hears of each step. */
export async function suggestTasks(
  plan: TrialPlan,
  announce: (step: string) => void,
): Promise<{ diagnostics: readonly Diagnostic[]; suggestion?: Suggestion }> {
  const inputs = new BuildInputs();
  const sources = loadEntry(findEntry(plan.entry, inputs), inputs);
  if (hasErrors(sources.diagnostics)) return { diagnostics: sources.diagnostics };

  const checker = sources.program.getTypeChecker();
  const { annotations, diagnostics } = readAnnotations(sources.files, checker);
  const analysis = analyse(checker, sources.files, annotations);
  diagnostics.push(...validateNames(analysis));
  if (hasErrors(diagnostics)) return { diagnostics };

  const hasTasks = annotations.tasks.length + (annotations.statements?.length ?? 0) > 0;
  const [subjects, trials] = [findSubjects(analysis), new Trials(plan, hasTasks)];
  announce('profiling');
  const profile = await trials.profile(subjects);
  const chooser = new Chooser(analysis, subjects, profile);
  const offer = await search({
    chooser,
    minSpeedUp: plan.minSpeedUp,
    check: (proposals) => precheck(proposals, sources, annotations),
    attempt(proposals) {
      announce(`trying ${proposals.map(({ subject }) => subject.name).join(', ')}`);
      return trials.attempt(proposals);
    },
  });
  const [{ workers }, { topLevelMs }] = [plan, chooser];
  const blocked = chooser.blocked(offer?.proposals ?? []);
  return {
    diagnostics,
    suggestion: {
      runMs: profile.root.ms,
      topLevelMs,
      workers,
      hasTasks,
      offer,
      blocked,
    },
  };
}
