import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { abandon } from './io/abandon.js';
import { Classes } from './memory/classes.js';

/** What the task module needs on both kinds of pool thread. */
export class ModuleApi extends Classes {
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
