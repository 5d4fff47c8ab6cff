// Writes tags into the user's text, in its own line ends and indentation.
import type MagicString from 'magic-string';
import { functionAt } from '../../annotations/targets.js';
import { ts } from '../../typescript.js';

/** A comment such as this must stay on the line before the code that it is about. */
const ABOUT_NEXT_LINE = /^\/[/*]\s*(@ts-(ignore|expect-error)|[\w-]+-(next-line|ignore))\b/;

/** The outermost node before which a comment is about the function. */
export function anchorOf(fn: ts.Node): ts.Node | undefined {
  let anchor: ts.Node | undefined;
  for (let node = fn; !ts.isSourceFile(node) && !ts.isBlock(node); node = node.parent) {
    if (functionAt(node.getFirstToken()!) === fn) anchor = node;
  }
  return anchor;
}

/** Adds tags to the doc comment before `anchor`, or to a new one. */
export function addToDocComment(edits: MagicString, anchor: ts.Node, tags: readonly string[]): void {
  const { text } = anchor.getSourceFile();
  const doc = commentsOn(anchor).findLast(({ pos }) => /^\/\*\*[^*/]/.test(text.slice(pos, pos + 4)));
  const start = doc?.pos ?? startOf(anchor);
  const indent = indentAt(text, start);
  const eol = lineEndAt(text, start);
  const lines = tags.map((tag) => `${eol}${indent} * ${tag}`).join('');

  if (!doc) {
    const comment =
      indent === undefined || tags.length === 1
        ? `/** ${tags.join(' ')} */`
        : `/**${lines}${eol}${indent} */`;
    edits.appendLeft(start, indent === undefined ? `${comment} ` : `${comment}${eol}${indent}`);
    return;
  }
  const body = text.slice(doc.pos, doc.end - 2);
  const bodyEnd = doc.pos + body.trimEnd().length;
  if (indent === undefined) edits.appendLeft(bodyEnd, ` ${tags.join(' ')}`);
  else if (indentAt(text, doc.end - 2) !== undefined) edits.appendLeft(bodyEnd, lines);
  else {
    if (!body.includes('\n')) edits.appendLeft(doc.pos + 3, `${eol}${indent} *`);
    edits.appendLeft(bodyEnd, `${lines}${eol}${indent}${bodyEnd === doc.end - 2 ? ' ' : ''}`);
  }
}

export function addMarker(edits: MagicString, statement: ts.Node, tags: readonly string[]): void {
  const { text } = statement.getSourceFile();
  const [start, tag] = [startOf(statement), tags.join(' ')];
  const indent = indentAt(text, start);
  edits.appendLeft(
    start,
    indent === undefined ? `/* ${tag} */ ` : `// ${tag}${lineEndAt(text, start)}${indent}`,
  );
}

/** Says the same as the other two, and moves no line. */
export function addOnSameLine(edits: MagicString, anchor: ts.Node, tags: readonly string[]): void {
  edits.appendLeft(anchor.getStart(), `/* ${tags.join(' ')} */ `);
}

/** The comments before the node that no blank line parts from it. */
function commentsOn(node: ts.Node): ts.CommentRange[] {
  const { text } = node.getSourceFile();
  const all = ts.getLeadingCommentRanges(text, node.pos) ?? [];
  const isApart = ({ end }: ts.CommentRange, index: number): boolean =>
    /\n\s*\n/.test(text.slice(end, all[index + 1]?.pos ?? node.getStart()));
  return all.slice(all.findLastIndex(isApart) + 1);
}

function startOf(node: ts.Node): number {
  const { text } = node.getSourceFile();
  const pinned = commentsOn(node).find(({ pos, end }) => ABOUT_NEXT_LINE.test(text.slice(pos, end)));
  return pinned?.pos ?? node.getStart();
}

/** Undefined if something else comes first on the line. */
function indentAt(text: string, position: number): string | undefined {
  const before = text.slice(text.slice(0, position).lastIndexOf('\n') + 1, position);
  return /^[ \t]*$/.test(before) ? before : undefined;
}

function lineEndAt(text: string, position: number): string {
  const next = text.indexOf('\n', position);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}
