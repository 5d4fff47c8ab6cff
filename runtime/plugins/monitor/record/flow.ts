// Which call wrote what each call reads. The main program follows this in its own order, so it does not
// depend on timing. In the needs that these give, `call` is an order.
import { dirname, relative, resolve } from 'node:path';
import { types } from 'node:util';
import type { Declared, FileRecord } from '../../../effects/files/types.js';
import { ANY_DEPTH, ANY_KEY, type TaskInfo } from '../../../manifest.js';
import type { Graph } from '../../../values/codec/index.js';
import type { Span, SpanPlan } from '../../../shared/span-plan.js';
import type { Need } from '../run.js';
import { MOST_NEEDS_OF_A_CALL } from './events.js';

/** Of the calls that have added to one file or folder, a reader is tied to the latest so many. */
const MOST_CONTRIBUTORS = 1000;

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;

/** What is found out about one call. */
export class Ties {
  readonly order: number;
  readonly renamed = new Set<string>();
  readonly #needs = new Map<number, Need>();

  constructor(order: number) {
    this.order = order;
  }

  get needs(): Need[] {
    return [...this.#needs.values()];
  }

  need(call: number | undefined, kind: Need['kind'], name: string): void {
    if (call === undefined || call >= this.order || this.#needs.has(call)) return;
    if (this.#needs.size < MOST_NEEDS_OF_A_CALL) this.#needs.set(call, { call, kind, name });
  }
}

interface WrittenRange {
  readonly start: number;
  readonly end: number;
  readonly writer: number | undefined;
  /** The first call to have read it since. */
  reader: number | undefined;
}

interface SpanUse {
  readonly span: Span;
  readonly name: string;
  readonly reads: boolean;
  readonly writes: boolean;
}

export interface FlowInputs {
  readonly task: TaskInfo;
  readonly names: readonly string[];
  readonly roots: readonly unknown[];
  /** All that the roots reach, if the call was foreseen. */
  readonly graph: Graph | undefined;
  readonly plans: readonly SpanPlan[];
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function spanOf(view: object): Span {
  const get = (key: string): never => Reflect.get(TYPED_ARRAY, key, view) as never;
  return { buffer: get('buffer'), start: get('byteOffset'), length: get('byteLength') };
}

function overlap(a: Span, b: Span): boolean {
  return a.buffer === b.buffer && a.start < b.start + b.length && b.start < a.start + a.length;
}

function usesOf({ task, names, roots, graph, plans }: FlowInputs): SpanUse[] {
  const direct = roots.flatMap((root, index): SpanUse[] => {
    if (!types.isTypedArray(root)) return [];
    const write = task.writes.find(({ input }) => input === index);
    return [{ span: spanOf(root), name: names[index], reads: !write?.renamed, writes: write !== undefined }];
  });
  const name = names[roots.findIndex((root) => isObject(root) && !types.isTypedArray(root))] ?? 'memory';
  const nested = (graph?.spans ?? []).flatMap((span, index): SpanUse[] =>
    direct.some((use) => overlap(use.span, span))
      ? []
      : [{ span, name, reads: true, writes: Boolean(plans[index]?.target) }],
  );
  return [...direct, ...nested].filter(({ span }) => span.length > 0);
}

export class MemoryFlow {
  /** Sorted, and disjoint. */
  readonly #ranges = new WeakMap<ArrayBufferLike, WrittenRange[]>();
  /** The last writer of each property, or with `ANY_KEY` of any. */
  readonly #writers = new WeakMap<object, Map<string, number>>();
  readonly #makers = new WeakMap<object, number>();
  readonly #assigners = new Map<number, number>();

  follow(ties: Ties, inputs: FlowInputs, result: unknown): void {
    const { task, names, roots, graph } = inputs;
    const uses = usesOf(inputs);
    for (const use of uses) if (use.reads) this.#readRange(ties, use);
    for (const use of uses) if (use.writes) this.#writeRange(ties, use);

    roots.forEach((root, index) => this.#readObject(ties, root, names[index], task.partial?.[index]));
    const holder = names[roots.findIndex(isObject)];
    for (const object of graph?.objects ?? []) {
      if (!roots.includes(object)) this.#readObject(ties, object, holder, undefined);
    }
    task.variables.forEach((id, index) => {
      const name = names[names.length - task.variables.length + index];
      if (!task.overwrites.includes(id)) ties.need(this.#assigners.get(id), 'memory', name);
      else if (this.#assigners.has(id)) ties.renamed.add(name);
    });

    for (const id of task.assigns) this.#assigners.set(id, ties.order);
    for (const { input, keys } of task.writes) this.#writeObject(ties, roots[input], keys[0]);
    if (isObject(result) && !roots.includes(result)) this.#makers.set(result, ties.order);
  }

  #readObject(ties: Ties, value: unknown, name: string, keys: readonly string[] | undefined): void {
    if (!isObject(value)) return;
    ties.need(this.#makers.get(value), 'result', name);
    for (const [key, writer] of this.#writers.get(value) ?? []) {
      if (!keys || key === ANY_KEY || keys.includes(key)) ties.need(writer, 'memory', name);
    }
  }

  #writeObject({ order }: Ties, value: unknown, key: string): void {
    if (!isObject(value) || types.isTypedArray(value)) return;
    const writers = this.#writers.get(value) ?? new Map<string, number>();
    this.#writers.set(value, writers.set(key === ANY_DEPTH ? ANY_KEY : key, order));
  }

  #find({ buffer, start, length }: Span): { all: WrittenRange[]; first: number; found: WrittenRange[] } {
    const all = this.#ranges.get(buffer) ?? [];
    this.#ranges.set(buffer, all);
    let first = 0;
    for (let high = all.length; first < high;) {
      const middle = (first + high) >> 1;
      if (all[middle].end <= start) first = middle + 1;
      else high = middle;
    }
    let last = first;
    while (last < all.length && all[last].start < start + length) last++;
    return { all, first, found: all.slice(first, last) };
  }

  #readRange(ties: Ties, { span, name }: SpanUse): void {
    const { all, first, found } = this.#find(span);
    for (const range of found) {
      ties.need(range.writer, 'memory', name);
      range.reader ??= ties.order;
    }
    const { start, length } = span;
    if (found.length === 0)
      all.splice(first, 0, { start, end: start + length, writer: undefined, reader: ties.order });
  }

  #writeRange({ order, renamed }: Ties, { span, name, reads }: SpanUse): void {
    const { all, first, found } = this.#find(span);
    const isOther = (call: number | undefined): boolean => call !== undefined && call !== order;
    if (found.some(({ reader, writer }) => isOther(reader) || (!reads && isOther(writer)))) renamed.add(name);
    const { start } = span;
    const end = start + span.length;
    const fresh: WrittenRange[] = [{ start, end, writer: order, reader: undefined }];
    if (found[0]?.start < start) fresh.unshift({ ...found[0], end: start });
    if (found[found.length - 1]?.end > end) fresh.push({ ...found[found.length - 1], start: end });
    all.splice(first, found.length, ...fresh);
  }
}

export class FileFlow {
  readonly #base = process.cwd();
  /** For each path that a call has used, the calls that made what stands there. */
  readonly #writers = new Map<string, number[]>();

  /** Without a record, the tags are taken at their word. */
  follow(ties: Ties, declared: readonly Declared[], record: FileRecord | undefined): void {
    const tagged = (other: Declared['direction']): string[] =>
      declared.filter(({ direction }) => direction !== other).map(({ path }) => resolve(path));
    const observed = (record?.observations ?? []).filter(({ question }) =>
      /^(content|listing|stat:)/.test(question),
    );
    const read = new Set([...tagged('out'), ...observed.map(({ path }) => path)]);
    for (const path of read) {
      for (const writer of this.#writers.get(path) ?? []) ties.need(writer, 'file', this.#nameOf(path));
    }

    const changes = record?.changes ?? tagged('in').map((path) => ({ action: 'write' as const, path }));
    for (const change of changes) {
      const path = change.action === 'rename' ? change.to : change.path;
      const earlier = this.#writers.get(path);
      const replaces = change.action === 'write' || change.action === 'rename';
      if (replaces && earlier && !read.has(path) && earlier.at(-1) !== ties.order)
        ties.renamed.add(this.#nameOf(path));
      if (replaces) this.#writers.set(path, [ties.order]);
      else this.#contribute(path, ties.order);
      this.#contribute(dirname(path), ties.order);
    }
    for (const path of read) if (!this.#writers.has(path)) this.#writers.set(path, []);
  }

  #contribute(path: string, order: number): void {
    const writers = this.#writers.get(path) ?? [];
    this.#writers.set(path, writers);
    if (writers.at(-1) !== order && writers.push(order) > MOST_CONTRIBUTORS) writers.shift();
  }

  #nameOf(path: string): string {
    const name = relative(this.#base, path) || '.';
    return name.startsWith('..') ? path : name;
  }
}
