import { childrenOf } from '../values/children.js';
import type { Decoded } from '../values/codec/index.js';
import { isObject } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';

function reachOf(values: readonly unknown[], realm: Realm): Set<object> {
  const reached = new Set(values.filter(isObject));
  for (const object of reached) for (const child of childrenOf(object, realm)) reached.add(child);
  return reached;
}

/** A call's copies of `@local` variables. What it does to them stays here, unless another way leads to the same objects. */
export class ScratchInputs {
  readonly #realm: Realm;
  /** What the call's other inputs led to at its start. */
  readonly #others: readonly object[];

  constructor(scratch: readonly number[], { roots }: Decoded, realm: Realm) {
    const others = roots.filter((_, index) => !scratch.includes(index));
    this.#realm = realm;
    this.#others = [...reachOf(others, realm)];
  }

  /** `input`, watching only the objects that the program can get at through the other inputs or the call's `results`. */
  without(input: Decoded, results: readonly unknown[]): Decoded {
    const seen = reachOf([...this.#others, ...results], this.#realm);
    const watched = input.watched.map((state, i) => (seen.has(input.objects[i]) ? state : undefined));
    return { ...input, watched };
  }
}
