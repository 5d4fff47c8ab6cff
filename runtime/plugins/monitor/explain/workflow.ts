// The author of a workflow has written no loops or calls, and cannot change those that are generated from it.
import type { Outline } from '../run.js';
import type { Blame } from './causes.js';

export function inAuthorsTerms(blame: Blame, { workflow }: Outline): Blame {
  if (!workflow) return blame;
  const { callNoun: call, stepNoun: step } = workflow;
  const worded = (reason: string, fix: string): Blame => ({ ...blame, reason, fix, promise: undefined });
  switch (blame.kind) {
    case 'in place':
      return blame;
    case 'limit':
      return worded(
        `${call}s wait for the limit or the resources of this ${step}`,
        'Raise the limit, or ask for less.',
      );
    case 'uneven':
      return worded(
        `one ${call} here takes far longer than the others`,
        'Split it, or give it a time, so that it starts first.',
      );
    case 'small':
    case 'transfer':
    case 'program':
    case 'scout':
      return worded(
        `the time goes on handing out and recording ${call}s`,
        `Give each ${call} more of the work.`,
      );
    default:
      return worded(
        `too few ${call}s can start until those here have ended`,
        `Split these ${call}s into more, or add some that need no earlier result.`,
      );
  }
}
