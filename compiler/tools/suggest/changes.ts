import { isUtf8 } from 'node:buffer';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import MagicString from 'magic-string';
import { addTo } from '../../collections.js';
import { Failure } from '../../diagnostics/failure.js';
import { displayPath } from '../../diagnostics/format.js';
import type { ts } from '../../typescript.js';
import type { Proposal } from './choose.js';
import { addMarker, addOnSameLine, addToDocComment, anchorOf } from './comments.js';
import { wholeStatement } from './subjects.js';

const BOM = '\uFEFF';

export interface ProposedChange {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

type AddTags = (edits: MagicString, anchor: ts.Node, tags: readonly string[]) => void;

function edit(proposals: readonly Proposal[], toFunction: AddTags, toStatement: AddTags) {
  const edits = new Map<ts.SourceFile, MagicString>();
  const editsOf = (node: ts.Node): MagicString => {
    const file = node.getSourceFile();
    if (!edits.has(file)) edits.set(file, new MagicString(file.text));
    return edits.get(file)!;
  };
  const markers = new Map<ts.Statement, string[]>();
  for (const { subject, tags } of proposals) {
    const { node, statement } = subject;
    const lines = ['@task', ...tags.map(({ name, body }) => `@${name} ${body}`)];
    if (statement) markers.set(statement, lines);
    else toFunction(editsOf(node), anchorOf(node)!, lines);
  }
  for (const statement of new Set(proposals.flatMap(({ speculated }) => speculated)))
    addTo(markers, wholeStatement(statement), '@speculate');
  for (const [statement, tags] of markers) toStatement(editsOf(statement), statement, tags);
  return [...edits];
}

/** By file name. The lines keep their numbers, so that what a trial reports holds for the user's files. */
export function textsToTry(proposals: readonly Proposal[]): Map<string, string> {
  const edits = edit(proposals, addOnSameLine, addOnSameLine);
  return new Map(edits.map(([{ fileName }, edited]) => [fileName, edited.toString()]));
}

export function planChanges(proposals: readonly Proposal[]): ProposedChange[] {
  return edit(proposals, addToDocComment, addMarker).map(([file, edited]) => {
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
