// A worker has its own copy of the program's code. These are the two ways in which a task could tell.
import { fileURLToPath } from 'node:url';
import { disk } from '../effects/files/store/disk.js';
import { abandon } from '../effects/io/abandon.js';
import { isInTask } from '../effects/io/leftovers.js';
import type { Manifest } from '../manifest.js';
import { CannotTravel } from '../values/codec/index.js';
import type { Realm } from '../values/realm.js';

/** Nothing tells the `raw` strings of a template from another frozen list of strings. */
function refuseRawStrings(objects: readonly object[]): void {
  for (const object of objects) {
    const isFrozenList = Array.isArray(object) && object.length > 0 && Object.isFrozen(object);
    if (isFrozenList && object.every((item) => typeof item === 'string'))
      throw new CannotTravel('what may be the raw strings of a tagged template');
  }
}

/** The texts of the task modules that this thread has loaded. */
const sources: string[] = [];

/** The text of a function here is the compiler's, with other names and without the members that no task uses. */
function guardFunctionText(taskModule: string): void {
  if (sources.push(disk.readFileSync(fileURLToPath(taskModule), 'utf8')) > 1) return;
  const isOwn = new WeakMap<Function, boolean>();
  const original = Reflect.get(Function.prototype, 'toString');
  const guarded = new Proxy(original, {
    apply(_, fn: Function): string {
      const text = Reflect.apply(original, fn, []);
      if (!isInTask() || text.endsWith('[native code] }')) return text;
      if (!isOwn.has(fn))
        isOwn.set(
          fn,
          sources.some((source) => source.includes(text)),
        );
      return isOwn.get(fn) ? abandon("reads the text of one of the program's functions") : text;
    },
  });
  Reflect.set(Function.prototype, 'toString', guarded);
}

/** It must come before the built-ins are first described. */
export function hideOwnCode({ taskModule, tasks }: Manifest, realm: Realm): void {
  guardFunctionText(taskModule);
  if (tasks.some(({ names }) => names.includes('raw'))) realm.checkNew = refuseRawStrings;
}
