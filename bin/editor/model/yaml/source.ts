// Reads YAML, and remembers where in the text each collection of the data stands.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument, type Scalar } from 'yaml';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { entriesOf, itemsOf, Spelling, typedScalar, type YamlMap, type YamlValue } from './data.js';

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
  readonly #anchors = new Map<string, { value: YamlValue; size: number }>();
  #size = 0;

  constructor(readonly text: string) {
    this.root = parse(text);
    this.data = this.#read(this.root);
  }

  /** The part of `data` that was read from it. */
  valueOf(node: ParsedNode | null): YamlValue {
    return node && (this.#values.get(node) ?? null);
  }

  #read(node: ParsedNode | null, keyStart?: number): YamlValue {
    if (!node) return null;
    const before = this.#size++;
    const value = this.#convert(node);
    if (this.#size > MOST_VALUES) throw new YamlProblem('Its aliases stand for too many values.');
    if (isMap(node) || isSeq(node)) origins.set(value as object, { source: this, node, keyStart });
    if (node.anchor) this.#anchors.set(node.anchor, { value, size: this.#size - before });
    this.#values.set(node, value);
    return value;
  }

  #convert(node: ParsedNode): YamlValue {
    if (isScalar(node)) return scalarOf(node);
    if (isSeq(node)) return node.items.map((item) => this.#read(item));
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
      const read = this.#read(value, key.range[0]);
      if (!isMergeKey(key)) map[name] = read;
      else
        for (const [inherited, each] of itemsOf(read).flatMap(entriesOf))
          if (!Object.hasOwn(map, inherited)) map[inherited] = each;
    }
    return map;
  }
}

/** Throws a `YamlProblem`. Collections that are put into another file take their comments with them. */
export function readYaml(text: string): YamlValue {
  return new YamlSource(text).data;
}
