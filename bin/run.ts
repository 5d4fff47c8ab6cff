import { compileOrExit, startProgram } from '../compiler/build/loader/run.js';
import { type Options, readOptions, setFlags } from '../runtime/options.js';

export async function run(entry: string, programArguments: string[], flags: Partial<Options>): Promise<void> {
  setFlags(flags);
  // A bad setting is refused before the wait for the compiler, and also for a program without tasks.
  const options = readOptions();
  const checkpoints =
    options.checkpoint === undefined ? undefined : await import('../runtime/plugins/checkpoint/main.js');
  const { modules } = compileOrExit(entry);
  checkpoints?.openCheckpoint(options, { entry, args: programArguments, modules: Object.keys(modules) });
  await startProgram(modules, entry, programArguments);
}
