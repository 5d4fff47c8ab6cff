// Reads, saves, watches and checks the workflow's own file.
import { readFileSync, statSync, watchFile } from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../compiler/diagnostics/failure.js';
import { frontEndFor } from '../../../compiler/frontends/index.js';
import { changedLines, linesOf } from '../model/changes.js';
import type { CheckedProblem, DocumentRoutes } from '../model/protocol.js';
import type { EditorContext, RouteHandlers } from './context.js';
import { listFiles } from './file-list.js';
import { writeAtomically } from './folder.js';

const MOST_BYTES = 1024 * 1024;
/** Asking works on network file systems too, which send no notice of another machine's change. */
const POLL_MS = 250;
const BOM = '\uFEFF';

function requireSmall(file: string, bytes: number): void {
  if (bytes <= MOST_BYTES) return;
  throw new Failure(
    `${path.basename(file)} is larger than 1 MB, the limit for a workflow.`,
    'Write repeated steps as a loop or a sweep.',
  );
}

/** With its byte order mark and its own line ends. Undefined if there is no such file. */
export function readStored(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Failure(`${path.basename(file)} is not a file.`, 'Choose another name.');
  requireSmall(file, stats.size);
  const bytes = readFileSync(file);
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Failure(`${path.basename(file)} is not UTF-8 text.`, 'Save it with the encoding UTF-8.');
  }
}

function normalised(stored: string): string {
  return stored.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
}

/** A file that has gone counts as unchanged. */
function stateOf(stored: string | undefined, base: string): { text: string; exists: boolean } {
  return { text: stored === undefined ? base : normalised(stored), exists: stored !== undefined };
}

/** The text in the form of the stored one. Lines that stay keep their ends, and new ones end as the first does. */
function inFormOf(stored: string, text: string): string {
  const old = normalised(stored);
  const ends = stored.match(/\r\n?|\n/g) ?? [];
  let [result, at, line] = [stored.startsWith(BOM) ? BOM : '', 0, 0];
  const keep = (to: number): string => old.slice(at, to).replaceAll('\n', () => ends[line++]);
  for (const { from, to, insert } of changedLines(old, text)) {
    result += keep(from) + insert.replaceAll('\n', ends[0] ?? '\n');
    line += linesOf(old.slice(from, to)).length;
    at = to;
  }
  return result + keep(old.length);
}

/** Reads a text as the compiler would read it in that file. The model is of use only if there is no error. */
export function checkText(file: string, text: string): { model: unknown; problems: CheckedProblem[] } {
  requireSmall(file, Buffer.byteLength(text));
  const problems: CheckedProblem[] = [];
  const model = frontEndFor(file)!.read({
    file,
    text,
    error: (problem) => problems.push({ ...problem, severity: 'error' }),
    warn: (problem) => problems.push({ ...problem, severity: 'warning' }),
    lineOf: (offset) => text.slice(0, offset).split('\n').length,
    // These are the files that the workflow names, wherever they lie.
    readFile(name) {
      const named = path.resolve(path.dirname(file), name);
      try {
        return statSync(named).isFile() ? readFileSync(named) : undefined;
      } catch {
        return undefined;
      }
    },
  });
  return { model, problems };
}

export function documentRoutes({
  file,
  language,
  folder,
  send,
}: EditorContext): RouteHandlers<DocumentRoutes> {
  watchFile(file, { interval: POLL_MS, persistent: false }, () => send('document.changed', {}));
  return {
    'document.open': () => ({
      name: path.basename(file),
      folder: folder.root,
      language,
      text: normalised(readStored(file) ?? ''),
    }),
    'document.sync'({ base, text }) {
      const stored = readStored(file);
      const current = stateOf(stored, base);
      if (text === base || current.text !== base) return current;
      const contents = inFormOf(stored ?? '', text);
      requireSmall(file, Buffer.byteLength(contents));
      if (writeAtomically(file, contents, () => readStored(file) === stored)) return { text, exists: true };
      return stateOf(readStored(file), base);
    },
    'document.check': ({ text }) => checkText(file, text).problems,
    'files.list': () => listFiles(folder),
    'files.read'({ path: name }) {
      const { contents, bytes } = folder.read(name, MOST_BYTES);
      return { text: normalised(contents.toString()), bytes, isWhole: contents.length === bytes };
    },
  };
}
