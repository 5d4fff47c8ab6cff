import { hash } from 'node:crypto';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readOptions } from '../../options.js';
import { readArguments, realFolder } from './arguments.js';
import { Batch, type Perform } from './batch.js';
import { Branch, type Flow } from './branch.js';
import { flatten, sourcesOf } from './directory.js';
import { isProblem } from './errors.js';
import { writeOutput } from './output.js';
import { Sources } from './sources.js';
import { Storage } from './storage.js';

export interface Workflow {
  readonly name: string;
  /** The folder from which its paths start. */
  readonly home: URL;
  readonly variables: readonly string[];
  readonly flow: (branch: Branch) => Flow;
  readonly perform: Perform;
}

/** Only the main thread has one. */
let afterStep: (() => void) | undefined;

/** Deletes the files that the latest step has replaced. */
export function removeObsolete(): void {
  afterStep?.();
}

/** Runs a workflow as the command line says, and gives the exit code. */
export function main({ name, home, variables, flow, perform }: Workflow): number {
  const folder = fileURLToPath(home);
  const relative = path.relative('.', path.join(folder, name));
  const file = relative.startsWith('..') ? path.join(folder, name) : relative;
  const given = readArguments(file, variables);
  const report = (line: number | undefined, text: string): void =>
    void process.stderr.write(`${line === undefined ? 'superscalar' : `${file}:${line}`}: ${text}\n`);
  // The results are files, so a reader that has had enough of the jobs' output is no reason to stop.
  process.stdout.on('error', () => {});

  let close: (() => void) | undefined;
  try {
    const { checkpoint: setting, cluster } = readOptions();
    const checkpoint = setting === undefined ? undefined : realFolder(setting);
    const storage = new Storage(
      checkpoint && path.join(checkpoint, 'gel', hash('sha1', path.join(folder, name))),
    );
    close = () => storage.close();
    const { store } = storage;
    const batch = new Batch();
    afterStep = () => {
      batch.noteLatest();
      storage.release(batch.latest.obsolete);
    };
    const sources = new Sources(folder, given.input, [given.output, checkpoint ?? store.folder]);
    const layers = given.input === undefined ? [] : [sources.snapshot(given.input)];
    const warn = (line: number, message: string): void => report(line, `warning: ${message}`);
    const root = new Branch(
      { ...given, batch, sources, store, hasCluster: cluster !== undefined, warn },
      { value: { layers, clock: 0, obsolete: [] } },
    );
    for (const _ of flow(root)) batch.run(perform);
    batch.run(perform);

    sources.requireSharedUnchanged();
    const results = flatten(root.directory.value!.layers);
    writeOutput(results, given);
    storage.release(sourcesOf(results.values()));
    storage.prune();
    return 0;
  } catch (error) {
    if (!isProblem(error)) throw error;
    report(error.line, `error: ${error.message}`);
    return 1;
  } finally {
    close?.();
  }
}
