import path from 'node:path';
import type { SourceRange } from '../annotations/types.js';
import { writtenPlace } from '../rewriting.js';
import type { Diagnostic } from '../types.js';

export { formatFailure } from './failure.js';

/** Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

const FRAME_WIDTH = 120;

export function positionOf(place: SourceRange): Position {
  const { file, start } = writtenPlace(place);
  const { line, character } = file.getLineAndCharacterOfPosition(start);
  return { file: path.resolve(file.fileName), line: line + 1, column: character + 1 };
}

/** Relative to the working directory for what is inside it. */
export function displayPath(file: string): string {
  const relative = path.relative('.', file);
  return relative.startsWith('..') ? file : relative || '.';
}

export function formatPlace(place: SourceRange): string {
  const { file, line, column } = positionOf(place);
  return `${displayPath(file)}:${line}:${column}`;
}

/** The line on which the place starts, underlined. A long line is cut to the part round the place. */
export function codeFrame(place: SourceRange): string {
  const { file, start, end } = writtenPlace(place);
  const { line, character } = file.getLineAndCharacterOfPosition(start);
  const from = character < FRAME_WIDTH - 20 ? start - character : start - FRAME_WIDTH / 2;
  const to = Math.max(start, Math.min(file.getLineEndOfPosition(start), from + FRAME_WIDTH));
  const printable = (text: string): string => text.replaceAll('\t', '  ').replace(/\p{Cc}/gu, ' ');
  const indent = ' '.repeat(printable(file.text.slice(from, start)).length);
  const underline = '^'.repeat(Math.max(1, Math.min(end, to) - start));
  const number = String(line + 1);
  return [
    `  ${number} | ${printable(file.text.slice(from, to))}`.trimEnd(),
    `  ${' '.repeat(number.length)} | ${indent}${underline}`,
  ].join('\n');
}

export function formatDiagnostic({ severity, code, message, fix, place }: Diagnostic): string {
  return `${formatPlace(place)}: ${severity}: ${message} [${code}]\n${codeFrame(place)}\n  fix: ${fix}\n`;
}

export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.map(formatDiagnostic).join('\n');
}
