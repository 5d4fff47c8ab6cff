// Node shows neither its queue of ticks nor that of microtasks, so the two functions that add to them are followed.
import { syncBuiltinESMExports } from 'node:module';
import { ORIGINAL } from '../effects/files/hook.js';
import { scriptIdOf, scriptTextOf } from '../values/codec/layout.js';

type Enqueue = (callback: () => void, ...given: unknown[]) => void;

const scriptsOfNode = new Map<number, boolean>();

/** Node's streams always have a tick of their own waiting, which cannot see what a task does. */
function isNodes(callback: Function): boolean {
  const id = scriptIdOf(callback);
  if (!scriptsOfNode.has(id))
    scriptsOfNode.set(id, scriptTextOf(callback)?.includes("require('internal/") === true);
  return scriptsOfNode.get(id)!;
}

/** Counts the callbacks that the program and its packages have queued. It must be made before any of their code runs. */
export class QueuedCallbacks {
  count = 0;

  constructor() {
    this.#follow(globalThis, 'queueMicrotask');
    this.#follow(process, 'nextTick');
    syncBuiltinESMExports();
  }

  #follow(owner: object, name: string): void {
    const original = Reflect.get(owner, name) as Enqueue;
    const add = (): number => this.count++;
    const begin = (): number => this.count--;
    function queue(callback: () => void, ...given: unknown[]): void {
      if (typeof callback === 'function' && !isNodes(callback)) {
        add();
        original(begin);
      }
      original(callback, ...given);
    }
    // Workers have Node's own, and any difference from that would count as a patch.
    queue.prototype = original.prototype as unknown;
    Reflect.set(
      owner,
      name,
      Object.defineProperties(queue, { name: { value: name }, [ORIGINAL]: { value: original } }),
    );
  }
}
