import { memoised } from '../collections.js';
import type { NameBindings } from '../plan/bindings.js';
import { isReservedWhenStrict } from '../syntax.js';
import type { ts } from '../typescript.js';

export function strictName(name: string): string {
  return isReservedWhenStrict(name) ? `${name}$` : name;
}

/** How variables, functions and classes are spelled. */
export class Names {
  readonly #bindings: NameBindings;
  readonly #taken = new Set<string>();

  constructor(bindings: NameBindings) {
    this.#bindings = bindings;
  }

  /** In the user's source, if it has a name there. */
  readonly declared = (symbol: ts.Symbol): string | undefined => this.#bindings(symbol).declared;

  /** What another thread is sent for the variable that is spelled `name` here. */
  readonly sent = (symbol: ts.Symbol, name: string | undefined): string | undefined =>
    this.#bindings(symbol).isMemo ? `$ss.functions.memos.handleOf(${name})` : name;

  readonly isShared = (symbol: ts.Symbol): boolean => this.#bindings(symbol).scope !== 'local';

  /**
   * In the task module, where all modules share one scope. A name is kept where it safely can be,
   * because the engine's error messages quote it.
   */
  readonly of = memoised((symbol: ts.Symbol): string => {
    const binding = this.#bindings(symbol);
    if (binding.scope === 'static') return `$ss_static${binding.id}.value`;
    const name = binding.declared && strictName(binding.declared);
    if (binding.scope === 'local') return name!;
    const isFree =
      name !== undefined &&
      name === binding.declared &&
      binding.isAlwaysSoCalled &&
      !this.#taken.has(name) &&
      !(name in globalThis);
    const chosen = isFree ? name : `${name ?? 'default'}$${this.#taken.size}`;
    this.#taken.add(chosen);
    return chosen;
  });
}
