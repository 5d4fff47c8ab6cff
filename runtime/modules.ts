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
}
