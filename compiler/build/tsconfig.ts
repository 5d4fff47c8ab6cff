import path from 'node:path';
import type { SourceRange } from '../annotations/types.js';
import { badTsconfig } from '../diagnostics/catalogue.js';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';

export interface Tsconfig {
  readonly file: ts.SourceFile;
  readonly parsed: ts.ParsedCommandLine;
  readonly problems: readonly ts.Diagnostic[];
}

export function readTsconfig(fileName: string, host: ts.ModuleResolutionHost): Tsconfig {
  const text = host.readFile(fileName);
  if (text === undefined) {
    throw new Failure(
      `Cannot read ${displayPath(fileName)}.`,
      'Give the path of a tsconfig.json, or of its folder.',
    );
  }
  const file = ts.readJsonConfigFile(fileName, () => text);
  const configHost: ts.ParseConfigHost = {
    ...host,
    useCaseSensitiveFileNames: ts.sys.useCaseSensitiveFileNames,
    readDirectory: (...query) => ts.sys.readDirectory(...query),
  };
  const parsed = ts.parseJsonSourceFileConfigFileContent(
    file,
    configHost,
    path.dirname(fileName),
    {},
    fileName,
  );
  return { file, parsed, problems: ts.getConfigFileParsingDiagnostics(parsed) };
}

export function textOf(diagnostic: ts.Diagnostic): string {
  return ts.flattenDiagnosticMessageText(diagnostic.messageText, '\n  ');
}

/** A diagnostic of TypeScript's that has no file is shown at the start of `fallback`. */
export function placeOf(
  { file, start = 0, length = 0 }: ts.Diagnostic,
  fallback: ts.SourceFile,
): SourceRange {
  return { file: file ?? fallback, start, end: start + length };
}

/** Leaves out what `tsx` overlooks too: unknown options, and lists of files that match nothing. */
export function fatalProblems({ file, problems }: Tsconfig): Diagnostic[] {
  const isSyntax = (code: number): boolean => code < 2000;
  const unreadableBase = [5083, 6053];
  return problems
    .filter(({ code }) => isSyntax(code) || unreadableBase.includes(code))
    .map((problem) => badTsconfig(placeOf(problem, file), textOf(problem)));
}
