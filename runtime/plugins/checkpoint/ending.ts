const ENDING_SIGNALS = new Set<unknown>(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGXCPU']);

let isInterrupted = false;

/** The runtime itself is about to end the program. */
export function interrupt(): void {
  isInterrupted = true;
}

/**
 * A run that ends by itself has finished, with whatever exit code or error. One that is killed never gets here, and
 * one that answers a signal by failing was cut short too.
 */
export function onEnd(listener: (hasFinished: boolean, code: number) => void): void {
  const emit = Reflect.get(process, 'emit') as (...args: unknown[]) => boolean;
  // A listener of ours would keep the signal from ending the process.
  Reflect.set(process, 'emit', function (this: unknown, ...args: unknown[]): boolean {
    isInterrupted ||= ENDING_SIGNALS.has(args[0]);
    return emit.apply(this, args);
  });
  process.on('exit', (code) => listener(code === 0 || !isInterrupted, code));
}
