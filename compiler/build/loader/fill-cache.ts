// The process that `compileCached` starts. It stores the program, and prints it as JSON.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Failure, formatFailure } from '../../diagnostics/failure.js';
import { keepBytecode } from '../bytecode.js';
import { writeOutputs } from '../output.js';
import { withPatientOptimiser } from '../optimiser.js';
import { CompileError, type CompileOrder } from './cache.js';
import { compileProgram } from './compile-program.js';

const DAY_MS = 24 * 3_600_000;
const KEPT_FOR_MS = 14 * DAY_MS;
const SWEPT = 'swept';

function fill({ entry, sequential, manifest }: CompileOrder): string {
  // Every compilation has a folder of its own, so that no running program sees its files change.
  const folder = manifest.replace(/json$/, randomUUID());
  const json = JSON.stringify(
    withPatientOptimiser(() => compileProgram(entry, sequential, folder, writeOutputs)),
  );
  writeOutputs([{ path: `${folder}.json`, text: json }]);
  fs.renameSync(`${folder}.json`, manifest);
  return json;
}

/** Once a day, it removes the programs that have not run for two weeks, and bytecode of that age. */
function sweep(cache: string): void {
  const ageOf = (name: string): number =>
    Date.now() - (fs.statSync(path.join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (ageOf(SWEPT) < DAY_MS) return;
  fs.writeFileSync(path.join(cache, SWEPT), '');
  for (const name of fs.readdirSync(cache)) {
    const key = /^[\da-f]{40}(?=\.(json|bytecode|[\da-f-]{36}(\.json)?)$)/.exec(name)?.[0];
    if (key && Math.min(ageOf(name), ageOf(`${key}.json`)) >= KEPT_FOR_MS)
      fs.rmSync(path.join(cache, name), { recursive: true, force: true });
  }
}

try {
  const order = JSON.parse(process.argv[2]) as CompileOrder;
  process.stdout.write(fill(order));
  keepBytecode();
  sweep(path.dirname(order.manifest));
} catch (error) {
  if (!(error instanceof Failure || error instanceof CompileError)) throw error;
  process.stderr.write(error instanceof Failure ? formatFailure(error) : error.message);
  process.exitCode = 1;
}
