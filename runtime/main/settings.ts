import type { SetUp } from '../manifest.js';
import { CannotTravel, encodeInput } from '../values/codec/index.js';
import type { Functions } from '../values/functions.js';
import type { Realm } from '../values/realm.js';

/** A statement that the program keeps running with the same values is hardly a setting. */
const MOST_REPEATS = 16;
const MOST_REPEATS_WITH_VALUES = 64;
/** The values go with every call. */
const MOST_VALUE_BYTES = 128 << 10;
const MOST_VALUE_OBJECTS = 8192;

/** Only plain data and functions are sent. */
const NO_CLASSES: Realm = { classOf: () => undefined, classById: () => undefined, blank: () => undefined };

/** The statements that the program has run and workers repeat, with the variables that each has used. */
export class SettingLog {
  readonly #ids: number[] = [];
  readonly #values: Record<number, string> = {};
  readonly #repeats: number[] = [];
  #bytes = 0;

  get length(): number {
    return this.#ids.length;
  }

  add(id: number, read: (() => unknown[]) | undefined, functions: Functions): void {
    const repeats = (this.#repeats[id] = (this.#repeats[id] ?? 0) + 1);
    if (repeats > (read ? MOST_REPEATS_WITH_VALUES : MOST_REPEATS)) return;
    const text = read && this.#encode(read, { ...NO_CLASSES, functions });
    if (text !== undefined) this.#values[this.#ids.length] = text;
    if (text !== undefined || !read) this.#ids.push(id);
    else this.#repeats[id] = Infinity;
  }

  describe(): Pick<SetUp, 'settings' | 'values'> {
    return { settings: [...this.#ids], values: this.#bytes > 0 ? { ...this.#values } : undefined };
  }

  #encode(read: () => unknown[], realm: Realm): string | undefined {
    let left = MOST_VALUE_OBJECTS;
    const substitute = (object: object): object => {
      if (--left < 0) throw new CannotTravel('a large value');
      return object;
    };
    try {
      const { bytes, spans, tables } = encodeInput(read(), realm, { substitute });
      if (spans.length > 0 || tables || this.#bytes + bytes.length > MOST_VALUE_BYTES) return undefined;
      this.#bytes += bytes.length;
      return Buffer.from(bytes).toString('base64');
    } catch (error) {
      // A function in the statement may use a variable that is not initialised yet.
      if (error instanceof CannotTravel || error instanceof ReferenceError) return undefined;
      throw error;
    }
  }
}
