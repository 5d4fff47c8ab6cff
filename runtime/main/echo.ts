type Write = typeof process.stdout.write;

/** Sends writes to stdout and stderr past `keep`, until the returned function is called. */
function intercept(keep: () => boolean): () => void {
  const undo = [process.stdout, process.stderr].map((stream) => {
    const own = Object.getOwnPropertyDescriptor(stream, 'write');
    const write = stream.write.bind(stream) as (...parameters: unknown[]) => boolean;
    stream.write = ((...parameters: unknown[]) => !keep() || write(...parameters)) as Write;
    return () =>
      own ? Object.defineProperty(stream, 'write', own) : Reflect.deleteProperty(stream, 'write');
  });
  return () => {
    for (const restore of undo.splice(0)) restore();
  };
}

/** The number of writes that `print` makes. */
export function countWrites(print: () => void): number {
  let count = 0;
  const stop = intercept(() => ++count > 0);
  try {
    print();
  } finally {
    stop();
  }
  return count;
}

/** An async task that must run again in place has already printed what comes before its first `await`. */
export function swallowWrites(count: number): void {
  if (count === 0) return;
  const stop = intercept(() => {
    if (--count === 0) stop();
    return false;
  });
  queueMicrotask(stop);
}
