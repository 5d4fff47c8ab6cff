// Reads YAML, and remembers where in the text each collection of the data stands.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument, type Scalar } from 'yaml';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  entriesOf,
  itemsOf,
  Spelling,
  typedScalar,
  type YamlCollection,
  type YamlMap,
  type YamlValue,
} from './data.js';

/** The text is not YAML, or cannot be changed as asked. */
export class YamlProblem extends Failure {
  constructor(message: string) {
    super(message, 'Correct it in the text.');
  }
}

export interface YamlOrigin {
  readonly source: YamlSource;
  readonly node: ParsedNode;
  /** Where its key starts, if it has one. */
  readonly keyStart: number | undefined;
}

export interface YamlPlace {
  readonly holder: YamlCollection;
  readonly key: string | number;
}

/** A mapping with a `<<`, and the keys that it has itself. */
export interface YamlMerge {
  readonly map: YamlMap;
  readonly own: ReadonlySet<string>;
}

/** With each alias counted as what it stands for. */
const MOST_VALUES = 2_000_000;

const origins = new WeakMap<object, YamlOrigin>();
/** An edit ends by parsing its result, which is the next text to be read. */
let latest: { text: string; root: ParsedNode | null } | undefined;

export function originOf(value: YamlValue | undefined): YamlOrigin | undefined {
  return typeof value === 'object' && value !== null ? origins.get(value) : undefined;
}

export function keyOf(key: unknown): string {
  if (!isScalar(key)) throw new YamlProblem('A key is not plain text.');
  return key.source ?? '';
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.source === '<<' && key.type === 'PLAIN';
}

function parse(text: string): ParsedNode | null {
  if (latest?.text === text) return latest.root;
  // The library's own check of keys takes quadratic time.
  const { contents, errors } = parseDocument(text, { prettyErrors: false, uniqueKeys: false });
  if (errors.length > 0) {
    const line = text.slice(0, errors[0].pos[0]).split('\n').length;
    throw new YamlProblem(`Line ${line} is not valid YAML: ${errors[0].message}.`);
  }
  latest = { text, root: contents };
  return contents;
}

function scalarOf({ value, source = '' }: Scalar): YamlValue {
  if (value === null || typeof value === 'string') return value;
  const typed = typedScalar(source);
  return typeof typed === 'string' ? new Spelling(source) : typed;
}

export class YamlSource {
  readonly root: ParsedNode | null;
  /** An alias is the same object as its anchor. It is null for an empty file. */
  readonly data: YamlValue;
  readonly #values = new Map<ParsedNode, YamlValue>();
  readonly #anchors = new Map<string, { value: YamlValue; size: number; aliases: YamlPlace[] }>();
  readonly #aliases = new Map<ParsedNode, YamlPlace[]>();
  readonly #merges = new Map<YamlValue, YamlMerge[]>();
  #size = 0;

  constructor(readonly text: string) {
    this.root = parse(text);
    this.data = this.#read(this.root);
  }

  /** The part of `data` that was read from it. */
  valueOf(node: ParsedNode | null): YamlValue {
    return node && (this.#values.get(node) ?? null);
  }

  /** Where the aliases of the value at this place stand. */
  aliasesOf(holder: YamlCollection, key: string | number): readonly YamlPlace[] {
    const { node } = originOf(holder)!;
    const item = isMap(node)
      ? node.items.find((pair) => keyOf(pair.key) === key)?.value
      : isSeq(node) && node.items[Number(key)];
    return item ? this.aliasesOfNode(item) : [];
  }

  aliasesOfNode(node: ParsedNode): readonly YamlPlace[] {
    return this.#aliases.get(node) ?? [];
  }

  /** The mappings that take keys from this one. */
  mergesOf(base: YamlValue): readonly YamlMerge[] {
    return this.#merges.get(base) ?? [];
  }

  #readInto(place: YamlPlace, node: ParsedNode | null, keyStart?: number): YamlValue {
    const value = this.#read(node, keyStart);
    if (isAlias(node)) this.#anchors.get(node.source)!.aliases.push(place);
    return value;
  }

  #read(node: ParsedNode | null, keyStart?: number): YamlValue {
    if (!node) return null;
    const before = this.#size++;
    const value = this.#convert(node);
    if (this.#size > MOST_VALUES) throw new YamlProblem('Its aliases stand for too many values.');
    if (isMap(node) || isSeq(node)) origins.set(value as object, { source: this, node, keyStart });
    if (node.anchor) {
      const aliases: YamlPlace[] = [];
      this.#aliases.set(node, aliases);
      this.#anchors.set(node.anchor, { value, size: this.#size - before, aliases });
    }
    this.#values.set(node, value);
    return value;
  }

  #convert(node: ParsedNode): YamlValue {
    if (isScalar(node)) return scalarOf(node);
    if (isSeq(node)) {
      const list: YamlValue[] = [];
      for (const [key, item] of node.items.entries()) list.push(this.#readInto({ holder: list, key }, item));
      return list;
    }
    if (isAlias(node)) {
      const anchor = this.#anchors.get(node.source);
      if (!anchor) throw new YamlProblem(`The alias *${node.source} names no earlier anchor.`);
      this.#size += anchor.size;
      return anchor.value;
    }
    const map: YamlMap = {};
    const own = new Set<string>();
    for (const { key, value } of node.items) {
      const name = keyOf(key);
      if (own.has(name) || name === '__proto__') throw new YamlProblem(`${name} cannot be a key here.`);
      own.add(name);
      if (!isMergeKey(key)) map[name] = this.#readInto({ holder: map, key: name }, value, key.range[0]);
      else
        for (const base of itemsOf(this.#read(value, key.range[0]))) {
          if (!this.#merges.has(base)) this.#merges.set(base, []);
          this.#merges.get(base)!.push({ map, own });
          for (const [inherited, each] of entriesOf(base))
            if (!Object.hasOwn(map, inherited)) map[inherited] = each;
        }
    }
    return map;
  }
}

/** Throws a `YamlProblem`. Collections that are put into another file take their comments with them. */
export function readYaml(text: string): YamlValue {
  return new YamlSource(text).data;
}
