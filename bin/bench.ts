import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { benchProgram } from './bench/bench.js';
import { drawReport } from './bench/chart.js';
import { formatReport } from './bench/table.js';
import { writeOutputs } from '../compiler/build/output.js';
import { Failure } from '../compiler/diagnostics/failure.js';
import { announce, failWith } from './trials.js';

export interface BenchFlags {
  readonly workers?: readonly number[];
  readonly repeats: number;
  readonly input?: string;
  readonly json?: string;
  readonly svg?: string;
}

/** Before the runs, which may take long. */
function validate(entry: string, { input, json, svg }: BenchFlags): void {
  if (!existsSync(entry))
    throw new Failure(`${entry} does not exist.`, 'Give the path of the file that starts the program.');
  if (input !== undefined && (!existsSync(input) || statSync(input).isDirectory()))
    throw new Failure(
      `${input} is not a file.`,
      'Give --input the file that the program should read as its standard input.',
    );
  // `bench --json main.ts data.ts` must not cost the user a source.
  for (const [format, file] of Object.entries({ json, svg })) {
    if (file !== undefined && path.extname(file).toLowerCase() !== `.${format}`)
      throw new Failure(
        `The name ${file} does not end in .${format}.`,
        `Write --${format} bench.${format} before the program.`,
      );
  }
}

export async function bench(entry: string, programArguments: string[], flags: BenchFlags): Promise<void> {
  try {
    validate(entry, flags);
    const report = await benchProgram({ entry, programArguments, ...flags }, announce).finally(() =>
      announce(''),
    );
    process.stdout.write(formatReport(report));
    if (flags.json)
      writeOutputs([{ path: path.resolve(flags.json), text: `${JSON.stringify(report, null, 2)}\n` }]);
    if (flags.svg) writeOutputs([{ path: path.resolve(flags.svg), text: drawReport(report) }]);
    if (report.differences.length > 0) process.exitCode = 1;
  } catch (error) {
    failWith(error);
  }
}
