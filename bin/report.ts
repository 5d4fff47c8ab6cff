import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { writeOutputs } from '../compiler/build/output.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatFailure } from '../compiler/diagnostics/format.js';
import { pageDocument } from '../runtime/plugins/monitor/document.js';
import { explainRun } from '../runtime/plugins/monitor/explain/explain.js';
import { formatExplanation } from '../runtime/plugins/monitor/explain/text.js';
import { toDot, toMermaid, type Detail } from '../runtime/plugins/monitor/export.js';
import type { TracedRun } from '../runtime/plugins/monitor/run.js';
import { BadTrace, readTrace } from '../runtime/plugins/monitor/trace/read.js';

const FORMATS = {
  text: (run: TracedRun) => formatExplanation(run, explainRun(run)).trimStart(),
  html: (run: TracedRun) => pageDocument(run),
  dot: toDot,
  mermaid: toMermaid,
};

type Format = keyof typeof FORMATS;

const ENDINGS: Partial<Record<string, Format>> = {
  '.txt': 'text',
  '.html': 'html',
  '.htm': 'html',
  '.dot': 'dot',
  '.gv': 'dot',
  '.mmd': 'mermaid',
  '.mermaid': 'mermaid',
};

export interface ReportFlags {
  readonly output?: string;
  readonly format?: Format;
  readonly nodes?: Detail;
}

function formatFor(output: string | undefined): Format {
  const format = output === undefined ? 'text' : ENDINGS[path.extname(output).toLowerCase()];
  if (format) return format;
  throw new Failure(
    `The name ${output} does not tell the format.`,
    'End it in .html, .dot, .mmd or .txt, or add --format.',
  );
}

export function report(trace: string, { output, format, nodes }: ReportFlags): void {
  try {
    const render = FORMATS[format ?? formatFor(output)];
    const run = readTrace(trace);
    if (run.ending === undefined)
      process.stderr.write(`superscalar: warning: ${trace} stops before the end of its run.\n`);
    const text = render(run, nodes);
    if (output === undefined) return void process.stdout.write(text);
    if (existsSync(output) && realpathSync.native(output) === realpathSync.native(trace))
      throw new Failure(`The report would overwrite its trace ${trace}.`, 'Choose another output.');
    writeOutputs([{ path: path.resolve(output), text }]);
  } catch (error) {
    if (!(error instanceof Failure || error instanceof BadTrace)) throw error;
    process.stderr.write(formatFailure(new Failure(error.message, error.fix)));
    process.exitCode = 1;
  }
}
