import { isUtf8 } from 'node:buffer';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import MagicString from 'magic-string';
import { Failure } from '../../diagnostics/failure.js';
import { displayPath } from '../../diagnostics/format.js';
import type { ts } from '../../typescript.js';
import type { Proposal } from './choose.js';
import { addMarker, addToDocComment, anchorOf } from './comments.js';

const BOM = '\uFEFF';

export interface ProposedChange {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

export function planChanges(proposals: readonly Proposal[]): ProposedChange[] {
  const edits = new Map<ts.SourceFile, MagicString>();
  const editsOf = (node: ts.Node): MagicString => {
    const file = node.getSourceFile();
    if (!edits.has(file)) edits.set(file, new MagicString(file.text));
    return edits.get(file)!;
  };
  for (const { subject, tags } of proposals) {
    const lines = ['@task', ...tags.map(({ name, body }) => `@${name} ${body}`)];
    addToDocComment(editsOf(subject.node), anchorOf(subject.node)!, lines);
  }
  for (const loop of new Set(proposals.flatMap(({ speculated }) => speculated))) {
    addMarker(editsOf(loop), loop, '@speculate');
  }
  return [...edits].map(([file, edited]) => {
    const before = readAgain(file);
    return {
      path: path.resolve(file.fileName),
      before,
      after: (before.startsWith(BOM) ? BOM : '') + edited.toString(),
    };
  });
}

/** The compiler's text has lost its byte order mark, and is as old as the run was long. */
function readAgain({ fileName, text }: ts.SourceFile): string {
  const name = displayPath(fileName);
  const bytes = withFailure(`read ${name}`, () => readFileSync(fileName));
  if (!isUtf8(bytes))
    throw new Failure(`${name} is not UTF-8, so tags cannot be added.`, 'Save it as UTF-8.');
  const current = bytes.toString();
  if (current === text || current === BOM + text) return current;
  throw new Failure(`${name} changed while the program ran.`, 'Run the command again.');
}

/** A patch for `git apply` or `patch -p1`. */
export function formatChanges(changes: readonly ProposedChange[]): string {
  const patches = changes.map(({ path: file, before, after }) => {
    const name = path.relative('.', file).replaceAll(path.sep, '/');
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(`a/${name}`, `b/${name}`, before, after, undefined, undefined, options);
  });
  return patches.join('');
}

export function writeChanges(changes: readonly ProposedChange[]): void {
  for (const { path: file, after } of changes)
    withFailure(`write ${displayPath(file)}`, () => writeFileSync(file, after));
}

function withFailure<T>(action: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    throw new Failure(`Cannot ${action}: ${(error as Error).message}`, 'Check the file and its permissions.');
  }
}
