type Write = typeof process.stdout.write;

/** Sends each write to stdout and stderr past `keep`, with its size, until the returned function is called. */
function intercept(keep: (bytes: number) => boolean): () => void {
  const undo = [process.stdout, process.stderr].map((stream) => {
    const own = Object.getOwnPropertyDescriptor(stream, 'write');
    const write = stream.write.bind(stream) as (...parameters: unknown[]) => boolean;
    stream.write = ((chunk: string | Uint8Array, ...rest: unknown[]) =>
      !keep(Buffer.byteLength(chunk)) || write(chunk, ...rest)) as Write;
    return () =>
      own ? Object.defineProperty(stream, 'write', own) : Reflect.deleteProperty(stream, 'write');
  });
  return () => {
    for (const restore of undo.splice(0)) restore();
  };
}

/** The number of bytes that `print` writes. */
export function measureOutput(print: () => void): number {
  let total = 0;
  const stop = intercept((bytes) => (total += bytes) >= 0);
  try {
    print();
  } finally {
    stop();
  }
  return total;
}

/** An async task that must run again in place has already printed what comes before its first `await`. */
export function swallowOutput(total: number): void {
  if (total === 0) return;
  const stop = intercept((bytes) => {
    total -= bytes;
    if (total <= 0) stop();
    return false;
  });
  queueMicrotask(stop);
}
