import { setFlagsFromString } from 'node:v8';

/** The V8 of Node 20. Later versions wait by themselves. */
const IS_HASTY = process.versions.v8.startsWith('11.3.');
const USUAL_BUDGET = 66 * 1024;

/**
 * For a build in a process that runs none of the user's code. V8 would spend a fifth of a small build on optimising
 * functions that are about to finish, so it is told to wait longer.
 */
export function withPatientOptimiser<Result>(build: () => Result): Result {
  if (!IS_HASTY) return build();
  setFlagsFromString(`--interrupt-budget=${24 * USUAL_BUDGET}`);
  try {
    return build();
  } finally {
    // Bytecode holds only for the flags under which it was written.
    setFlagsFromString(`--interrupt-budget=${USUAL_BUDGET}`);
  }
}
