import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';
import { abandon } from '../../../effects/io/abandon.js';
import { learnVariables } from '../../../effects/io/context.js';
import type { Line } from './line.js';

/** Makes `process.env` the master's. Each variable comes when it is first read, and all of them when they are listed. */
export class RemoteEnvironment {
  readonly #line: Line;
  /** The digest of the present call's variables, or nothing for those that the master started with. */
  #digest = '';
  #known = new Set<string>();
  #knowsAll = false;
  readonly #withheld = new Set<string>();

  constructor(line: Line, basics: Record<string, string>) {
    this.#line = line;
    learnVariables(basics, true);
    const knowing =
      <Rest extends unknown[], Result>(act: (env: object, name: string | symbol, ...rest: Rest) => Result) =>
      (env: object, name: string | symbol, ...rest: Rest): Result => {
        if (typeof name === 'string') this.#learn(name);
        return act(env, name, ...rest);
      };
    const lazy = new Proxy<NodeJS.ProcessEnv>(process.env, {
      get: knowing((env, name) => Reflect.get(env, name) as unknown),
      set: knowing((env, name, value: unknown) => Reflect.set(env, name, value)),
      has: knowing(Reflect.has),
      deleteProperty: knowing(Reflect.deleteProperty),
      getOwnPropertyDescriptor: knowing(Reflect.getOwnPropertyDescriptor),
      ownKeys: (env) => (this.#learn(undefined), Reflect.ownKeys(env)),
    });
    // `inspect` looks past the traps of the outermost proxy.
    process.env = new Proxy(lazy, {});
    syncBuiltinESMExports();
  }

  /** The thread enters a context that has only the basic variables. */
  reset(digest: string): void {
    this.#digest = digest;
    this.#known = new Set();
    this.#knowsAll = false;
  }

  #learn(name: string | undefined): void {
    if (!this.#knowsAll && (name === undefined || !this.#known.has(name))) {
      const { variables = {}, withheld = [] } = this.#line.ask({
        about: 'variable',
        environment: this.#digest,
        name,
      });
      learnVariables(variables, name === undefined);
      for (const other of withheld) this.#withheld.add(other);
      if (name === undefined) this.#knowsAll = true;
      else this.#known.add(name);
    }
    if (name !== undefined && this.#withheld.has(name))
      abandon(`reads the variable ${name}, which is withheld from the cluster`);
  }
}
