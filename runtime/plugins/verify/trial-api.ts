import { WorkerApi } from '../../worker/api.js';

/** A worker's `$ss`, with a choice for each run of what its `@local` variables hold. */
export class TrialApi extends WorkerApi {
  /** Values as earlier calls have left them. */
  readonly kept = new Map<number, unknown>();
  protected override readonly awaitsSettings = false;
  readonly #fresh = new Map<number, unknown>();
  readonly #inUse = new Map<number, () => unknown>();
  /** The top-level calls that the program has made on each variable. */
  readonly #setUps = new Map<number, (() => void)[]>();
  #renewed: readonly number[] = [];
  #setting: (() => void) | undefined;
  #settingsWatched = 0;

  override enter(contextText: string): string {
    // A setting is known to belong to a variable only when it asks for it.
    for (; this.#settingsWatched < this.settings.length; this.#settingsWatched++) {
      const make = this.settings[this.#settingsWatched];
      this.settings[this.#settingsWatched] = (...values) => {
        const setting = (): unknown => make(...values);
        this.#setting = setting;
        try {
          return setting();
        } finally {
          this.#setting = undefined;
        }
      };
    }
    return super.enter(contextText);
  }

  /** Until the next choice, these variables are as a new worker would have them. */
  renew(variables: readonly number[]): void {
    this.#renewed = variables;
    this.#fresh.clear();
    for (const setUp of variables.flatMap((id) => this.#setUps.get(id) ?? [])) {
      setUp();
      this.keepLocals();
    }
  }

  override local(id: number, initialise: () => unknown, current: () => unknown): unknown {
    if (this.#setting) this.#setUps.set(id, [...(this.#setUps.get(id) ?? []), this.#setting]);
    const values = this.#valuesFor(id);
    if (!values.has(id)) values.set(id, initialise());
    this.#inUse.set(id, current);
    return values.get(id);
  }

  override keepLocals(): void {
    for (const [id, current] of this.#inUse) this.#valuesFor(id).set(id, current());
    this.#inUse.clear();
  }

  #valuesFor(id: number): Map<number, unknown> {
    return this.#renewed.includes(id) ? this.#fresh : this.kept;
  }
}
