/** The values through which tasks reach packages, and their `@local` variables. The numbers agree between threads. */
export class Roots {
  readonly #getters: ((() => unknown) | undefined)[] = [];

  define(id: number, get: () => unknown): void {
    this.#getters[id] = get;
  }

  /** Goes round an `import()`. */
  imported<Module>(id: number, loading: Promise<Module>): Promise<Module> {
    loading.then(
      (module) => this.define(id, () => module),
      () => {},
    );
    return loading;
  }

  /** One that is not initialised yet is undefined. */
  read(ids: readonly number[] = []): unknown[] {
    return ids.map((id) => {
      try {
        return this.#getters[id]?.();
      } catch {
        return undefined;
      }
    });
  }
}
