// Changes a YAML file by changing its data. Only the lines of what has changed are written anew.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import {
  entriesOf,
  getIn,
  isCollection,
  isMapping,
  isSame,
  itemsOf,
  type YamlCollection,
  type YamlMap,
  type YamlPath,
  type YamlValue,
} from './data.js';
import {
  type CollectionNode,
  columnOf,
  commentsOfKey,
  isBlock,
  type ItemLayout,
  layOut,
  shiftLines,
  skip,
  valueEnd,
} from './layout.js';
import { type KeyedValue, matchItems } from './match.js';
import { printFlow, printScalar } from './print.js';
import { originOf, readYaml, YamlProblem, YamlSource } from './source.js';

/** How new parts are written. What the file has already keeps its form. */
export interface YamlStyle {
  /** Whether the mapping at this path goes on one line, if it fits. Lists of scalars always do. */
  isInline?(path: YamlPath): boolean;
  /** Whether an empty line stands before the entry at this path, where the file does not show its habit. */
  isSpaced?(path: YamlPath): boolean;
}

type WantedItem = KeyedValue & { readonly old?: ItemLayout | undefined; readonly path: YamlPath };

const WIDTH = 110;
const BLANK_LINE = /\n[ \t]*\r?\n/;
const COMMENT = /[ \t]+#[^\r\n]*/;

function itemsIn(value: YamlCollection): KeyedValue[] {
  return Array.isArray(value)
    ? value.map((each) => ({ value: each }))
    : entriesOf(value).map(([key, each]) => ({ key, value: each }));
}

function collect(value: YamlValue, found: Set<YamlValue>): Set<YamlValue> {
  if (isCollection(value) && !found.has(value))
    for (const item of itemsIn((found.add(value), value))) collect(item.value, found);
  return found;
}

class YamlWriter {
  readonly #home: YamlSource;
  readonly #style: YamlStyle;
  readonly #eol: string;
  readonly #step: number;
  /** The collections of the changed data. */
  readonly #kept: ReadonlySet<YamlValue>;
  /** What each anchor stands for in the text so far. */
  readonly #anchors = new Map<string, YamlValue>();

  constructor(home: YamlSource, wanted: YamlMap, style: YamlStyle) {
    this.#home = home;
    this.#style = style;
    this.#eol = /\r?\n/.exec(home.text)?.[0] ?? '\n';
    this.#step = /^\ufeff?\w+:[ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( +)\w/m.exec(home.text)?.[1].length ?? 2;
    this.#kept = collect(wanted, new Set());
  }

  file(wanted: YamlMap): string {
    const { text, root } = this.#home;
    if (!isMap(root)) {
      const lines = this.#newBlock(wanted, 0, []).trimStart();
      const head = root ? text.slice(0, root.range[0]) + text.slice(root.range[1]) : text;
      return lines ? head + (/[^\n\ufeff]$/.test(head) ? this.#eol : '') + lines + this.#eol : text;
    }
    const [start, end] = [root.range[0], valueEnd(text, root)];
    const body = root.flow
      ? this.#flow(this.#home, root, wanted, [])
      : this.#block(this.#home, root, start, wanted, []);
    return text.slice(0, start) + body + text.slice(end);
  }

  #line(column: number): string {
    return this.#eol + ' '.repeat(column);
  }

