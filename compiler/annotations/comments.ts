import { ts } from '../typescript.js';
import type { SourceRange } from './types.js';
import { intendedTag, isTag } from './vocabulary.js';

/** Text from a comment, with the offset in its file at which it starts. */
export interface Excerpt {
  readonly text: string;
  readonly start: number;
}

export interface Tag {
  /** In lower case, without the `@`. */
  readonly name: string;
  readonly place: SourceRange;
  /** What follows, up to the next tag. Comment delimiters are blanked. */
  readonly body: Excerpt;
  /** It has words on both sides, on its own line. */
  readonly inSentence: boolean;
}

/** The tags of all the comments that stand before one token. */
export interface TaggedToken {
  readonly token: ts.Node;
  readonly tags: readonly Tag[];
}

const TAG_OR_QUOTATION = new RegExp(
  [
    /(?<![^\s,;])@(?<name>[a-z][\w-]*)(?![\w/(@-]|\.\w)/,
    // Code samples, quoted text and commented-out comments hold no tags.
    /```[^]*?```|`[^`\n]*`|"[^"\n]*"|(?<!\w)'[^'\n]*'(?!\w)/,
    /(?<!\S)\/\*[^]*?\*\/|^[ \t]*\/\/.*/,
  ]
    .map((part) => part.source)
    .join('|'),
  'gim',
);

export function placeOf(file: ts.SourceFile, { text, start }: Excerpt): SourceRange {
  return { file, start, end: start + text.length };
}

/** Finds tags and near misses. TypeScript's JSDoc parser would miss `//` comments and stacked blocks. */
export function findTags(file: ts.SourceFile): TaggedToken[] {
  const found: TaggedToken[] = [];
  let searched = 0;
  for (const match of file.text.matchAll(/@([a-z][\w-]*)/gi)) {
    if (match.index < searched || !isOfInterest(match[1].toLowerCase())) continue;
    const token = tokenAt(file, match.index);
    searched = token.getStart(file);
    if (match.index < searched) found.push({ token, tags: tagsIn(file, token.pos, searched) });
  }
  return found;
}

function isOfInterest(word: string): boolean {
  return isTag(word) || intendedTag(word) !== undefined;
}

/** The token that holds the offset, in itself or in the comments before it. */
function tokenAt(file: ts.SourceFile, offset: number): ts.Node {
  let node: ts.Node = file;
  for (;;) {
    const child = node.getChildren(file).find((each) => each.end > offset && !ts.isJSDoc(each));
    if (!child) return node;
    node = child;
  }
}

function tagsIn(file: ts.SourceFile, start: number, end: number): Tag[] {
  const text = blankDelimiters(file.text.slice(start, end));
  const matches = [...text.matchAll(TAG_OR_QUOTATION)].filter((match) => match.groups?.name);
  const tags = matches.map((match, index): Tag => {
    const bodyStart = match.index + match[0].length;
    const body = text.slice(bodyStart, matches[index + 1]?.index);
    const before = text.slice(text.lastIndexOf('\n', match.index) + 1, match.index);
    return {
      name: match[0].slice(1).toLowerCase(),
      place: { file, start: start + match.index, end: start + bodyStart },
      body: { text: body, start: start + bodyStart },
      inSentence: /^[^@]*\p{L},? +$/u.test(before) && /^(,? +\p{L}|\.)/u.test(body),
    };
  });
  return tags.filter((tag) => isOfInterest(tag.name));
}

/** Keeps every offset, and ends each block comment with a line break. */
function blankDelimiters(trivia: string): string {
  const blank = (text: string): string => ' '.repeat(text.length);
  return trivia.replace(/^#!.*|\/\/.*|\/\*[^]*?\*\//g, (comment) => {
    if (comment.startsWith('#!')) return blank(comment);
    if (comment.startsWith('//')) return comment.replace(/^\/+/, blank);
    const inside = comment.slice(2, -2).replace(/^[ \t]*[*!]+|\*+$/gm, blank);
    return `  ${inside} \n`;
  });
}
