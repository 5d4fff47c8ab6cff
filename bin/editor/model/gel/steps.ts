// Operations on the structure of a workflow. Each gives a document that parses, so no illegal structure can be made.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import type { TextChange } from '../changes.js';
import { GelDocument, type GelStep, isSymbol, lineageOf } from './document.js';
import { annotating, spansOfNote } from './notes.js';
import {
  changed,
  endOfLine,
  erasing,
  indentAt,
  inserting,
  replacing,
  startOfComments,
  startOfLine,
  startsLine,
} from './splice.js';

/** A place for a step. `instead` fills a hole, and `else` gives a condition its second body. */
export interface GelPlace {
  readonly side: 'before' | 'after' | 'beside' | 'instead' | 'else';
  readonly id: string;
}

/** The result of an operation, with the ids of the jobs and containers that it has put in. */
export interface GelOutcome {
  readonly document: GelDocument;
  readonly added: readonly string[];
}

const INDENT = '  ';
const LONGEST_LINE = 100;
/** What may follow a step on its line if nothing else does. */
const TAIL = /^([ \t]*;)?[ \t]*(#.*)?$/;

function isBare({ inner, outer }: GelStep): boolean {
  return inner.start === outer.start;
}

/** Whether a sequence that took its place would need parentheses. */
function isBareBranch(step: GelStep): boolean {
  return step.parent?.statement.kind === 'parallel' && isBare(step);
}

/** Puts `word` after a span, on a line of its own if the span ends its line. */
function appending(text: string, span: TextSpan, operator: ';' | ' ||', word: string): TextChange[] {
  const end = endOfLine(text, span.end);
  const tail = TAIL.exec(text.slice(span.end, end));
  if (!tail) return [inserting(span.end, `${operator} ${word}`)];
  const [, semicolon = ''] = tail;
  return [
    { from: span.end, to: span.end + semicolon.length, insert: operator },
    inserting(end, `\n${indentAt(text, span.start)}${word}${semicolon.trim()}`),
  ];
}

function opening(document: GelDocument, { side, id }: GelPlace, word: string, source: string): TextChange[] {
  const { text } = document;
  const step = document.step(id);
  const { inner, outer, statement, children } = step;
  if (side === 'else') {
    if (statement.kind !== 'if' || statement.no)
      throw new Failure('Only a condition can get an "otherwise".', '');
    const { start } = document.closerAfter(children[0].outer);
    const indent = indentAt(text, start);
    return [
      inserting(
        start,
        startsLine(text, start)
          ? `else\n${indent}${INDENT}${word}\n${indent}`
          : ` else ${word} `.slice(text[start - 1] === ' ' ? 1 : 0),
      ),
    ];
  }
  if (side === 'instead' || step.role === 'hole') {
    if (step.role !== 'hole') throw new Failure('That place has a step already.', '');
    return [replacing(inner, word)];
  }
  if (side === 'beside') {
    if (statement.kind === 'sequence' && isBare(step))
      return [inserting(inner.start, '('), inserting(inner.end, `) || ${word}`)];
    const span = statement.kind === 'parallel' ? children.at(-1)!.outer : outer;
    const line = text.slice(startOfLine(text, span.start), span.end) + source;
    return line.length > LONGEST_LINE || line.includes('\n')
      ? appending(text, span, ' ||', word)
      : [inserting(span.end, ` || ${word}`)];
  }
  if (isBareBranch(step))
    return [
      inserting(inner.start, side === 'before' ? `(${word}; ` : '('),
      inserting(inner.end, side === 'after' ? `; ${word})` : ')'),
    ];
  if (side === 'after') return appending(text, inner, ';', word);
  if (!startsLine(text, inner.start)) return [inserting(inner.start, `${word}; `)];
  return [inserting(startOfComments(text, inner.start), `${indentAt(text, inner.start)}${word};\n`)];
}

/** Makes a hole at the place, with a name that nothing else has. Other operations leave it where it is. */
function reserve(
  document: GelDocument,
  place: GelPlace,
  source: string,
): { reserved: GelDocument; marker: string } {
  let marker = '__';
  while (document.text.includes(marker)) marker += '_';
  return { reserved: changed(document, opening(document, place, marker, source)), marker };
}

/** Makes room for several lines at a hole. A container on one line is spread out, each step of its body on its own. */
function unfolding(document: GelDocument, hole: GelStep): TextChange[] {
  const { text } = document;
  const container = lineageOf(hole).find(({ role }) => role === 'container');
  if (!container || text.slice(container.inner.start, container.inner.end).includes('\n')) {
    const { start } = hole.inner;
    if (startsLine(text, start) || hole.parent?.role !== 'group' || hole.parent.children[0] === hole)
      return [];
    const indent = indentAt(text, start) + (isBare(hole.parent) && !isBareBranch(hole) ? '' : INDENT);
    return [{ from: document.tokenBefore(hole.inner)!.end, to: start, insert: `\n${indent}` }];
  }
  const indent = indentAt(text, container.inner.start);
  const breaking = (span: TextSpan, more: string): TextChange => ({
    from: document.tokenBefore(span)!.end,
    to: span.start,
    insert: `\n${indent}${more}`,
  });
  return container.children.flatMap((body) => [
    ...(body.statement.kind === 'sequence' && isBare(body) ? body.children : [body]).map(({ outer }) =>
      breaking(outer, INDENT),
    ),
    breaking(document.closerAfter(body.outer), ''),
  ]);
}

/** `source` is the text of steps. The comments round them become the note of the first. */
function fill(reserved: GelDocument, marker: string, source: string): GelOutcome {
  const holeOf = ({ steps }: GelDocument): GelStep =>
    [...steps.values()].find(({ statement }) => statement.kind === 'call' && statement.name === marker)!;
  const given = new GelDocument(source);
  const body = source.slice(given.root.outer.start, given.root.outer.end);
  const around = source.slice(0, given.root.outer.start) + '\n' + source.slice(given.root.outer.end);
  const document = body.includes('\n') ? changed(reserved, unfolding(reserved, holeOf(reserved))) : reserved;
  const hole = holeOf(document);
  const note = annotating(document.text, hole.inner.start, around.match(/#.*/g) ?? []);
  const indent = /\n([ \t]+)$/.exec(note.insert)?.[1] ?? indentAt(document.text, hole.inner.start);
  const needsParentheses =
    given.root.statement.kind === 'sequence' && isBare(given.root) && isBareBranch(hole);
  const indented = body.replaceAll(/\n(?=.)/g, `\n${indent}${needsParentheses ? ' ' : ''}`);
  const insert = needsParentheses ? `(${indented})` : indented;
  const result = changed(document, [note, replacing(hole.inner, insert)]);
  const start = hole.inner.start + note.insert.length - (note.to - note.from);
  const isNew = ({ role, inner }: GelStep): boolean =>
    (role === 'job' || role === 'container') && inner.start >= start && inner.end <= start + insert.length;
  const added = [...result.steps.values()].filter((step) => lineageOf(step).findLast(isNew) === step);
  return { document: result, added: added.map(({ id }) => id) };
}

export function insertSteps(document: GelDocument, place: GelPlace, source: string): GelOutcome {
  const { reserved, marker } = reserve(document, place, source);
  return fill(reserved, marker, source);
}

/** A step's note, and the comment at the end of its line if it has that line to itself. */
function commentsOf({ text }: GelDocument, { outer }: GelStep): TextSpan[] {
  const end = endOfLine(text, outer.end);
  const last = startsLine(text, outer.start) && TAIL.exec(text.slice(outer.end, end))?.[2];
  return [...spansOfNote(text, outer.start), ...(last ? [{ start: end - last.length, end }] : [])];
}

function removing(document: GelDocument, step: GelStep): TextChange[] {
  const { parent, outer } = step;
  const { text } = document;
  if (parent?.role === 'container' && parent.children[1] === step) {
    const spare = document.tokenAfter(outer);
    return erasing(text, [document.tokenBefore(outer)!, outer, ...(isSymbol(spare, ';') ? [spare] : [])]);
  }
  if (parent?.role !== 'group') return [replacing(outer, document.hole)];
  const [previous, next] = [document.tokenBefore(outer)!, document.tokenAfter(outer)];
  const takesNext =
    step !== parent.children.at(-1) ||
    (parent.statement.kind === 'sequence' && isBare(parent) && isSymbol(next, ';'));
  const spans: TextSpan[] = takesNext ? [outer, next] : [previous, outer];
  const other = parent.children.length === 2 && parent.children.find((each) => each !== step);
  // What is left of a pair needs parentheses only as a group in a parallel.
  if (other && (other.role !== 'group' || parent.parent?.statement.kind !== 'parallel')) {
    const between = (from: number, to: number): TextSpan[] =>
      document.tokens.slice(document.indexAt(from), document.indexAt(to));
    for (const { inner, outer: whole } of [parent, other])
      spans.push(...between(whole.start, inner.start), ...between(inner.end, whole.end));
    spans.sort((a, b) => a.start - b.start);
  }
  // An empty line keeps its note from becoming that of the next step.
  const [line, hasNote] = [startOfLine(text, outer.start), spansOfNote(text, outer.start).length > 0];
  const changes = erasing(text, spans);
  return hasNote && takesNext ? [inserting(line, '\n'), ...changes] : changes;
}

/** Those that lie in no other of them, from the last to the first, so that each removal leaves the others their ids. */
function outermost(document: GelDocument, ids: readonly string[]): string[] {
  const steps = [...document.steps.values()].filter(
    (step) => lineageOf(step).findLast(({ id }) => ids.includes(id)) === step,
  );
  return steps.map(({ id }) => id).reverse();
}

/** Comments beside the steps stay. A body that would be empty gets a hole. */
export function removeSteps(document: GelDocument, ids: readonly string[]): GelDocument {
  return outermost(document, ids).reduce(
    (current, id) => changed(current, removing(current, current.step(id))),
    document,
  );
}

/** The text of these steps, with their comments, in the order and the parallelism that they have. */
export function sourceOfSteps(document: GelDocument, ids: readonly string[]): string {
  const { text } = document;
  const slice = ({ start, end }: TextSpan): string => text.slice(start, end);
  function sourceOf(step: GelStep): { source: string; isSequence: boolean }[] {
    if (ids.includes(step.id)) {
      const indent = indentAt(text, step.inner.start);
      const lines = [
        ...commentsOf(document, step).map(slice),
        slice(step.inner).replaceAll(`\n${indent}`, '\n'),
      ];
      return [{ source: lines.join('\n'), isSequence: false }];
    }
    const parts = step.children.flatMap(sourceOf);
    if (parts.length < 2) return parts;
    if (step.statement.kind !== 'parallel')
      return [{ source: parts.map(({ source }) => source).join(';\n'), isSequence: true }];
    const branches = parts.map(({ source, isSequence }) =>
      isSequence ? `(${source.replaceAll('\n', '\n ')})` : source,
    );
    return [
      { source: branches.join(branches.join('').includes('\n') ? ' ||\n' : ' || '), isSequence: false },
    ];
  }
  return sourceOf(document.root).at(0)?.source ?? '';
}

/** Moves steps with their comments. `enclose` gives what arrives. */
function relocate(
  document: GelDocument,
  ids: readonly string[],
  place: GelPlace,
  enclose: (source: string) => string,
): GelOutcome {
  const moved = outermost(document, ids);
  const source = enclose(sourceOfSteps(document, ids));
  const spans = moved.toReversed().flatMap((id) => commentsOf(document, document.step(id)));
  const { reserved, marker } = reserve(changed(document, erasing(document.text, spans)), place, source);
  return fill(removeSteps(reserved, moved), marker, source);
}

export function moveSteps(document: GelDocument, ids: readonly string[], place: GelPlace): GelOutcome {
  const target = document.step(place.id);
  if (lineageOf(place.side === 'else' ? target : target.parent).some(({ id }) => ids.includes(id)))
    throw new Failure('A step cannot be moved into itself.', 'Drop it elsewhere.');
  return relocate(document, ids, place, (source) => source);
}

/** The text of a container, from its head such as `while more`. */
export function containerSource(head: string, body: string): string {
  const [word] = head.split(' ');
  return `${head} ${word === 'if' ? 'then' : 'do'}\n${body.replaceAll(/^(?=.)/gm, INDENT)}\nend${word}`;
}

/** Puts steps in a new container, which stands where the first of them did, or where the parallel that they share does. */
export function wrapSteps(document: GelDocument, ids: readonly string[], head: string): GelOutcome {
  const steps = outermost(document, ids).map((id) => document.step(id));
  const shared = lineageOf(steps[0]).find((each) => steps.every((step) => lineageOf(step).includes(each)))!;
  const first = lineageOf(steps.at(-1)).find((each) => each === shared || each.parent === shared)!;
  const place: GelPlace =
    shared.statement.kind === 'parallel'
      ? { side: 'beside', id: first.id }
      : { side: 'before', id: (shared.role === 'group' ? first : shared).id };
  return relocate(document, ids, place, (source) => containerSource(head, source));
}

/** Removes a container, and keeps what it holds. */
export function unwrapStep(document: GelDocument, id: string): GelOutcome {
  const inside = [...document.steps.values()].filter(
    (step) => step.id.startsWith('s') && lineageOf(step.parent).some((each) => each.id === id),
  );
  if (inside.length === 0) return { document: removeSteps(document, [id]), added: [] };
  const { document: moved, added } = moveSteps(
    document,
    inside.map((step) => step.id),
    { side: 'after', id },
  );
  const { outer } = moved.step(id);
  // The comments of the emptied container stay.
  const comments = (moved.text.slice(outer.start, outer.end).match(/"(?:\\.|[^"\\])*"|#.*/g) ?? []).filter(
    (each) => each.startsWith('#'),
  );
  const noted = changed(moved, [annotating(moved.text, outer.start, comments)]);
  return { document: removeSteps(noted, [id]), added: added.map((each) => `s${Number(each.slice(1)) - 1}`) };
}
