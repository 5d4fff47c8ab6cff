// The stores of an `AsyncLocalStorage` stay on the main thread. A task can do without them only if there are none.
import type asyncHooks from 'node:async_hooks';
import { nodeSettings } from '../context.js';
import { abandonInTask } from '../leftovers.js';
import { hasAsyncContext } from '../node-settings.js';

type ContextMethod = (this: object, ...values: unknown[]) => unknown;

export function guardAsyncContext({ AsyncLocalStorage }: typeof asyncHooks): void {
  const prototype = AsyncLocalStorage.prototype as unknown as Record<string, ContextMethod>;
  // Node's `run` and `exit` are made of its other methods.
  let isInNode = false;
  const runAs = <Result>(isNodes: boolean, action: () => Result): Result => {
    const before = isInNode;
    isInNode = isNodes;
    try {
      return action();
    } finally {
      isInNode = before;
    }
  };
  for (const [name, at] of Object.entries({ run: 1, exit: 0 })) {
    const original = prototype[name];
    prototype[name] = function (...values) {
      const callback = values[at];
      if (typeof callback === 'function' && !isInNode)
        values[at] = (...given: unknown[]) =>
          runAs(false, () => Reflect.apply(callback, null, given) as unknown);
      return runAs(true, () => original.apply(this, values));
    };
  }

  let canTell: boolean | undefined;
  const probe = (): boolean => {
    const storage = new AsyncLocalStorage();
    const isSeen = storage.run(true, hasAsyncContext);
    runAs(true, () => storage.disable());
    return isSeen;
  };
  const checks = {
    getStore(): void {
      if (nodeSettings()?.hasAsyncContext || !(canTell ??= probe()))
        abandonInTask("reads its caller's async context");
    },
    enterWith: () => abandonInTask("changes its caller's async context"),
    disable: () => abandonInTask("changes its caller's async context"),
  };
  for (const [name, check] of Object.entries(checks)) {
    const original = prototype[name];
    prototype[name] = function (...values) {
      if (!isInNode) check();
      return original.apply(this, values);
    };
  }
}
