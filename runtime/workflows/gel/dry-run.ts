// Says which jobs would run and why, and runs none. A job that would run is taken to leave what it left last time.
import type { Step } from './batch.js';
import type { Call } from './call.js';
import { type Directory, merge } from './directory.js';
import { counted } from './errors.js';
import { whyInputDiffers } from './inputs.js';
import { directoryAfter, filesFor } from './job.js';
import { loadRecord, whyOutdated } from './records.js';

export class DryRun {
  readonly #counts = { due: 0, possible: 0, current: 0 };
  #isComplete = true;

  constructor(private readonly file: string) {}

  readonly perform = (steps: Step[], directories: Directory[]): void => {
    for (const step of steps) {
      if (step.job !== undefined) directories.push(this.#judge(directories[step.input], step.call));
      else
        directories.push(
          merge(
            step.inputs.map((place) => directories[place]),
            step.joining,
          ),
        );
    }
  };

  cannotTell(line: number, what: string, job: string): void {
    this.#isComplete = false;
    process.stdout.write(`${this.file}:${line}: ${what} is known only after ${job}.\n`);
  }

  summarise(): void {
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

  #judge(input: Directory, call: Call): Directory {
    const { files, added } = filesFor(input, call);
    const record = call.store.lasts ? loadRecord(call.store, call.key) : undefined;
    const differs = record && input.awaits === undefined ? whyInputDiffers(record.inputs, files) : undefined;
    const why = whyOutdated(record, call, files) ?? differs;
    const awaits = why === undefined ? input.awaits : call.label;
    this.#counts[why !== undefined ? 'due' : awaits === undefined ? 'current' : 'possible']++;
    if (why !== undefined) process.stdout.write(`${call.label} would run, because ${why}.\n`);
    else if (awaits !== undefined)
      process.stdout.write(`${call.label} may run, if what it reads changes after ${awaits}.\n`);
    const isKnown = record && !(call.isTest && awaits !== undefined);
    return { ...(isKnown ? directoryAfter(input, call, added, record) : input), awaits };
  }
}
