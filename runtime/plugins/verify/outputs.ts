// A task that writes all of an `@out`, and reads none of it, ends alike whatever was there before.
import { types } from 'node:util';
import type { Decoded } from '../../values/codec/index.js';
import type { Realm } from '../../values/realm.js';
import { bytesIn, reachedFrom, reachedOnlyFrom, regionOf } from './graphs.js';
import type { Breach } from './protocol.js';
import type { Trial } from './trial.js';

type CellKey = string | number;
type Cells = Record<CellKey, unknown>;

/** Stands for the list of inputs among the numbers of objects. */
const VARIABLES = -1;
/** They fit every kind of typed array. */
const SPOILT = 113;
const ALSO_SPOILT = 87;

/** Some cells of one object: those listed, or all the elements of an array. */
interface Target {
  readonly number: number;
  readonly keys: readonly CellKey[] | undefined;
}

/** Another value of the same type. An object is its own. */
function spoil(value: unknown): unknown {
  if (typeof value === 'bigint') return BigInt(spoil(Number(value)) as number);
  if (typeof value === 'string') return `${value}?`;
  if (typeof value === 'boolean') return !value;
  if (typeof value !== 'number' && value != null) return value;
  return value === SPOILT ? ALSO_SPOILT : SPOILT;
}

function cellsOf(object: object): Cells {
  const region = types.isTypedArray(object) ? undefined : regionOf(object);
  return (region ? bytesIn(region) : object) as Cells;
}

function isList(cells: object): cells is unknown[] {
  return Array.isArray(cells) || types.isTypedArray(cells);
}

/** The old contents of one `@out` input of one call. */
export class OldContents {
  readonly input: number;
  readonly #original: Decoded;
  readonly #expected: Trial;
  readonly #targets: Target[] = [];

  /** `original` is a copy of the inputs on which nothing has run, and `expected` is a run on another. */
  constructor(input: number, original: Decoded, expected: Trial, realm: Realm) {
    this.input = input;
    this.#original = original;
    this.#expected = expected;
    const root = original.roots[input];
    const others = original.roots.filter((_, index) => index !== input);
    const own = new Set(reachedOnlyFrom(root, others, realm));
    const staying = new Set(reachedFrom([expected.values[input]], realm));
    const rows = new Set<unknown>(Array.isArray(root) ? root : []);
    if (this.#wasWritten(VARIABLES)(input)) this.#targets.push({ number: VARIABLES, keys: [input] });
    original.objects.forEach((object, number) => {
      if (!own.has(object) || !staying.has(expected.input.objects[number])) return;
      const cells = cellsOf(object);
      const wasWritten = this.#wasWritten(number);
      // What the task leaves alone in a record, such as a matrix's size, may describe the rest.
      if (!isList(cells)) this.#targets.push({ number, keys: Object.keys(cells).filter(wasWritten) });
      else if (object === root || rows.has(object) || cells.some((_, index) => wasWritten(index)))
        this.#targets.push({ number, keys: undefined });
    });
  }

  spoilIn(copy: Decoded): void {
    for (const target of this.#targets) {
      const before = cellsAt(this.#original, target.number);
      const cells = cellsAt(copy, target.number);
      for (const key of this.#keysOf(target)) {
        const spoilt = spoil(before[key]);
        if (spoilt !== before[key]) Reflect.set(cells, key, spoilt);
      }
    }
  }

  /** Explains why a run on spoilt contents has ended otherwise. */
  explain(trial: Trial): Breach {
    const { input } = this;
    let [missed, of] = [0, 0];
    for (const target of trial.threw ? [] : this.#targets) {
      const before = cellsAt(this.#original, target.number);
      const [expected, found] = [this.#expected, trial].map((run) => cellsAfter(run, target.number));
      for (const key of this.#keysOf(target)) {
        of++;
        if (Object.is(found[key], expected[key]) || (typeof found[key] === 'object' && found[key])) continue;
        const wasLeft = Object.is(expected[key], before[key]) && found[key] === spoil(before[key]);
        if (!wasLeft) return { kind: 'read-output', input };
        missed++;
      }
    }
    return missed > 0 ? { kind: 'partial-output', input, missed, of } : { kind: 'read-output', input };
  }

  #keysOf({ number, keys }: Target): Iterable<CellKey> {
    return keys ?? (cellsAt(this.#original, number) as unknown as unknown[]).keys();
  }

  #wasWritten(number: number): (key: CellKey) => boolean {
    const [before, after] = [cellsAt(this.#original, number), cellsAfter(this.#expected, number)];
    return (key) => spoil(before[key]) !== before[key] && !Object.is(before[key], after[key]);
  }
}

function cellsAt({ roots, objects }: Decoded, number: number): Cells {
  return cellsOf(number === VARIABLES ? roots : objects[number]);
}

function cellsAfter({ values, input }: Trial, number: number): Cells {
  return cellsOf(number === VARIABLES ? values : input.objects[number]);
}
