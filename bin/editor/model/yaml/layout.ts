// Cuts the text of a collection into its items, and the space and comments between them.
import { isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import type { YamlPath } from './data.js';
import type { KeyedValue } from './match.js';
import { isMergeKey, keyOf, type YamlSource } from './source.js';

export type CollectionNode = YAMLMap.Parsed | YAMLSeq.Parsed;

/** All numbers are offsets in the text. */
export interface ItemLayout extends KeyedValue {
  readonly node: ParsedNode | null;
  readonly isMerge: boolean;
  /** What lies between the item before and this one. */
  readonly gap: string;
  readonly start: number;
  readonly keyEnd: number;
  /** Just behind its `:` or `-`. */
  readonly slot: number;
  /** In a block, this is the end of a line. */
  readonly end: number;
}

/** The offset behind what a sticky pattern matches. */
export function skip(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return from + (pattern.exec(text)?.[0].length ?? 0);
}

export function isBlock(node: ParsedNode | null): node is CollectionNode & { flow: false | undefined } {
  return (isMap(node) || isSeq(node)) && !node.flow;
}

export function columnOf(text: string, offset: number): number {
  const lineStart = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  return offset - lineStart - Number(lineStart === 0 && text[0] === '\ufeff');
}

/** Where the text of a value ends, without the line break that a block scalar counts as its own. */
export function valueEnd(text: string, node: ParsedNode): number {
  if (isBlock(node)) {
    const last = node.items.at(-1)!;
    return itemEnd(text, 'key' in last ? (last.value ?? last.key) : last, columnOf(text, node.range[0]));
  }
  let end = node.range[1];
  if (isScalar(node) && node.type?.startsWith('BLOCK')) while (/\s/.test(text[end - 1])) end--;
  return end;
}

/** Comments that follow an item, and are indented further than it, are part of it. */
function itemEnd(text: string, node: ParsedNode, column: number): number {
  let end = skip(/[^\r\n]*/y, text, valueEnd(text, node));
  const comment = /(?:[ \t]*\r?\n)+( *)#[^\r\n]*/y;
  comment.lastIndex = end;
  while ((comment.exec(text)?.[1].length ?? 0) > column) end = comment.lastIndex;
  return end;
}

/** `from` is where the first item's gap begins. */
export function layOut(source: YamlSource, collection: CollectionNode, from: number): ItemLayout[] {
  const { text } = source;
  const column = collection.flow ? 0 : columnOf(text, collection.range[0]);
  let previous = from;
  return collection.items.map((item) => {
    const [key, node] = 'key' in item ? [item.key, item.value] : [undefined, item];
    const start = skip(collection.flow ? /(?:[\s,]|#[^\r\n]*)*/y : /(?:\s|#[^\r\n]*)*/y, text, previous);
    const keyEnd = key?.range[1] ?? start;
    const slot = key ? skip(/\s*:/y, text, keyEnd) : start + Number(!collection.flow);
    const end = collection.flow ? (node?.range[1] ?? slot) : itemEnd(text, node ?? key!, column);
    const gap = text.slice(previous, start);
    previous = end;
    const value = source.valueOf(node);
    return { key: key && keyOf(key), value, node, isMerge: isMergeKey(key), gap, start, keyEnd, slot, end };
  });
}

/** The comments that belong to the key at this offset: the lines straight above it, and the one behind its `:`. */
export function commentsOfKey(text: string, offset: number): { above: string[]; beside: string } {
  const column = columnOf(text, offset);
  const above: string[] = [];
  for (let end = offset - column - 1; end > 0 && column > 0;) {
    const start = text.lastIndexOf('\n', end - 1) + 1;
    const line = text.slice(start, end);
    if (!line.startsWith(`${' '.repeat(column)}#`)) break;
    above.unshift(line.trim());
    end = start - 1;
  }
  const line = text.slice(offset, skip(/[^\r\n]*/y, text, offset));
  return { above, beside: /^[^\s'"]+:(?: +&\S+)?([ \t]+#.*)$/.exec(line)?.[1] ?? '' };
}

/** Moves all lines but the first to the right, or to the left, and gives them the line end `eol`. */
export function shiftLines(text: string, by: number, eol: string): string {
  return text.replace(/\r?\n( *)(?=([^\r\n])?)/g, (_, indent: string, first?: string) =>
    first === undefined ? eol : eol + ' '.repeat(Math.max(0, indent.length + by)),
  );
}

/** From the key to the end of the value, for the deepest part of the path that the text itself has. */
export function spanAt({ text, root }: YamlSource, path: YamlPath): { start: number; end: number } {
  let [node, start] = [root, 0];
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => keyOf(key) === step) : undefined;
    const inner = pair ? (pair.value ?? pair.key) : isSeq(node) ? node.items[step as number] : undefined;
    if (!inner) break;
    [node, start] = [inner, (pair?.key ?? inner).range[0]];
  }
  return { start, end: node ? valueEnd(text, node) : 0 };
}
