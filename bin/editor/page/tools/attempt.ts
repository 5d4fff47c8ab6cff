import { useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';

/** For a dialog, which shows the `Failure` of its last action itself. */
export function useAttempt(): [failure: Failure | undefined, attempt: (action: () => unknown) => void] {
  const [failure, setFailure] = useState<Failure>();
  const attempt = async (action: () => unknown): Promise<void> => {
    try {
      setFailure(undefined);
      await action();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      setFailure(error);
    }
  };
  return [failure, (action) => void attempt(action)];
}

/** For a field's `validate`: what is wrong, if reading the text throws a `Failure`. */
export function mistakeIn(read: () => unknown): string | undefined {
  try {
    read();
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return `${error.message} ${error.fix}`;
    throw error;
  }
}
