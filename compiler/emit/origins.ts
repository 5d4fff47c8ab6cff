import type { DecodedSourceMap } from '@jridgewell/remapping';
import { Rewriting } from '../rewriting.js';
import { ts } from '../typescript.js';

type MapSegment = DecodedSourceMap['mappings'][number][number];

interface CopiedRange {
  /** Where it stands in the code without marks. */
  readonly at: number;
  readonly source: number;
  readonly start: number;
  readonly length: number;
}

/** A piece of a user's file, after a comment that says where it came from. */
export function copyOf(file: ts.SourceFile, start: number, end: number): string {
  if (start >= end) return '';
  const name = Buffer.from(file.fileName).toString('base64url');
  const parts = Rewriting.of(file)?.partsOf(start, end) ?? [{ text: file.text.slice(start, end), start }];
  return parts
    .map(({ text, start: at }) =>
      at === undefined ? text : `/*origin:${name}:${at}:${text.length}*/${text}`,
    )
    .join('');
}

/** Removes the marks of `copyOf`, and maps each token that they cover to its file. */
export function resolveOrigins(
  marked: string,
  files: readonly ts.SourceFile[],
): { code: string; map: DecodedSourceMap } {
  const { code, pieces } = stripMarks(marked, files);
  const generated = {
    text: code,
    getLineAndCharacterOfPosition: (at: number): ts.LineAndCharacter =>
      ts.getLineAndCharacterOfPosition(generated, at),
  };
  const lineCount = generated.getLineAndCharacterOfPosition(code.length).line + 1;
  const mappings = Array.from({ length: lineCount }, (): MapSegment[] => []);

  for (const [index, { at, source, start, length }] of pieces.entries()) {
    for (const token of code.slice(at, at + length).matchAll(/[\w$]+|\S/g)) {
      const here = generated.getLineAndCharacterOfPosition(at + token.index);
      const there = files[source].getLineAndCharacterOfPosition(start + token.index);
      mappings[here.line].push([here.character, source, there.line, there.character]);
    }
    if (pieces[index + 1]?.at === at + length) continue;
    const after = generated.getLineAndCharacterOfPosition(at + length);
    mappings[after.line].push([after.character]);
  }
  return { code, map: { version: 3, names: [], sources: files.map((file) => file.fileName), mappings } };
}

function stripMarks(
  marked: string,
  files: readonly ts.SourceFile[],
): { code: string; pieces: CopiedRange[] } {
  const sources = new Map(files.map((file, index) => [file.fileName, index]));
  const marks = /\/\*origin:([\w-]+):(\d+):(\d+)\*\//g;
  const pieces: CopiedRange[] = [];
  let code = '';
  let copied = 0;
  for (let mark = marks.exec(marked); mark; mark = marks.exec(marked)) {
    const source = sources.get(Buffer.from(mark[1], 'base64url').toString());
    if (source === undefined) continue;
    code += marked.slice(copied, mark.index);
    copied = marks.lastIndex;
    const length = Number(mark[3]);
    pieces.push({ at: code.length, source, start: Number(mark[2]), length });
    // The user's own text is never searched for marks.
    marks.lastIndex += length;
  }
  return { code: code + marked.slice(copied), pieces };
}
