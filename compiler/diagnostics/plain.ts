import type { SourceRange } from '../annotations/types.js';
import type { Diagnostic, Doubt, Finding, Obstacle } from '../types.js';
import { verdictOf, type Verdict } from './findings.js';
import { formatDiagnostic, type Position, positionOf } from './format.js';

/** A diagnostic as data, for tools. */
export interface PlainDiagnostic extends Position {
  readonly severity: 'error' | 'warning';
  readonly code: string;
  readonly message: string;
  readonly fix: string;
  /** As the command line prints it, with its code frame. */
  readonly formatted: string;
}

/** A line of `superscalar check` as data. */
export interface PlainFinding extends Position {
  readonly kind: 'loop' | 'call' | 'task';
  readonly tasks: readonly string[];
  readonly verdict: Verdict;
  readonly parallel: boolean;
  readonly obstacle?: Position & Omit<Obstacle, 'place'>;
  readonly decidedBy?: Position & Omit<Doubt, 'place'>;
}

export function plainDiagnostic(diagnostic: Diagnostic): PlainDiagnostic {
  const { place, ...rest } = diagnostic;
  return { ...rest, ...positionOf(place), formatted: formatDiagnostic(diagnostic) };
}

function positioned<Placed extends { place: SourceRange }>({
  place,
  ...rest
}: Placed): Position & Omit<Placed, 'place'> {
  return { ...positionOf(place), ...rest };
}

export function plainFinding(finding: Finding): PlainFinding {
  const { kind, place, tasks, obstacle, doubt } = finding;
  const verdict = verdictOf(finding);
  const cause = obstacle ? { obstacle: positioned(obstacle) } : doubt && { decidedBy: positioned(doubt) };
  return { kind, tasks, ...positionOf(place), verdict, parallel: verdict === 'parallel', ...cause };
}
