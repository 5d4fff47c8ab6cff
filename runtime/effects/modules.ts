import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { abandon, isAbandoned, takeAbandonment } from './io/abandon.js';
import { Classes } from '../values/classes.js';
import { Roots } from './packages/roots.js';
import { readOnce } from '../values/read-once.js';

/** What the task module needs on both kinds of pool thread. */
export class ModuleApi extends Classes {
  readonly readOnce = readOnce;
  readonly roots = new Roots();
  /** Why some roots could not be loaded. */
  readonly failures = new Map<number, string>();

  /** Loads a root, and gives it in a list. One that fails keeps only its own tasks in place. */
  async load(id: number, load: () => Promise<unknown[]>): Promise<unknown[]> {
    try {
      const loaded = await load();
      // A package that has caught a refusal is not as it is on the main thread.
      if (!isAbandoned()) return loaded;
    } catch (error) {
      this.failures.set(id, String(error));
    }
    this.failures.set(id, takeAbandonment() ?? this.failures.get(id)!);
    return [];
  }

  /** The `import.meta` and the `require` that one of the program's modules has on the main thread. */
  module(url: URL): object {
    const filename = fileURLToPath(url);
    return {
      url: url.href,
      filename,
      dirname: dirname(filename),
      require: createRequire(url),
      resolve: () => abandon('uses import.meta.resolve'),
      get main(): never {
        return abandon('uses import.meta.main');
      },
    };
  }

  /** What TypeScript makes of `import * as` in a CommonJS file. */
  namespaceOf(loaded: Record<string, unknown> | null | undefined): unknown {
    if (loaded?.__esModule) return loaded;
    const namespace = {};
    for (const key of Object.getOwnPropertyNames(loaded ?? {})) {
      if (key !== 'default')
        Object.defineProperty(namespace, key, { enumerable: true, get: () => loaded![key] });
    }
    return Object.defineProperty(namespace, 'default', { enumerable: true, value: loaded });
  }
}
