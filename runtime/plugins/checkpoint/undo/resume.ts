// Whether this run resumes one that was cut short, and so first undoes its changes.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { digestOfData } from '../digest.js';
import { describeEnvironment, findChangedVariable, type EnvironmentDigests } from './environment.js';
import { flushFolder, logFile } from './format.js';
import { findChangedInput } from './inputs.js';
import { dropRewritten } from './kept.js';
import { CutShort } from './roll-back.js';
import { digestOfSources } from './sources.js';

const ARGUMENTS = 'arguments';
const ABOUT = 'run.json';
/** Where the first release kept undone versions. */
const UNDONE = 'undone';

export interface RunCommand {
  readonly entry: string;
  readonly args: readonly string[];
  /** The program's own files. */
  readonly modules: readonly string[];
  /** False for a run that is never resumed, and so needs no undo log. */
  readonly isResumable?: boolean;
}

/** The first release did not write it. */
interface About {
  readonly sources: string;
  /** The same for a run and all its resumptions. */
  readonly id: string;
  readonly environment?: EnvironmentDigests;
  /** The names of the folders with copies of what those resumptions have undone. */
  readonly undone: readonly string[];
}

/** Programs that share a checkpoint do not undo each other's runs. */
export function undoFolderOf(entry: string, cwd: string): string {
  return `undo-${digestOfData([resolve(entry), cwd]).toString('hex', 0, 8)}`;
}

function readAbout(folder: string): About | undefined {
  try {
    return JSON.parse(fs.readFileSync(join(folder, ABOUT), 'utf8')) as About;
  } catch {
    return undefined;
  }
}

function findDifference(
  folder: string,
  last: CutShort,
  { args, modules }: RunCommand,
  sources: string,
): string | undefined {
  const file = join(folder, ARGUMENTS);
  if (!fs.existsSync(file) || !fs.readFileSync(file).equals(digestOfData(args)))
    return 'it had other arguments';
  const about = readAbout(folder);
  if ((about?.sources ?? sources) !== sources) return 'the program has changed';
  const variable =
    about?.environment &&
    findChangedVariable(folder, modules, [about.environment, describeEnvironment(about.id)]);
  if (variable) return `the variable ${variable} of its environment has changed`;
  return findChangedInput(folder, (path) => last.isAsLeft(path));
}

/** Deals with what the last run has left in `folder`, and gives the id of the run that goes on or begins. */
export function beginRun(folder: string, command: RunCommand, warn: (message: string) => void): string {
  let about: About = { sources: digestOfSources(command.modules), id: randomUUID(), undone: [] };
  if (fs.existsSync(folder)) {
    const last = new CutShort(folder, warn);
    const difference = findDifference(folder, last, command, about.sources);
    if (difference === undefined) {
      const kept = last.rollBack();
      about = readAbout(folder) ?? about;
      if (kept) about = { ...about, undone: [...about.undone, basename(kept)] };
    } else last.leave(`this run does not resume it, because ${difference}`);
    if (fs.existsSync(join(folder, UNDONE))) {
      const kept = join(dirname(folder), `kept-${randomUUID()}`);
      fs.renameSync(join(folder, UNDONE), kept);
      warn(`the versions of files that earlier runs have undone are under ${kept}.`);
    }
    remove(folder);
  }
  fs.mkdirSync(folder, { mode: 0o700 });
  fs.writeFileSync(join(folder, ARGUMENTS), digestOfData(command.args), { mode: 0o600, flush: true });
  fs.writeFileSync(
    join(folder, ABOUT),
    JSON.stringify({ ...about, environment: describeEnvironment(about.id) }),
    { mode: 0o600, flush: true },
  );
  return about.id;
}

/** The run's changes stay, whatever happens to it from here on. */
export function finishRun(folder: string): void {
  const undone = readAbout(folder)?.undone ?? [];
  remove(folder);
  for (const name of undone) dropRewritten(join(dirname(folder), name));
}

function remove(folder: string): void {
  // First, so that neither a kill nor a loss of power leaves a log without its copies.
  if (fs.existsSync(logFile(folder))) {
    fs.rmSync(logFile(folder));
    flushFolder(folder);
  }
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
