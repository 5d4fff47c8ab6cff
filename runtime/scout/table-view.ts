import { isIndex, isObject, Kind } from '../values/codec/state.js';
import { ABSENT, TableQuestion, SIZE } from '../values/tables/format.js';
import type { TableReader } from '../values/tables/reader.js';
import { LOOKUPS, methodsFor, TableView } from '../values/tables/view.js';

export interface ViewListener {
  looked(view: ChangeableView, key: unknown, value: unknown): void;
  changed(view: ChangeableView, key: unknown): void;
  refuse(): never;
}

function* pairsOf(view: ChangeableView): Generator<[unknown, unknown]> {
  for (const key of view.keys())
    yield [key, view.kind === Kind.set ? key : view.ask(TableQuestion.Entry, key)];
}

const METHODS: Map<unknown, unknown> = methodsFor<ChangeableView>([Map.prototype, Set.prototype], {
  ...LOOKUPS,
  set: (view, key, value) => (view.put(key, value), view.proxy),
  add: (view, key) => (view.put(key, true), view.proxy),
  delete: (view, key) => view.put(key, ABSENT),
  entries: pairsOf,
  keys: (view) => view.keys(),
  *values(view) {
    for (const [, value] of pairsOf(view)) yield value;
  },
  forEach(view, visit, self) {
    for (const [key, value] of pairsOf(view))
      Reflect.apply(visit as () => void, self, [value, key, view.proxy]);
  },
});

/** A table as the slice has it, which can also be listed and changed. It need only be nearly right. */
export class ChangeableView extends TableView {
  protected readonly methods = METHODS;
  readonly #listener: ViewListener;
  readonly #added = new Set<unknown>();

  constructor(reader: TableReader, number: number, listener: ViewListener) {
    super(reader, number);
    this.#listener = listener;
  }

  refuse(): never {
    return this.#listener.refuse();
  }

  /** As it stands, without counting as a look. */
  peek(key: unknown): unknown {
    return key === SIZE ? this.size : super.entry(key);
  }

  protected override entry(key: unknown): unknown {
    const value = super.entry(key);
    this.#listener.looked(this, key, value);
    return value;
  }

  /** Gives whether the entry was there. */
  put(key: unknown, value: unknown): boolean {
    if (isObject(key)) this.refuse();
    const wasThere = this.peek(key) !== ABSENT;
    if (this.kind === Kind.array) {
      if (value !== ABSENT && (key as number) >= this.size) this.#resize((key as number) + 1);
    } else if (wasThere === (value === ABSENT)) {
      this.#resize(this.size + (wasThere ? -1 : 1));
      if (this.reader.find(this.number, this.kind, key) === ABSENT) this.#added.add(key);
    }
    this.change(key, value);
    this.#listener.changed(this, key);
    return wasThere;
  }

  *keys(): Generator<unknown> {
    const isThere = (key: unknown): boolean => this.entries.get(key) !== ABSENT;
    for (let position = 0; position < this.reader.sizeOf(this.number); position++) {
      const key = this.reader.keyAt(this.number, position);
      if (isThere(key)) yield key;
    }
    for (const key of this.#added) if (isThere(key)) yield key;
  }

  override ownKeys(): string[] {
    if (this.kind !== Kind.array) return this.kind === Kind.object ? ([...this.keys()] as string[]) : [];
    return [...Array.from({ length: this.size }, (_, index) => String(index)), 'length'];
  }

  protected override describeLength(): PropertyDescriptor {
    return { value: this.size, writable: true };
  }

  override set(_: object, key: string | symbol, value: unknown): boolean {
    if (this.kind === Kind.object && typeof key === 'string') this.put(key, value);
    else if (this.kind === Kind.array && isIndex(key)) this.put(Number(key), value);
    else if (this.kind === Kind.array && key === 'length' && Number(value) <= this.size)
      this.#resize(Number(value));
    else this.refuse();
    return true;
  }

  override deleteProperty(target: object, key: string | symbol): boolean {
    return this.set(target, key, ABSENT);
  }

  #resize(size: number): void {
    this.size = size;
    this.#listener.changed(this, SIZE);
  }
}
