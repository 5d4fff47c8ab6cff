import fs from 'node:fs';
import path from 'node:path';
import type { ExecutionContext } from 'ava';
import { openExperiments, type Run } from '../../runtime/workflows/experiments/index.js';
import { formatDiagnostics, planProgram, writeOutputs } from '../../scripts/harness/compiler.js';
import { readEvents } from '../../scripts/harness/events.js';
import { type Outcome, Workspace } from '../compiler/workspace.js';

/** A project whose programs are compiled in this process, which is much cheaper than a compiler for each. */
export class Lab extends Workspace {
  workers = 2;
  #main = '';

  constructor(t: ExecutionContext, files: Record<string, string>) {
    super(t, files);
    Object.assign(this.env, { HERE: this.root, SUPERSCALAR_EVENTS: this.path('events') });
  }

  build(entry = 's.gricol.yaml'): this {
    const { diagnostics, outputs, main, findings } = planProgram(this.path(entry), this.path('dist'));
    if (diagnostics.length > 0) throw new Error(formatDiagnostics(diagnostics));
    const held =
      entry.endsWith('.yaml') &&
      findings.find(({ obstacle }) => obstacle && !obstacle.reason.startsWith('@limit'));
    if (held) throw new Error(held.obstacle!.reason);
    writeOutputs(outputs);
    this.#main = main;
    return this;
  }

  get main(): string {
    return this.#main;
  }

  run(workers: number, ...args: string[]): Promise<Outcome> {
    this.env.SUPERSCALAR_WORKERS = String(workers);
    return this.node([this.#main, ...args]);
  }

  /** Runs it afresh on no workers and on some, which must come to the same. */
  async runBoth(t: ExecutionContext, ...args: string[]): Promise<Outcome> {
    const ends = [];
    for (const workers of [0, this.workers]) {
      fs.rmSync(this.path('s.results'), { recursive: true, force: true });
      ends.push({ outcome: await this.run(workers, ...args), results: this.snapshot() });
    }
    t.deepEqual(ends[1], ends[0]);
    return ends[0].outcome;
  }

  runs(block?: string, status: Run['status'] = 'finished', output = 's.results'): Run[] {
    const database = openExperiments(this.path(output));
    const runs = database.runs({ block, status });
    database.close();
    return runs;
  }

  /** One line for each run of the block. */
  summary(block: string, ...names: string[]): string[] {
    return this.runs(block).map(({ parameters, results }) =>
      names.map((name) => results[name] ?? parameters[name]).join(' '),
    );
  }

  fileOf({ folder }: Run, name = 'stdout.txt'): string {
    return fs.readFileSync(path.join(folder, name), 'utf8');
  }

  /** The database and the files, without times. */
  snapshot(output = 's.results'): object {
    const runs = [...this.runs(undefined, 'finished', output), ...this.runs(undefined, 'failed', output)];
    const names = this.list(output).filter((name) => !/\.run\.json$|^experiments\.db|^\.reads/.test(name));
    return {
      runs: runs.map((run) => ({ ...run, started: '', seconds: 0, folder: '', reads: '' })),
      files: Object.fromEntries(names.map((name) => [name, this.read(`${output}/${name}`)])),
    };
  }

  calls(block: string) {
    return readEvents(this.path('events')).filter(({ task }) => task === `run_${block}`);
  }
}
