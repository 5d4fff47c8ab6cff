import type { Diagnostic, Finding } from '../types.js';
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
  readonly parallel: boolean;
  readonly obstacle?: Position & { readonly reason: string; readonly fix: string };
}

export function plainDiagnostic(diagnostic: Diagnostic): PlainDiagnostic {
  const { place, ...rest } = diagnostic;
  return { ...rest, ...positionOf(place), formatted: formatDiagnostic(diagnostic) };
}

export function plainFinding({ kind, place, tasks, obstacle }: Finding): PlainFinding {
  const finding = { kind, tasks, ...positionOf(place), parallel: !obstacle };
  if (!obstacle) return finding;
  return {
    ...finding,
    obstacle: { ...positionOf(obstacle.place), reason: obstacle.reason, fix: obstacle.fix },
  };
}
