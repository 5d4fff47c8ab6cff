// Which earlier runs a study would no longer make. Runs that were made with other `name=value` arguments stay current for
// as long as their block, what they read and the runs that led to them are unchanged.
import { existsSync } from 'node:fs';
import path from 'node:path';

/** By block: a hash of what a run does with its point, and one of how the points come about. */
export type BlockDigests = Readonly<Record<string, { readonly run: string; readonly sweep: string }>>;

export interface StudyExecution {
  /** The study's path, and the hash of its text. */
  readonly study: string;
  readonly sha256: string;
  readonly given: readonly string[];
  /** Version 1 of the database has none. */
  readonly blocks: BlockDigests | undefined;
}

/** Several studies may share a folder of results, and a study may have been moved or renamed. */
export function isSameStudy(earlier: StudyExecution, now: StudyExecution, block: string): boolean {
  const name = path.basename(earlier.study);
  if (name === path.basename(now.study)) return true;
  const isGone = !existsSync(earlier.study) && !existsSync(path.join(path.dirname(now.study), name));
  return isGone && Object.hasOwn(now.blocks!, block);
}

/** For the runs of a block that `earlier` used last. `isComplete` says that `now` has come to its end without them. */
export function supersedes(
  now: StudyExecution,
  earlier: StudyExecution,
  block: string,
  isComplete: boolean,
): boolean {
  if (!Object.hasOwn(now.blocks!, block)) return true;
  const [before, after] = [earlier.blocks?.[block], now.blocks![block]];
  if (before && before.run !== after.run) return true;
  const valuesOf = ({ given }: StudyExecution): string =>
    JSON.stringify(given.filter((word) => /^\w+=/.test(word)).sort());
  const isEdited = before ? before.sweep !== after.sweep : earlier.sha256 !== now.sha256;
  return isComplete && (isEdited || valuesOf(earlier) === valuesOf(now));
}
