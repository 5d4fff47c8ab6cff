import type { ExperimentError } from '../experiments/runs.js';

/** A plain `Error`, since one of a package's own class cannot come back from a worker. */
export function problem(message: string, fix?: string): Error {
  return Object.assign(new Error(fix === undefined ? message : `${message}\n  fix: ${fix}`), { code: 'GEL' });
}

/** Ours, or the system's, such as a full disk. Anything else is a bug, and keeps its stack. */
export function isProblem(error: unknown): error is Error & { line?: number } {
  return error instanceof Error && ('syscall' in error || ('code' in error && error.code === 'GEL'));
}

/** By its name, since the reader of tables is loaded apart from this bundle, with a class of its own. */
function isOfExperiments(error: unknown): error is ExperimentError {
  return error instanceof Error && error.name === 'ExperimentError';
}

/** Notes the line of the workflow that an error comes from, unless that is known. */
export function atLine(line: number, thrown: unknown): unknown {
  const error = isOfExperiments(thrown) ? problem(thrown.message, thrown.fix) : thrown;
  if (isProblem(error)) error.line ??= line;
  return error;
}

export function onLine<Result>(line: number, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw atLine(line, error);
  }
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
