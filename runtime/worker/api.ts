import type { GroundMaker } from '../files/store/ground.js';
import { abandon } from '../io/abandon.js';
import { enterContext } from '../io/guards.js';
import type { Context } from '../manifest.js';
import { ModuleApi } from '../modules.js';
import { fills } from './fills.js';
import { lookBehind } from './memory.js';

/** A task, with its outer variables in place. */
export interface Prepared {
  run(): unknown;
  /** The present values of the variables that it may assign. */
  assigned?(): unknown[];
}

/** What the task module calls `$` on a worker. */
export class WorkerApi extends ModuleApi {
  readonly tasks: ((inputs: unknown[]) => Prepared)[] = [];
  /** Repeats a setting that the program makes in a package or a global. */
  readonly settings: (() => void)[] = [];
  readonly fills = fills;
  readonly lookBehind = lookBehind;
  readonly #locals = new Map<number, unknown>();
  readonly #localsInUse = new Map<number, () => unknown>();
  readonly #settingsMade: number[] = [];
  readonly #timeZone = process.env.TZ;
  #contextText = '';
  #cwd = '';

  /** The worker's own value of a `@local` variable. `current` reads the variable, which a task may assign. */
  local(id: number, initialise: () => unknown, current: () => unknown): unknown {
    if (!this.#locals.has(id)) this.#locals.set(id, initialise());
    this.#localsInUse.set(id, current);
    return this.#locals.get(id);
  }

  keepLocals(): void {
    if (this.#localsInUse.size === 0) return;
    for (const [id, current] of this.#localsInUse) this.#locals.set(id, current());
    this.#localsInUse.clear();
  }

  /** Stands for code that cannot run here. */
  refuse(reason = 'calls a method that the compiler did not see it reach'): never {
    return abandon(reason);
  }

  /** What stands behind the files that `call` sees, where that is not this machine's disk. */
  groundFor?(call: number): GroundMaker;

  /** Whether the bytes show that the code is not where the main program has it. */
  betrays?(bytes: Uint8Array): boolean;

  /** Gives the working directory. */
  enter(contextText: string): string {
    if (contextText === this.#contextText) return this.#cwd;
    const context = JSON.parse(contextText) as Context;
    if (context.env.TZ !== this.#timeZone) abandon('runs in a time zone that the program has changed');
    if (this.#settingsMade.some((id, index) => context.settings[index] !== id)) {
      abandon('needs a package as it was before a later setting');
    }
    enterContext(context);
    for (const id of context.settings.slice(this.#settingsMade.length)) {
      this.settings[id]();
      this.keepLocals();
      this.#settingsMade.push(id);
    }
    this.#contextText = contextText;
    return (this.#cwd = context.cwd);
  }
}
