type OutsideView = <Result>(action: (marker?: string) => Result) => Result;

/**
 * Runs `action` on the real disk, even ahead of its turn. It must change only files that nobody knows of before
 * the call retires. A program whose environment has the marker is stopped if the call is cancelled.
 */
export const outsideView: OutsideView = (action) => {
  const viaRuntime = Reflect.get(globalThis, Symbol.for('superscalar.outsideView')) as
    OutsideView | undefined;
  return viaRuntime ? viaRuntime(action) : action();
};
