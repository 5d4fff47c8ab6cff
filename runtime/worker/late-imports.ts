// No variable need hold a module that a package has loaded with `import()`, so its state cannot be compared.
import { callersOf } from '../effects/files/calls/call-site.js';

/** The frames of the hook, and of Node's code that calls it, come first. */
const DEPTH = 8;

let isWatching = false;

/** Comes before each async call. Only one whose packages have an `import()` pays for the look at each promise. */
export function watchForImports(mayImport: boolean): void {
  isWatching = mayImport;
}

/** Whether Node's loader is making the promise that `hook` is hearing of. */
export function isImporting(hook: (...args: never[]) => unknown): boolean {
  return (
    isWatching &&
    callersOf(hook, DEPTH).some((site) => site.getFileName()?.startsWith('node:internal/modules/esm/'))
  );
}
