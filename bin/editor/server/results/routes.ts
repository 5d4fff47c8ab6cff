import path from 'node:path';
import { Piscina } from 'piscina';
import { builtFile } from '../../../../compiler/build/own-package.js';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { ResultsRoutes } from '../../model/results-protocol.js';
import type { EditorContext, RouteHandlers } from '../context.js';
import type { ResultsAnswer, ResultsQuestion } from './thread.js';

export function resultsRoutes({ file, folder }: EditorContext): RouteHandlers<ResultsRoutes> {
  let thread: Piscina<ResultsQuestion, ResultsAnswer> | undefined;

  const asking =
    <Name extends keyof ResultsRoutes>(name: Name) =>
    async (input: object): Promise<ReturnType<ResultsRoutes[Name]>> => {
      const filename = builtFile('bin', 'editor', 'server', 'results', 'thread.js');
      thread ??= new Piscina({ filename, workerData: file, minThreads: 1, maxThreads: 1 });
      const answer = await thread.run({ name, input });
      if ('message' in answer) throw new Failure(answer.message, answer.fix);
      return answer.output as ReturnType<ResultsRoutes[Name]>;
    };

  return {
    async 'results.overview'(input) {
      const overview = await asking('results.overview')(input);
      folder.admit(path.join(overview.folder, 'runs'));
      return overview;
    },
    'results.rows': asking('results.rows'),
    'results.export': asking('results.export'),
    'results.plot': asking('results.plot'),
    'results.convergence': asking('results.convergence'),
    'results.run': asking('results.run'),
  };
}
