import type { Direction, FileTag, SourceRange } from '../../annotations/types.js';
import { error } from '../../diagnostics/catalogue.js';
import type { Diagnostic } from '../../types.js';

export const MOST_MISSING_TAGS = 8;

const VERBS = { in: 'reads', out: 'writes', inout: 'reads and writes' };

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A file's name may hold anything, and goes to a terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '?');
}

function asInout({ kind, text }: FileTag): string {
  return `@inout ${kind === 'path' ? '' : `{${kind}} `}${text}`;
}

export function undeclaredFile(
  place: SourceRange,
  task: string,
  direction: Direction,
  item: string,
  [path, ...others]: readonly string[],
): Diagnostic {
  const more = others.length > 0 ? ` and ${counted(others.length, 'other file')}` : '';
  return error(
    'undeclared-file',
    place,
    `Task ${task} ${VERBS[direction]} ${printable(path)}${more}, which none of its tags names.`,
    `Add @${direction} ${item}`,
  );
}

export function moreUndeclaredFiles(place: SourceRange, task: string, count: number): Diagnostic {
  return error(
    'undeclared-file',
    place,
    `Task ${task} uses ${counted(count, 'more path')} that none of its tags names.`,
    'Name their folder with {dir}, or pass the paths to the task as a list.',
  );
}

export function changesInputFile(tag: FileTag, task: string, path: string): Diagnostic {
  return error(
    'changes-input',
    tag.place,
    `Task ${task} changes the file ${printable(path)}, but declares @in ${tag.text}.`,
    `Write ${asInout(tag)}, or write to another file.`,
  );
}

export function readsOutputFile(tag: FileTag, task: string, path: string): Diagnostic {
  return error(
    'reads-output',
    tag.place,
    `Task ${task} reads or keeps the old contents of the file ${printable(path)}, but declares @out ${tag.text}.`,
    `Write ${asInout(tag)}, or replace the whole file.`,
  );
}

export function changesUntagged(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'changes-input',
    place,
    `Task ${task} changes ${name}, which has no tag and so counts as @in.`,
    `Add @inout ${name}, or change a copy.`,
  );
}

export function fillsInPart(
  place: SourceRange,
  task: string,
  name: string,
  missed: number,
  of: number,
): Diagnostic {
  return error(
    'partial-output',
    place,
    `Task ${task} leaves ${missed} of the ${counted(of, 'element')} of ${name} unwritten, but declares it @out.`,
    `Write @inout ${name}, or pass only the part that the task fills.`,
  );
}

function shareInstead(name: string): string {
  return `Write @inout ${name} in place of @local ${name} (or @in ${name}, if the task only reads it).`;
}

export function localMatters(place: SourceRange, task: string, name: string, aspect: string): Diagnostic {
  return error(
    'local-affects-result',
    place,
    `In task ${task}, ${printable(aspect)} depends on what ${name} holds, but each worker has a ${name} of its own.`,
    shareInstead(name),
  );
}

export function programReadsLocal(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'local-affects-result',
    place,
    `The program reads ${name} here, but task ${task} changes only a worker's own ${name}.`,
    shareInstead(name),
  );
}

export function differsBetweenRuns(place: SourceRange, task: string, aspect: string): Diagnostic {
  return error(
    'unstable-result',
    place,
    `In task ${task}, ${printable(aspect)} differs between two runs of the same call.`,
    'Pass the seed, the time or the state that it depends on as an argument, or remove @task.',
  );
}

export function changesOutcome(
  place: SourceRange,
  task: string,
  tag: string,
  difference: string,
): Diagnostic {
  const written = place.file.text
    .slice(place.start, place.end)
    .replace(/[\s*/]+/g, ' ')
    .trim();
  return error(
    'changes-outcome',
    place,
    `With ${written} on task ${task} the run differs from the sequential one, and without it the two agree. On ${printable(difference)}.`,
    `Remove the @${tag}${tag === 'local' ? '' : ', unless that difference is what you want'}.`,
  );
}
