import { Script } from 'node:vm';
import type { Compilation } from '../types.js';
import { ts } from '../typescript.js';
import { transpileEdited, transpileTaskModule } from './emit.js';
import type { LoadedProgram } from './load.js';

/** TypeScript emits a project's files itself, so they are only parsed here. */
function syntaxProblem(fileName: string, text: string): string | undefined {
  const file = ts.createSourceFile(fileName, text, ts.ScriptTarget.Latest);
  const [problem] = (file as unknown as { parseDiagnostics: ts.Diagnostic[] }).parseDiagnostics;
  return problem && ts.flattenDiagnosticMessageText(problem.messageText, ' ');
}

/** What is wrong with the code that the compiler has written, if it does not parse. */
export function findInvalidOutput(
  { edits, generated }: Compilation,
  sources: LoadedProgram,
): string | undefined {
  if (generated === undefined) return undefined;
  for (const [{ fileName }, edited] of edits) {
    const problem = sources.isProject
      ? syntaxProblem(fileName, edited.toString())
      : transpileEdited(sources.modules.get(fileName)!, edited, sources).problem;
    if (problem !== undefined) return problem;
  }
  const { code, problem } = transpileTaskModule(generated, sources);
  if (problem !== undefined) return problem;
  try {
    // Only the engine knows all the early errors, and without a flag it parses nothing but scripts.
    new Script(`'use strict';${code.replace(/^export /gm, '').replaceAll('import.meta', 'importMeta')}`);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
