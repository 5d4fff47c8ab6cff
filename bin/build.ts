import { existsSync } from 'node:fs';
import { planProgram } from '../compiler/build/build.js';
import { keepBytecode } from '../compiler/build/bytecode.js';
import { BuildInputs } from '../compiler/build/inputs.js';
import { withPatientOptimiser } from '../compiler/build/optimiser.js';
import { writeOutputs } from '../compiler/build/output.js';
import { outDirOf, planProject, type ProjectSettings } from '../compiler/build/project.js';
import { copyRuntime } from '../compiler/build/runtime-copy.js';
import { nextChange } from '../compiler/build/watch.js';
import { hasErrors } from '../compiler/diagnostics/catalogue.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatDiagnostics, formatFailure } from '../compiler/diagnostics/format.js';

export interface BuildFlags extends ProjectSettings {
  readonly project?: string;
  readonly watch?: boolean;
  readonly withRuntime?: boolean;
}

export async function build(entry: string | undefined, flags: BuildFlags): Promise<void> {
  const written = new Map<string, string>();
  const outDir = flags.outDir ?? 'dist';
  let lacksRuntime = flags.withRuntime;

  /** The number of files that changed, or undefined after an error. */
  function buildOnce(inputs: BuildInputs): number | undefined {
    try {
      // The copy comes first, since the output imports whichever runtime it finds.
      if (lacksRuntime) copyRuntime(entry === undefined ? outDirOf(flags.project!, flags, inputs) : outDir);
      lacksRuntime = false;
      const { diagnostics, outputs } = withPatientOptimiser(() =>
        entry === undefined
          ? planProject(flags.project!, flags, inputs)
          : planProgram(entry, outDir, flags.emit, inputs),
      );
      process.stderr.write(formatDiagnostics(diagnostics));
      const changed = outputs.filter(({ path, text }) => written.get(path) !== text || !existsSync(path));
      writeOutputs(changed);
      for (const { path, text } of changed) written.set(path, text);
      if (hasErrors(diagnostics)) return undefined;
      keepBytecode();
      return changed.length;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      process.stderr.write(formatFailure(error));
      return undefined;
    }
  }

  if (!flags.watch) process.exitCode = buildOnce(new BuildInputs()) === undefined ? 1 : 0;
  while (flags.watch) {
    const inputs = new BuildInputs();
    const count = buildOnce(inputs);
    const outcome = count === undefined ? 'The build failed' : `Wrote ${count} file${count === 1 ? '' : 's'}`;
    console.log(`${outcome}. Watching for changes.`);
    await nextChange(inputs.observations);
  }
}
