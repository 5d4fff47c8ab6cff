import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ProbedFunction, Profile } from '../../../runtime/plugins/suggest/types.js';
import { ProgramLayout } from '../../build/layout.js';
import type { LoadedProgram } from '../../build/load.js';
import type { CompiledProgram } from '../../build/loader/cache.js';
import { withInlineMap, writeOutputs } from '../../build/output.js';
import { builtFile } from '../../build/own-package.js';
import { inPlace, realFolder } from '../../build/placement.js';
import { emitProgram, UNCHANGED } from '../../build/translate.js';
import { Failure } from '../../diagnostics/failure.js';
import { instrument } from './instrument.js';
import type { ProfiledFunction } from './subjects.js';

export interface ProfileOrder {
  readonly entry: string;
  readonly modules: CompiledProgram['modules'];
  readonly functions: readonly ProbedFunction[];
  readonly profileFile: string;
}

const STDERR = 2;

/** Runs the program once, in order, with a probe in each function. All that it prints goes to stderr. */
export function profileProgram(
  entry: string,
  programArguments: readonly string[],
  sources: LoadedProgram,
  subjects: readonly ProfiledFunction[],
): Profile {
  const folder = realFolder(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-suggest-')));
  try {
    const layout = new ProgramLayout(sources, inPlace(folder, sources));
    const { modules, added } = emitProgram({ ...UNCHANGED, edits: instrument(subjects) }, sources, layout);
    const formats = [...sources.modules.values()].map(({ format }) => format);
    const order: ProfileOrder = {
      entry,
      modules: Object.fromEntries(
        modules.map((output, i) => [output.path, { format: formats[i], code: withInlineMap(output) }]),
      ),
      functions: subjects.map(({ probed }) => probed),
      profileFile: path.join(folder, 'profile.json'),
    };
    const orderFile = path.join(folder, 'order.json');
    writeOutputs([...added, { path: orderFile, text: JSON.stringify(order) }]);

    const { status, signal, error } = spawnSync(
      process.execPath,
      [
        ...process.execArgv,
        builtFile('compiler', 'tools', 'suggest', 'profiled.js'),
        orderFile,
        ...programArguments,
      ],
      { stdio: ['inherit', STDERR, STDERR] },
    );
    if (error) throw error;
    if (status !== 0 || !fs.existsSync(order.profileFile)) {
      throw new Failure(
        `The program ended with ${signal ?? `exit code ${status}`}, and gave no profile of a whole run.`,
        'Give it arguments and input on which it succeeds, after its name.',
      );
    }
    return JSON.parse(fs.readFileSync(order.profileFile, 'utf8')) as Profile;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