  /** Whether the node's own text can be changed into that of the value. */
  #fits({ text }: YamlSource, node: ParsedNode | null, wanted: YamlValue): node is ParsedNode {
    if (!node || isAlias(node)) return false;
    if (isScalar(node)) return !isCollection(wanted);
    if (!(isSeq(node) ? Array.isArray(wanted) : isMapping(wanted))) return false;
    const isEmpty = itemsIn(wanted as YamlCollection).length === 0;
    if (!node.flow) return !isEmpty;
    // `[a: 1]` holds a mapping that has no braces.
    return /[[{]/.test(text[node.range[0]]) && (node.items.length > 0 || isEmpty);
  }

  /** An alias of a collection stays only while the two are one object. */
  #isIntact(source: YamlSource, node: ParsedNode | null, wanted: YamlValue): boolean {
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source);
      return isCollection(wanted) ? anchored === wanted : isSame(anchored, wanted);
    }
    return !isCollection(wanted) && isSame(source.valueOf(node), wanted);
  }

  /** Pairs what a collection is to hold with what its text holds. */
  #plan(old: readonly ItemLayout[], wanted: YamlCollection, path: YamlPath): WantedItem[] {
    let items = itemsIn(wanted);
    const merge = old.find(({ isMerge }) => isMerge);
    const own = old.filter((item) => item !== merge);
    const bases = merge && this.#basesOf(merge, wanted);
    if (bases) {
      const isInherited = ({ key, value }: KeyedValue): boolean => {
        const inherited = bases.map((base) => getIn(base, [key!])).find((each) => each !== undefined);
        return isCollection(value) ? inherited === value : isSame(inherited, value);
      };
      items = items.filter((item) => own.some(({ key }) => key === item.key) || !isInherited(item));
    }
    const matches = matchItems(own, items, (value) => this.#kept.has(value));
    const plan: WantedItem[] = items.map((item, i) => ({
      ...item,
      old: own[matches[i] ?? -1],
      path: [...path, item.key ?? i],
    }));
    if (bases) plan.push({ key: merge.key, value: merge.value, old: merge, path });
    // An object does not show the order of these keys.
    if (bases || items.some(({ key = '' }) => /^\d+$/.test(key)))
      plan.sort((a, b) => (a.old?.start ?? Number.MAX_VALUE) - (b.old?.start ?? Number.MAX_VALUE));
    return plan;
  }

  /** What a `<<` brings, unless it must go because it would bring what is not wanted. */
  #basesOf({ node, value }: ItemLayout, wanted: YamlCollection): YamlValue[] | undefined {
    const bases = itemsOf(value);
    const nodes = isSeq(node) ? node.items : [node];
    const isUsable = (base: YamlValue, i: number): boolean =>
      isAlias(nodes[i]) &&
      this.#anchors.get(nodes[i].source) === base &&
      entriesOf(base).every(([key]) => getIn(wanted, [key]) !== undefined);
    return bases.every(isUsable) ? bases : undefined;
  }

  /** An item's text up to its value. */
  #head({ text }: YamlSource, { key }: WantedItem, old: ItemLayout, isInFlow: boolean): string {
    if (key === old.key) return text.slice(old.start, old.slot);
    // As in JSON, a value may touch the `:` of a key that is in quotes.
    const quote = /[^\s,}]/.test(text[old.slot] ?? '') ? '"' : undefined;
    return printScalar(key!, isInFlow, quote) + text.slice(old.keyEnd, old.slot);
  }

  /** The text between an item's `:` and its value. A pasted anchor would take over the aliases of its name. */
  #properties(source: YamlSource, node: ParsedNode, wanted: YamlValue, text: string): string {
    if (!node.anchor) return text;
    if (source !== this.#home) return text.replace(/ *&\S+/, '');
    this.#anchors.set(node.anchor, wanted);
    return text;
  }

  /** An item's text behind its `:` or `-`. `column` is undefined in a flow collection. */
  #slot(source: YamlSource, old: ItemLayout, { value, path }: WantedItem, column?: number): string {
    const { text } = source;
    const { node, slot, end } = old;
    const isIntact = this.#isIntact(source, node, value);
    if (isIntact && !node?.anchor) return text.slice(slot, end);
    if (isMap(node) && node.flow && text[node.range[0]] !== '{' && entriesOf(value).length === 1) {
      const [pair] = layOut(source, node, slot);
      const [item] = this.#plan([], value as YamlMap, path);
      return this.#head(source, item, pair, true) + this.#slot(source, pair, item);
    }
    const isRewritten = isScalar(node) && (node.tag || node.type?.startsWith('BLOCK') || node.value === null);
    if (node && (isIntact || (this.#fits(source, node, value) && !isRewritten))) {
      const headEnd = skip(/[^\r\n]*(?:\s+[&!]\S*(?=[ \t]*[\r\n]))?/y, text, slot);
      const start = isBlock(node) ? Math.min(headEnd, node.range[0]) : node.range[0];
      const head = this.#properties(source, node, value, text.slice(slot, start));
      if (isIntact) return head + text.slice(start, end);
      const quote = isScalar(node) && /^["']/.exec(text[start])?.[0];
      const body = !isCollection(value)
        ? printScalar(value, column === undefined, (quote || undefined) as '"' | "'" | undefined)
        : isBlock(node)
          ? this.#block(source, node, start, value, path)
          : this.#flow(source, node as CollectionNode, value, path);
      return head + body + text.slice(valueEnd(text, node), end);
    }

    const name = source === this.#home ? this.#anchorFor(node, value) : undefined;
    if (name !== undefined) this.#anchors.set(name, value);
    const anchor = name === undefined ? '' : ` &${name}`;
    if (column === undefined) {
      const written = `${anchor} ${printFlow(value)}`;
      return old.key === undefined ? written.trimStart() : `${text[slot - 1] === ':' ? '' : ':'}${written}`;
    }
    const isSpread = !node || isBlock(node) || (isScalar(node) && node.type?.startsWith('BLOCK'));
    const firstLine = text.slice(slot, skip(/[^\r\n]*/y, text, slot));
    const rest = isSpread ? (/^(?: +[&!|>]\S*)*([ \t]+#.*)/.exec(firstLine)?.[1] ?? '') : undefined;
    const comment =
      rest ??
      (COMMENT.exec(text.slice(slot, node!.range[0]))?.[0] ?? '') +
        text.slice(node!.range[1], end).replace(/^#/, ' #');
    return anchor + this.#newSlot(value, column, path, comment, !anchor);
  }

  /** For a node that is written anew. The first alias of an anchor that has gone takes its place. */
  #anchorFor(node: ParsedNode | null, value: YamlValue): string | undefined {
    if (isAlias(node)) return this.#anchors.has(node.source) ? undefined : node.source;
    const aliases = node ? this.#home.aliasesOfNode(node) : [];
    return aliases.some(({ holder, key }) => getIn(holder, [key]) === value) ? node!.anchor : undefined;
  }

  /** Its items, each with the gap before it. */
  #block(
    source: YamlSource,
    node: CollectionNode,
    from: number,
    wanted: YamlCollection,
    path: YamlPath,
  ): string {
    const column = columnOf(source.text, node.range[0]);
    const line = this.#line(column);
    const old = layOut(source, node, from);
    const plan = this.#plan(old, wanted, path);
    const staying = new Set(plan.map((item) => item.old));

    // The comments above a removed item stay, unless they have moved with it.
    const orphans = new Map<ItemLayout | undefined, string>();
    let pending = '';
    for (const item of old) {
      if (staying.has(item)) {
        orphans.set(item, pending);
        pending = '';
      } else if (item.gap.includes('#')) {
        const hasMoved = item.key !== undefined && this.#kept.has(item.value) && !item.node?.anchor;
        const moved = hasMoved ? commentsOfKey(source.text, item.start).above.length : 0;
        const lines = item.gap.split(/(?=\r\n)|(?<!\r)(?=\n)/);
        pending += lines
          .slice(0, -1 - moved)
          .join('')
          .trimEnd();
      }
    }

    const isSpaced = (item: WantedItem): boolean =>
      old.length > 1 && path.length > 0
        ? old.slice(1).every(({ gap }) => BLANK_LINE.test(gap))
        : (this.#style.isSpaced?.(item.path) ?? false);
    const parts = plan.map((item, i) => {
      const lead = i > 0 && isSpaced(item) ? this.#eol + line : line;
      const text = item.old
        ? orphans.get(item.old)! +
          (item.old !== old[0] ? item.old.gap : i > 0 ? lead + item.old.gap.trimStart() : item.old.gap) +
          this.#head(source, item, item.old, false) +
          this.#slot(source, item.old, item, column)
        : lead + this.#newItem(item, column);
      // What comes first starts as the first item did: on the line of a `-`, or on one of its own.
      return i > 0 || item.old === old[0] ? text : (old[0].gap ? line : '') + text.trimStart();
    });
    return parts.join('') + pending;
  }

  #flow(source: YamlSource, node: CollectionNode, wanted: YamlCollection, path: YamlPath): string {
    const { text } = source;
    const [open, close] = [node.range[0], node.range[1] - 1];
    const old = layOut(source, node, open + 1);
    const plan = this.#plan(old, wanted, path);
    if (old.length === 0 && plan.length === 0) return text.slice(open, close + 1);
    if (old.length === 0 || plan.length === 0) return printFlow(wanted);
    // A gap is a comma, then the comments of the item before, then space.
    const gaps = [...old.map(({ gap }) => gap), text.slice(old.at(-1)!.end, close)];
    const spaceOf = (gap: string): string => gap.slice(gap.trimEnd().length);
    const noteOf = (gap = ''): string => (gap.includes('#') ? gap.trimEnd().replace(/^\s*,/, '') : '');
    const indexOf = new Map(old.map((item, i) => [item, i]));
    const usual = old.length > 1 ? spaceOf(gaps[1]) : gaps[0].includes('\n') ? spaceOf(gaps[0]) : ' ';
    let [result, previous] = [text[open], -1];
    const gapBefore = (index: number, comma: string, space: string): string => {
      if (index === previous + 1) return gaps[index];
      const note = noteOf(gaps[previous + 1]);
      return comma + note + (note && !space.includes('\n') ? spaceOf(gaps[previous + 1]) : space);
    };
    for (const [i, item] of plan.entries()) {
      const index = indexOf.get(item.old!) ?? NaN;
      result += i === 0 ? gaps[0] : gapBefore(index, ',', index > 0 ? spaceOf(gaps[index]) : usual);
      result += item.old
        ? this.#head(source, item, item.old, true) + this.#slot(source, item.old, item)
        : (item.key === undefined ? '' : `${printScalar(item.key, true)}: `) + printFlow(item.value);
      previous = index;
    }
    const last = gaps.at(-1)!;
    return result + gapBefore(old.length, /^\s*,/.test(last) ? ',' : '', spaceOf(last)) + text[close];
  }

  #newItem({ key, value, path }: WantedItem, column: number): string {
    if (key === undefined) return `-${this.#newSlot(value, column, path, '', true)}`;
    const origin = originOf(value);
    const { above = [], beside = '' } =
      origin?.keyStart === undefined || origin.node.anchor
        ? {}
        : commentsOfKey(origin.source.text, origin.keyStart);
    const head = `${printScalar(key, false)}:`;
    return [...above, head].join(this.#line(column)) + this.#newSlot(value, column, path, beside, false);
  }

  #isInline(value: YamlValue, path: YamlPath): boolean {
    if (!isCollection(value) || itemsIn(value).length === 0) return true;
    if (Array.isArray(value)) return value.every((each, i) => this.#isInline(each, [...path, i]));
    return this.#style.isInline?.(path) ?? false;
  }

  /** A collection that has been moved or pasted keeps the form and the comments that it had. */
  #newSlot(value: YamlValue, column: number, path: YamlPath, comment: string, mayJoin: boolean): string {
    if (!isCollection(value)) return ` ${printScalar(value, false)}${comment}`;
    const isItem = typeof path.at(-1) === 'number';
    const inner = column + (isItem ? 2 : this.#step);
    const { source, node = null } = originOf(value) ?? {};
    let lines: string;
    if (source && this.#fits(source, node, value)) {
      const { text } = source;
      const [start] = node.range;
      if (!isBlock(node)) {
        const flow = this.#flow(source, node as CollectionNode, value, path);
        const least = Math.min(...Array.from(flow.matchAll(/\n( *)\S/g), ([, indent]) => indent.length));
        return ` ${shiftLines(flow, inner - least, this.#eol)}${comment}`;
      }
      const above = commentsOfKey(text, start).above.map((each) => each + this.#line(inner));
      const block = this.#block(source, node, start, value, path);
      lines =
        this.#line(inner) + above.join('') + shiftLines(block, inner - columnOf(text, start), this.#eol);
    } else {
      const flow = this.#isInline(value, path) && printFlow(value);
      if (flow && (flow.length === 2 || column + `${path.at(-1)}: ${flow}`.length <= WIDTH))
        return ` ${flow}${comment}`;
      lines = this.#newBlock(value, inner, path);
    }
    return isItem && mayJoin && !comment ? ` ${lines.trimStart()}` : comment + lines;
  }

  #newBlock(value: YamlCollection, column: number, path: YamlPath): string {
    const parts = this.#plan([], value, path).map((item, i) => {
      const blank = i > 0 && this.#style.isSpaced?.(item.path) ? this.#eol : '';
      return blank + this.#line(column) + this.#newItem(item, column);
    });
    return parts.join('');
  }
}

/**
 * Gives the text in which the data is as `change` has left it. Comments, order, line ends and spellings stay. To keep
 * a collection's comments, change or move it, and do not copy it. A change inside an alias is one to its anchor too.
 * Throws a `YamlProblem` if the text is not a mapping, or if the result would not be read back as that data.
 */
export function editYaml(text: string, change: (data: YamlMap) => void, style: YamlStyle = {}): string {
  const source = new YamlSource(text);
  const data = source.data ?? {};
  if (!isMapping(data)) throw new YamlProblem('The file does not hold a mapping of keys.');
  change(data);
  const edited = new YamlWriter(source, data, style).file(data);
  try {
    if (isSame(readYaml(edited) ?? {}, data)) return edited;
  } catch (error) {
    if (!(error instanceof YamlProblem)) throw error;
  }
  throw new YamlProblem('This part of the file is written in a way that can be changed only as text.');
}
