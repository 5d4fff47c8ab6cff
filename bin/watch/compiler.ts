import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import { keepBytecode } from '../../compiler/build/bytecode.js';
import { BuildInputs, type BuildObservation, stillHold } from '../../compiler/build/inputs.js';
import { CompileError, type CompiledProgram } from '../../compiler/build/loader/cache.js';
import { compileProgram } from '../../compiler/build/loader/compile-program.js';
import { writeOutputs } from '../../compiler/build/output.js';
import { Failure } from '../../compiler/diagnostics/failure.js';
import { formatFailure } from '../../compiler/diagnostics/format.js';

export interface Compiled {
  /** Undefined after an error. */
  readonly modules: CompiledProgram['modules'] | undefined;
  readonly observations: readonly BuildObservation[];
  /** For stderr. */
  readonly messages: string;
}

/** Compiles in the watcher's own process, where TypeScript and its declarations stay loaded. */
export class WarmCompiler {
  readonly #entry: string;
  readonly #folder: string;
  #builds = 0;
  #latest: Compiled | undefined;

  constructor(entry: string, folder: string) {
    this.#entry = resolve(entry);
    this.#folder = folder;
  }

  compile(): Compiled {
    if (this.#latest && stillHold(this.#latest.observations)) return this.#latest;
    const inputs = new BuildInputs();
    // The last run may still be ending, so it keeps its files.
    rmSync(join(this.#folder, `build-${this.#builds - 1}`), { recursive: true, force: true });
    const folder = join(this.#folder, `build-${++this.#builds}`);
    try {
      inputs.willRead(this.#entry);
      const { modules, warnings, observations } = compileProgram(
        this.#entry,
        false,
        folder,
        writeOutputs,
        inputs,
      );
      setImmediate(keepBytecode);
      return (this.#latest = { modules, observations, messages: isatty(2) ? warnings : '' });
    } catch (error) {
      if (!(error instanceof Failure || error instanceof CompileError)) throw error;
      const messages = error instanceof Failure ? formatFailure(error) : error.message;
      return (this.#latest = { modules: undefined, observations: inputs.observations, messages });
    }
  }
}
