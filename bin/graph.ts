import path from 'node:path';
import { BuildInputs } from '../compiler/build/inputs.js';
import { validateOutputs, writeOutputs } from '../compiler/build/output.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatDiagnostics, formatFailure } from '../compiler/diagnostics/format.js';
import type { DrawingLevel } from '../compiler/frontends/drawing.js';
import { toSvg } from '../compiler/frontends/svg.js';
import { WorkflowFile } from '../compiler/frontends/workflow.js';

export function graph(
  entry: string,
  { output, level }: { readonly output?: string; readonly level?: DrawingLevel },
): void {
  try {
    const inputs = new BuildInputs();
    const workflow = WorkflowFile.open(entry, inputs);
    if (!workflow) {
      const problem = inputs.isFile(entry) ? 'is not a workflow' : 'is not a file';
      throw new Failure(`${entry} ${problem}.`, 'Name a file that ends in .gel or .gricol.yaml.');
    }
    process.stderr.write(formatDiagnostics(workflow.diagnostics));
    const drawing = workflow.draw(level);
    if (!drawing) {
      process.exitCode = 1;
      return;
    }
    const text = toSvg(drawing, path.basename(entry));
    if (output === undefined) {
      process.stdout.write(text);
      return;
    }
    const outputs = [{ path: path.resolve(output), text }];
    validateOutputs(outputs, [workflow.file]);
    writeOutputs(outputs);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    process.exitCode = 1;
  }
}
