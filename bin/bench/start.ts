// The process in which `bench` runs the program: node start.js order.json program.ts [arguments]
import { readFileSync, writeFileSync } from 'node:fs';
import type { CompiledProgram } from '../../compiler/build/loader/cache.js';
import { startProgram } from '../../compiler/build/loader/run.js';

export interface BenchOrder {
  readonly modules: CompiledProgram['modules'];
  /** A write outside `folder` ends the run, and its path is left in the file `note`. */
  readonly guard?: { readonly folder: string; readonly note: string };
  /** Receives the age of the process as the program ends, in milliseconds. */
  readonly ageFile?: string;
}

const [orderFile, entry, ...programArguments] = process.argv.slice(2);
const { modules, guard, ageFile } = JSON.parse(readFileSync(orderFile, 'utf8')) as BenchOrder;
if (guard) {
  (await import('./guard.js')).guardFiles(guard.folder, (file) => {
    writeFileSync(guard.note, file);
    // Neither a `catch` nor an exit handler of the program's may go on.
    process.kill(process.pid, 'SIGKILL');
    return process.exit(1);
  });
}
if (ageFile) process.on('exit', () => writeFileSync(ageFile, `${performance.now()}`));
await startProgram(modules, entry, programArguments);
