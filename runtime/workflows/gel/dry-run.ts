// Says which jobs would run and why, and runs none. A job that would run is taken to leave what it left last time.
import { printVerdict } from '../verdict.js';
import { type JobStep, performWith } from './batch.js';
import { commandOf } from './call.js';
import type { Directory } from './directory.js';
import { counted } from './errors.js';
import { whyInputDiffers } from './inputs.js';
import { directoryAfter, filesFor } from './job.js';
import { loadRecord, whyOutdated } from './records.js';

export class DryRun {
  readonly #counts = { due: 0, possible: 0, current: 0 };
  #isComplete = true;

  constructor(
    private readonly file: string,
    private readonly printsJson: boolean,
  ) {}

  readonly perform = performWith((input, step) => this.#judge(input, step));

  cannotTell(line: number, what: string, job: string): void {
    this.#isComplete = false;
    const why = `${what} is known only after ${job}`;
    if (this.printsJson) printVerdict({ state: 'unknown', line, why });
    else process.stdout.write(`${this.file}:${line}: ${why}.\n`);
  }

  summarise(): void {
    if (this.printsJson) return;
    const { due, possible, current } = this.#counts;
    const parts = [
      `${counted(due, 'job')} would run`,
      possible > 0 && `${possible} may run`,
      `${current} ${current === 1 ? 'is' : 'are'} current`,
    ];
    process.stdout.write(
      `${parts.filter(Boolean).join(', ')}.${this.#isComplete ? '' : ' There may be more.'}\n`,
    );
  }

  #judge(input: Directory, { job, line, call }: JobStep): Directory {
    const { files, added } = filesFor(input, call);
    const record = call.store.lasts ? loadRecord(call.store, call.key) : undefined;
    const differs = record && input.awaits === undefined ? whyInputDiffers(record.inputs, files) : undefined;
    const why = whyOutdated(record, call, files) ?? differs;
    const awaits = why === undefined ? input.awaits : call.label;
    const state = why !== undefined ? 'due' : awaits === undefined ? 'current' : 'possible';
    this.#counts[state]++;
    if (this.printsJson) {
      const reason = why ?? (awaits && `what it reads may change after ${awaits}`);
      printVerdict({ state, line, step: job, label: call.label, why: reason, command: commandOf(call) });
    } else if (why !== undefined) process.stdout.write(`${call.label} would run, because ${why}.\n`);
    else if (awaits !== undefined)
      process.stdout.write(`${call.label} may run, if what it reads changes after ${awaits}.\n`);
    const isKnown = record && !(call.isTest && awaits !== undefined);
    return { ...(isKnown ? directoryAfter(input, call, added, record) : input), awaits };
  }
}
