// Reading many runs takes seconds, in which the editor must go on saving and checking.
import { Piscina } from 'piscina';
import type { ResultsRoutes } from '../../model/results-protocol.js';
import { resultsQueries } from './queries.js';

export interface ResultsQuestion {
  readonly name: keyof ResultsRoutes;
  readonly input: object;
}

/** An error would lose its fix on the way. */
export type ResultsAnswer = { readonly output: unknown } | { readonly message: string; readonly fix: string };

const queries = resultsQueries(Piscina.workerData as string);

export default function answer({ name, input }: ResultsQuestion): ResultsAnswer {
  try {
    return { output: queries[name](input as never) };
  } catch (error) {
    const { message, fix = '' } = error as Error & { fix?: string };
    return { message, fix };
  }
}
