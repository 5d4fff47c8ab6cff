import { abandon } from '../effects/io/abandon.js';
import type { TaskInfo } from '../manifest.js';
import { because } from '../shared/reasons.js';
import type { Arena } from '../shared/arena.js';
import type { BlockReference } from '../values/blocks/references.js';
import { decodeInput, type Decoded, type Graph, type LaidOutSpan } from '../values/codec/index.js';
import { Kind, NONE } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';
import type { TableQuestion } from '../values/tables/format.js';
import { TableReader } from '../values/tables/reader.js';
import { mayBorrowMethods } from '../values/tables/readers.js';
import { ReadLog } from '../values/tables/reads.js';
import { LOOKUPS, methodsFor, TableView, VIEWS } from '../values/tables/view.js';

/** What an entry or an object costs to read and to log, and an entry that is read again. */
const READ_MS = 0.001;
const REPEAT_MS = 0.0001;
const NEGLIGIBLE_MS = 2;
/** A call that reads more than this share of a table does better with a copy of it all. */
const MOST_READ = 1 / 16;

const VISITS_ALL = new Set<unknown>([
  Symbol.iterator,
  ...'entries filter flatMap forEach join map reduce values'.split(' '),
]);
const METHODS: Map<unknown, unknown> = methodsFor<LoggedView>([Map.prototype, Set.prototype], {
  has: (view, ...given) => view.call('has', given),
  get: (view, ...given) => view.call('get', given),
});

function giveUp(): never {
  return abandon(because('needsWhole'));
}

/** Logs each question once. */
class LoggedView extends TableView {
  protected readonly methods = METHODS;
  readonly #owner: CallTables;
  readonly #answers: Map<unknown, unknown>[] = [];

  constructor(reader: TableReader, number: number, owner: CallTables) {
    super(reader, number);
    this.#owner = owner;
  }

  refuse(): never {
    return giveUp();
  }

  override get(target: object, key: string | symbol, receiver: unknown): unknown {
    const value = super.get(target, key, receiver);
    if (typeof value !== 'function') return value;
    if (this.kind === Kind.array && VISITS_ALL.has(key)) return this.refuse();
    if ((this.kind === Kind.map || this.kind === Kind.set) && key !== 'constructor')
      this.#owner.heldMethods++;
    return value;
  }

  call(method: string, given: readonly unknown[]): unknown {
    // With more, it is the callback of a method such as `filter`, and so the task has held it.
    if (given.length > 1) this.refuse();
    this.#owner.heldMethods--;
    return LOOKUPS[method](this, given[0]);
  }

  override ask(question: TableQuestion, key?: unknown): unknown {
    const answers = (this.#answers[question] ??= new Map());
    let answer = answers.get(key);
    if (answer !== undefined || answers.has(key)) return (this.#owner.noteRepeat(), answer);
    try {
      answers.set(key, (answer = super.ask(question, key)));
      this.#owner.note(this.proxy, question, key, answer);
    } catch {
      // The task must not catch it, even if it has only run out of stack.
      this.refuse();
    }
    return answer;
  }
}

/** The tables of one call. Their entries are made anew for it, so it may change them as it may its other inputs. */
export class CallTables {
  /** Those that the task has taken from a view and not called. It may have compared them with the real ones. */
  heldMethods = 0;
  readonly #arena: Arena;
  readonly #task: TaskInfo;
  readonly #realm: Realm;
  /** For each table its block, and then one with its number and what the scout has changed. */
  readonly #blocks: BlockReference[];
  /** By the number of the block. */
  readonly #opened = new Map<number, (table: number) => LoggedView>();
  #log: ReadLog | undefined;
  #repeats = 0;
  #mostMs = NEGLIGIBLE_MS;

  constructor(arena: Arena, blocks: BlockReference[], task: TaskInfo, realm: Realm) {
    this.#arena = arena;
    this.#blocks = blocks;
    this.#task = task;
    this.#realm = realm;
    realm.tables = VIEWS;
  }

  get spans(): readonly LaidOutSpan[] {
    return this.#log?.spans ?? NONE;
  }

  /** The input, with all that the call has read. */
  get graph(): Graph {
    return this.#log!.graph;
  }

  get #costMs(): number {
    return READ_MS * this.#log!.weight + REPEAT_MS * this.#repeats;
  }

  /** Gives the next table of the input. */
  readonly next = (): object => {
    const [block, { at, length }] = this.#blocks.splice(0, 2);
    const { roots } = decodeInput(this.#arena.view(at, length), this.#realm, {
      memoryFor: () => new Uint8Array(0),
    });
    if (!this.#opened.has(block.number)) this.#open(block, roots.slice(1));
    return this.#opened.get(block.number)!(roots[0] as number).proxy;
  };

  begin(input: Decoded): void {
    this.#log = new ReadLog(
      { ...input, tables: input.objects.filter((object) => VIEWS.has(object)) },
      this.#realm,
    );
  }

  note(table: object, question: TableQuestion, key: unknown, answer: unknown): void {
    this.#log!.note(table, question, key, answer);
    if (this.#costMs > this.#mostMs) giveUp();
  }

  noteRepeat(): void {
    this.#repeats++;
    if (this.#costMs > this.#mostMs) giveUp();
  }

  /** After the call. Gives its reads, and its input with all that they gave. Throws `CannotTravel`. */
  end(input: Decoded, tookMs: number): { reads: Uint8Array; input: Decoded } {
    const log = this.#log!;
    if (this.#costMs > Math.max(NEGLIGIBLE_MS, tookMs / 2) || log.changedSpans.length > 0) giveUp();
    if (this.heldMethods !== 0) giveUp();
    // Nothing has watched the maps and sets in the entries for a key that is deleted and added again.
    const mayDelete = this.#task.names.some((name) => name === 'delete' || name === 'clear');
    if (mayDelete && log.states.some(({ kind }) => kind === Kind.map || kind === Kind.set)) giveUp();
    const states = log.states.map((state) => (state.kind === Kind.table ? undefined : state));
    const reads = log.encode();
    log.close();
    return { reads, input: { ...input, ...log.graph, watched: input.watched.concat(states) } };
  }

  #open(block: BlockReference, changes: readonly unknown[]): void {
    const views = new Map<number, LoggedView>();
    const viewOf = (table: number): LoggedView => {
      if (!views.has(table)) views.set(table, new LoggedView(reader, table, this));
      const view = views.get(table)!;
      const hasSlots = view.kind === Kind.map || view.kind === Kind.set;
      return hasSlots && mayBorrowMethods(this.#task) ? view.refuse() : view;
    };
    const reader = new TableReader(this.#arena, block, this.#realm, (table) => viewOf(table).proxy);
    for (let i = 0; i < changes.length; i += 3)
      viewOf(changes[i] as number).change(changes[i + 1], changes[i + 2]);
    this.#mostMs += MOST_READ * READ_MS * reader.weight;
    this.#opened.set(block.number, viewOf);
  }
}
