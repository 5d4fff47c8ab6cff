// `superscalar/experiments`: the experiment database, for TypeScript programs.
import { mkdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { NAME, NAME_RULE, type PlainValue as Value, type PlainValues as Values } from '../values.js';
import { digestOf, isValue, keyOf, runFolder, runId, type RunRecord } from './runs.js';
import { publish, type Run, type RunFilter, Store } from './store.js';

export type { RunFile } from './runs.js';
export type { Run, Value, Values };

export interface NewRun {
  readonly block: string;
  readonly parameters: Values;
  readonly results?: Values;
  /** Paths of files, which are copied into the run's folder under their base names. */
  readonly files?: readonly string[];
  /** The ids of the runs that this one was made from. */
  readonly parents?: readonly string[];
}

export interface Query {
  readonly block?: string;
  /** A run must have all of these, and may have more. */
  readonly parameters?: Values;
  /** `finished` unless given. */
  readonly status?: RunRecord['status'];
}

/**
 * SQLite goes round the file view, so code that ran ahead would use the database out of its turn. Only the main
 * thread may ask these questions: the scout gives up at the first, and a worker at the second even where a study
 * has left the view.
 */
function awaitTurn(): void {
  statfsSync('.');
  Reflect.get(process, 'exitCode');
}

function checkValues(what: string, values: Values): void {
  for (const [name, value] of Object.entries(values)) {
    if (!NAME.test(name)) throw new TypeError(`${JSON.stringify(name)} cannot name a ${what}. ${NAME_RULE}`);
    if (!isValue(value))
      throw new TypeError(`The ${what} ${name} must be a finite number, a string or a boolean.`);
  }
}

class Experiments {
  readonly #folder: string;
  readonly #store: Store;

  constructor(folder: string) {
    awaitTurn();
    this.#folder = path.resolve(folder);
    this.#store = new Store(this.#folder);
  }

  /** Stores a finished run, in place of any with the same block and parameters. */
  record({ block, parameters, results = {}, files = [], parents = [] }: NewRun): Run {
    awaitTurn();
    if (!NAME.test(block)) throw new TypeError(`${JSON.stringify(block)} cannot name a block. ${NAME_RULE}`);
    checkValues('parameter', parameters);
    checkValues('result', results);
    // All are read first, since they may lie in the folder that is about to be replaced.
    const contents = new Map(files.map((file) => [path.basename(file), readFileSync(file)]));
    if (contents.size < files.length) throw new TypeError('Two files of a run have the same base name.');
    const id = runId(block, parameters);
    const folder = runFolder(this.#folder, block, id);
    rmSync(folder, { recursive: true, force: true });
    if (contents.size > 0) mkdirSync(folder, { recursive: true });
    const stored = [...contents].map(([name, bytes]) => {
      writeFileSync(path.join(folder, name), bytes);
      return { name, role: 'output' as const, ...digestOf(path.join(folder, name)) };
    });
    const provenance = { parents, host: hostname(), started: new Date().toISOString() };
    this.#store.save({ id, block, status: 'finished', parameters, results, files: stored, ...provenance });
    return this.find(block, parameters)!;
  }

  /** The finished run with just these parameters. */
  find(block: string, parameters: Values): Run | undefined {
    awaitTurn();
    const [run] = [...this.#store.runs({ id: runId(block, parameters), status: 'finished' })];
    if (run) return publish(run, this.#folder);
    // A study may have spelled a number in another way.
    const key = keyOf(parameters);
    return this.#list({ block, status: 'finished', isWritten: true }).find(
      (each) => keyOf(each.parameters) === key,
    );
  }

  /** In the order in which they were first recorded. */
  runs({ block, parameters = {}, status = 'finished' }: Query = {}): Run[] {
    awaitTurn();
    const wanted = Object.entries(parameters);
    return this.#list({ block, status }).filter((run) =>
      wanted.every(([name, value]) => run.parameters[name] === value),
    );
  }

  close(): void {
    awaitTurn();
    this.#store.close();
  }

  #list(filter: RunFilter): Run[] {
    return Array.from(this.#store.runs(filter), (run) => publish(run, this.#folder));
  }
}

export type { Experiments };

/** Opens the database in a folder of results, and makes both if they are not there. */
export function openExperiments(folder: string): Experiments {
  return new Experiments(folder);
}
