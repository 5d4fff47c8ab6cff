// Finds expressions for the files that some calls of a function were seen to use.
import path from 'node:path';
import type { ObservedAccess, FileSample } from '../../../runtime/plugins/suggest/types.js';
import type { Direction } from '../../annotations/types.js';

export interface ProposedPath {
  readonly direction: Direction;
  readonly kind: 'file' | 'dir';
  readonly text: string;
}

/** One line of a comment, such as `@in {file} left, right`. */
export interface ProposedTag {
  readonly name: Direction;
  readonly body: string;
}

/** Literal text, and the names of values. */
type Template = readonly (string | { readonly name: string })[];

const DIRECTIONS: Record<ObservedAccess, Direction> = {
  read: 'in',
  list: 'in',
  write: 'out',
  update: 'inout',
  append: 'inout',
};

/** Nothing in it can end a template, a comment or a tag. */
const PLAIN_TEXT = /^[\p{L}\p{N} ./_-]+$/u;

export function tagsOfPaths(paths: readonly ProposedPath[]): ProposedTag[] {
  return (['in', 'out', 'inout'] as const).flatMap((name) =>
    ['file', 'dir'].flatMap((kind) => {
      const texts = paths
        .filter((each) => each.direction === name && each.kind === kind)
        .map(({ text }) => text);
      return texts.length > 0 ? [{ name, body: `{${kind}} ${texts.join(', ')}` }] : [];
    }),
  );
}

/** `isInSource` keeps out of the tags what only this run's arguments put in a path. */
export function inferPaths(
  samples: readonly FileSample[],
  isInSource: (word: string) => boolean,
): ProposedPath[] {
  const tags: ProposedPath[] = [];
  const unexplained = samples.map(({ accesses }) => new Set(Object.keys(accesses)));
  const accept = (text: string, paths: readonly (readonly string[])[]): void => {
    const accesses = paths.flatMap((files, i) => files.flatMap((file) => samples[i].accesses[file] ?? []));
    const directions = new Set(accesses.map((access) => DIRECTIONS[access]));
    if (directions.size === 0) return;
    const direction = directions.size > 1 ? 'inout' : [...directions][0];
    tags.push({ direction, kind: accesses.includes('list') ? 'dir' : 'file', text });
    paths.forEach((files, i) => files.forEach((file) => unexplained[i].delete(file)));
  };

  for (const name of new Set(samples.flatMap(({ values }) => Object.keys(values)))) {
    const paths = samples.map(({ values, directory }) =>
      [values[name]]
        .flat()
        .flatMap((value) => (typeof value === 'string' ? path.resolve(directory, value) : [])),
    );
    accept(name, paths);
  }
  for (const [index, sample] of samples.entries()) {
    for (const file of unexplained[index]) {
      const holds = (template: Template): boolean =>
        template.every((part) => typeof part !== 'string' || isWritten(part, isInSource)) &&
        samples.every((other) => fill(template, other) in other.accesses);
      const template = templatesFor(file, sample).find(holds);
      if (template)
        accept(
          textOf(template),
          samples.map((other) => [fill(template, other)]),
        );
    }
  }
  return tags;
}

function isWritten(literal: string, isInSource: (word: string) => boolean): boolean {
  const words = literal.match(/[\p{L}\p{N}]+/gu) ?? [];
  // A number on its own is a counter's value, though its digits are in any source.
  return PLAIN_TEXT.test(literal) && words.every((word) => !/^\d+$/.test(word) && isInSource(word));
}

/** The path, relative and absolute, with the call's values put back as their names, the longest first. */
function templatesFor(file: string, { values, directory }: FileSample): Template[] {
  const known = Object.entries(values)
    .flatMap(([name, value]) => (Array.isArray(value) ? [] : [{ name, text: String(value) }]))
    .sort((a, b) => b.text.length - a.text.length);
  return [path.relative(directory, file), file].map((spelling) =>
    known.reduce<Template>(
      (template, { name, text }) =>
        template.flatMap((part): Template =>
          typeof part === 'string' ? substitute(part, text, name) : [part],
        ),
      [spelling.replaceAll(path.sep, '/')],
    ),
  );
}

/** Only whole words and numbers count: the `x` in `.txt` is no value. */
function substitute(literal: string, text: string, name: string): Template {
  const isCut = (at: number): boolean =>
    at === 0 || !/^(\p{L}{2}|\d{2})$/u.test(literal.slice(at - 1, at + 1));
  for (let at = literal.indexOf(text); at >= 0; at = literal.indexOf(text, at + 1)) {
    const end = at + text.length;
    if (!isCut(at) || !isCut(end)) continue;
    return [literal.slice(0, at), { name }, ...substitute(literal.slice(end), text, name)].filter(Boolean);
  }
  return literal ? [literal] : [];
}

function fill(template: Template, { values, directory }: FileSample): string {
  const parts = template.map((part) => (typeof part === 'string' ? part : String(values[part.name])));
  return path.resolve(directory, parts.join(''));
}

function textOf(template: Template): string {
  return `\`${template.map((part) => (typeof part === 'string' ? part : `\${${part.name}}`)).join('')}\``;
}
