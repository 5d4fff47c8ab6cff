// What the commands that run a program several times have in common.
import { CompileError } from '../compiler/build/loader/cache.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatFailure } from '../compiler/diagnostics/format.js';

export function announce(run: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1B[K${run}`);
}

/** Throws what is no fault of the program or its files. */
export function failWith(error: unknown): void {
  process.exitCode = 1;
  if (error instanceof CompileError) process.stderr.write(error.message);
  else if (error instanceof Failure) process.stderr.write(formatFailure(error));
  else if (error instanceof Error && 'syscall' in error) {
    const fix =
      'Each run gets a copy of the working directory. Check that it can be read, and that the temporary directory has room.';
    process.stderr.write(formatFailure(new Failure(error.message, fix)));
  } else throw error;
}
