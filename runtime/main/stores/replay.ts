// A call's logs count only if its stores are apart from each other and from all that it has read, and if the elements
// that it has read in them are the real ones.
import { types } from 'node:util';
import { bytesOf, copyBytes, type Span } from '../../shared/span-plan.js';
import { CannotTravel, type Graph } from '../../values/codec/index.js';
import { readOutcome } from '../../values/codec/outcome.js';
import { typedArrayTag } from '../../values/codec/intrinsics.js';
import { isPlainBuffer } from '../../values/codec/spans.js';
import { NONE } from '../../values/codec/state.js';
import { spanOfView } from '../../values/codec/tree.js';
import type { Realm } from '../../values/realm.js';
import { Form, swapPart, type Cut, type Target } from '../../values/stores/cut.js';
import type { ElementsLog, EntriesLog, Excerpt, JournalLog } from '../../values/stores/steps.js';
import { askContainer, repeatReads } from '../../values/tables/reads.js';
import { checkJournal, Refusal, type Replay } from './journal.js';

const SHORT_RUN = 64;

function bytesIn([, bytes]: Excerpt): Uint8Array {
  return typeof bytes === 'string' ? Buffer.from(bytes, 'latin1') : bytes;
}

function holds(memory: Uint8Array, excerpt: Excerpt): boolean {
  const [runs] = excerpt;
  const bytes = bytesIn(excerpt);
  for (let i = 0, from = 0; i < runs.length; from += runs[i + 1], i += 2) {
    const start = runs[i];
    const length = runs[i + 1];
    if (length <= SHORT_RUN) {
      for (let at = 0; at < length; at++) if (memory[start + at] !== bytes[from + at]) return false;
    } else if (Buffer.compare(memory.subarray(start, start + length), bytes.subarray(from, from + length)))
      return false;
  }
  return true;
}

function scatter(excerpt: Excerpt, memory: Uint8Array): void {
  const [runs] = excerpt;
  const bytes = bytesIn(excerpt);
  for (let i = 0, from = 0; i < runs.length; from += runs[i + 1], i += 2) {
    const start = runs[i];
    const length = runs[i + 1];
    if (length > SHORT_RUN) memory.set(bytes.subarray(from, from + length), start);
    else for (let at = 0; at < length; at++) memory[start + at] = bytes[from + at];
  }
}

function overlap(a: Span, b: Span): boolean {
  return a.buffer === b.buffer && a.start < b.start + b.length && b.start < a.start + a.length;
}

/** The checked logs of one call. Making it throws a `Refusal`, and changes nothing. */
export class StoreReplay implements Replay {
  readonly changes: (() => void)[] = [];
  /** The real objects that the logs concern. */
  readonly objects = new Set<object>();
  /** The new values of the variables, by their places among those that the task assigns. */
  readonly variables: [place: number, value: unknown][] = [];
  readonly result: unknown;
  steps = 0;
  readonly #realm: Realm;
  readonly #spans = new Map<ArrayBufferLike, Span[]>();

  constructor({ targets, holders }: Cut, ending: readonly unknown[], input: Graph, realm: Realm) {
    this.#realm = realm;
    [this.result] = ending;
    for (const holder of holders) this.claim(holder);
    for (let i = 0; i < targets.length; i++) this.#check(targets[i], ending[1 + i]);
    this.#checkApart(input);
  }

  claim(object: object): void {
    if (this.objects.has(object)) throw new Refusal();
    this.objects.add(object);
    if (typedArrayTag(object) === undefined) return;
    const span = spanOfView(object);
    if (!isPlainBuffer(span.buffer)) throw new Refusal();
    if (this.#spans.has(span.buffer)) this.#spans.get(span.buffer)!.push(span);
    else this.#spans.set(span.buffer, [span]);
  }

  get buffers(): Iterable<object> {
    return this.#spans.keys();
  }

  apply(): void {
    for (const change of this.changes) change();
  }

  #checkApart({ objects, spans, block }: Graph): void {
    if (this.objects.size === 0) return;
    let isShared = objects.some((object) => this.objects.has(object));
    if (block) for (const object of this.objects) isShared ||= block.holds(object);
    for (const [buffer, own] of this.#spans) {
      const read = block?.holds(buffer) ? [...spans, ...block.spans] : spans;
      own.sort((a, b) => a.start - b.start);
      isShared ||= own.some(
        (span, i) =>
          (i > 0 && overlap(own[i - 1], span)) ||
          (span.length === 0 && own.length > 1) ||
          read.some((other) => overlap(span, other)),
      );
    }
    if (isShared) throw new Refusal();
  }

  #check(target: Target, log: unknown): void {
    const { plan, form, value } = target;
    if (plan.kind === 'cell') return this.#checkCell(target, plan.assigned, log as JournalLog);
    this.claim(value as object);
    if (form === (Form.Journal as string)) checkJournal(value, log as JournalLog, this);
    else if (form === (Form.Entries as string)) this.#checkEntries(value as object, log as EntriesLog);
    else this.#checkElements(value as object, log as ElementsLog);
  }

  #checkCell({ value, holder, key }: Target, place: number | undefined, log: JournalLog): void {
    if (log[0].length === 0 && log[1] === undefined) return;
    if (holder && Reflect.getOwnPropertyDescriptor(holder, key)?.writable === false) throw new Refusal();
    if (holder === process.env) throw new Refusal();
    const cell = [value];
    checkJournal(cell, log, this);
    this.changes.push(() => {
      if (holder) swapPart(holder, key, cell[0], this.#realm);
      else this.variables.push([place!, cell[0]]);
    });
  }

  #checkElements(view: object, [written, read, updates]: ElementsLog): void {
    const memory = bytesOf(spanOfView(view));
    if (read && !holds(memory, read)) throw new Refusal('staleElements');
    if (updates) checkJournal(view, updates, this);
    if (written) this.changes.push(() => scatter(written, memory));
  }

  #checkEntries(array: object, [reads, changes, contents, updates]: EntriesLog): void {
    if (types.isProxy(array)) throw new Refusal();
    const realm = this.#realm;
    const graph = repeatReads(reads, { objects: NONE, spans: NONE, tables: [array] }, realm, askContainer);
    if (graph === undefined) throw new Refusal('staleElements');
    for (const object of graph.objects) this.claim(object);
    checkJournal(array, updates, this);
    const input = { objects: graph.objects, spans: NONE };
    let change: () => void;
    try {
      ({ change } = readOutcome(changes, input, realm));
    } catch (error) {
      throw error instanceof CannotTravel ? new Refusal() : error;
    }
    this.changes.push(change, () =>
      graph.spans.forEach(({ buffer, start }, i) => contents[i] && copyBytes(contents[i], buffer, start)),
    );
  }
}
