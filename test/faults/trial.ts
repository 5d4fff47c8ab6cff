// Kills a program that has a checkpoint, resumes it, and compares the end with the sequential run.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeQueries } from '../../runtime/plugins/checkpoint/calls/body.js';
import type { Query } from '../../runtime/plugins/checkpoint/calls/queries.js';
import {
  BodyReader,
  Head,
  listSegments,
  segmentPath,
  UNUSABLE,
  type Listed,
} from '../../runtime/plugins/checkpoint/store/segment.js';
import { withDescriptor } from '../../runtime/effects/files/store/disk.js';
import { transpileFolder } from '../../scripts/harness/build.js';
import { buildProgram } from '../../scripts/harness/compiler.js';
import { writeCorpus } from '../../scripts/harness/corpus.js';
import { findDifference, listFiles, type Observation } from '../../scripts/harness/observe.js';
import { runNode } from '../../scripts/harness/run.js';
import { writePrograms } from '../fuzz/batch.js';
import type { Random } from '../fuzz/random.js';

const KILLER = new URL('killer.mjs', import.meta.url).href;
const REPORT =
  /^superscalar: (calls in the checkpoint: (\d+) replayed, (\d+) recorded.*|.* ran on the main thread.*(?:\n {2}(?:fix|or): .*)*|resuming the run that .*)\n/gm;

export interface Subject {
  readonly name: string;
  /** The folder of its sources, and its entry file there. */
  readonly sources: string;
  readonly entry: string;
  readonly args: readonly string[];
  /** A call that reads such a file may start before the file is there, and miss its record. */
  readonly hasUntaggedFiles?: boolean;
  /** What the working directory holds at the start. */
  readonly files?: Readonly<Record<string, string>>;
}

const SAMPLES: Record<string, (workspace: string) => string[]> = {
  mandelbrot: () => ['200'],
  matmul: () => ['48', '3'],
  cholesky: () => ['6', '32'],
  heat: () => ['8', '128'],
  optimise: () => ['20'],
  site: (workspace) => [writeCorpus(workspace, 6)],
};
export const sampleNames = Object.keys(SAMPLES);

/** The workspace must have a copy of `samples`. */
export function sample(workspace: string, name: string): Subject {
  return {
    name,
    sources: join(workspace, 'samples'),
    entry: `${name}/main.ts`,
    args: SAMPLES[name](workspace),
  };
}

export function generated(workspace: string, firstSeed: number, count: number): Subject {
  const name = `seeds-${firstSeed}-${firstSeed + count - 1}`;
  const seeds = Array.from({ length: count }, (_, index) => firstSeed + index);
  return {
    name,
    sources: dirname(writePrograms(seeds, join(workspace, name))),
    entry: 'main.ts',
    args: [],
    hasUntaggedFiles: true,
  };
}

/** It changes files that were there before it, in all the ways that cannot simply be done twice. */
export function ledger(workspace: string): Subject {
  const sources = join(workspace, 'ledger');
  cpSync(new URL('ledger', import.meta.url), sources, { recursive: true });
  const inbox = Array.from({ length: 8 }, (_, i) => [`inbox/${i}.txt`, `entry ${i}\n`.repeat(1 + 400 * i)]);
  const files = { 'log.txt': 'earlier\n', 'total.txt': '100', 'runs.txt': '7', 'old/a/b.txt': 'b' };
  return {
    name: 'ledger',
    sources,
    entry: 'main.ts',
    args: [],
    files: { ...files, ...Object.fromEntries(inbox) },
  };
}

export interface Tally {
  kills: number;
  /** Of those, after a counted step of the main thread's on the disk. */
  inSteps: number;
  replayed: number;
  readonly failures: string[];
}

type Ended = Observation & { replayed: number; recorded: number };

export class Trial {
  readonly #subject: Subject;
  readonly #folder: string;
  readonly #cwd: string;
  readonly #checkpoint: string;
  readonly #tally: Tally;

  constructor(workspace: string, subject: Subject, tally: Tally) {
    this.#subject = subject;
    this.#folder = join(workspace, 'trials', subject.name);
    this.#cwd = join(this.#folder, 'work');
    this.#checkpoint = join(this.#folder, 'checkpoint');
    this.#tally = tally;
  }

  /** Goes on until `kills` runs have been killed before their end. A third of the resumed runs are killed too. */
  async run(random: Random, kills: number, isThorough = true): Promise<void> {
    const { name, sources, entry } = this.#subject;
    const tally = this.#tally;
    transpileFolder(sources, join(this.#folder, 'plain'));
    const { main } = buildProgram(join(sources, entry), join(this.#folder, 'built'));
    this.#reset();
    const expected = await this.#start([join(this.#folder, 'plain', entry.replace(/ts$/, 'js'))], {});
    const check = (history: string, problem: string | undefined): void => {
      if (problem) tally.failures.push(`${name}, ${history}: ${problem}`);
    };

    const lengths = join(this.#folder, 'lengths.json');
    this.#reset();
    check('unbroken', findDifference(expected, await this.#resume(main, 2, `count ${lengths}`)));
    const length = JSON.parse(readFileSync(lengths, 'utf8')) as { step: number; ms: number };
    if (isThorough) {
      this.#reset();
      const again = await this.#resume(main, 1);
      check(
        'run again',
        findDifference(expected, again) ?? (again.replayed === 0 ? 'nothing was replayed' : undefined),
      );
    }

    for (let done = 0; done < kills;) {
      this.#reset();
      rmSync(this.#checkpoint, { recursive: true, force: true });
      const faults: string[] = [];
      let ended: Ended;
      let before: Listed[];
      do {
        const unit = random.pick(['step', 'ms'] as const);
        const isKilled = faults.length === 0 || (done < kills && random.chance(1 / 3));
        const fault = isKilled ? `${unit} ${random.between(1, Math.ceil(length[unit]))}` : undefined;
        const workers = random.pick([1, 2, 2, 3]);
        faults.push(`${fault ?? 'no fault'} on ${workers} workers`);
        before = this.#records();
        ended = await this.#resume(main, workers, fault);
        if (ended.status === 'SIGKILL' && this.#hasFinished(ended, expected)) ended = { ...ended, status: 0 };
        if (ended.status !== 'SIGKILL') break;
        done++;
        tally.kills++;
        if (unit === 'step') tally.inSteps++;
      } while (ended.status === 'SIGKILL');
      tally.replayed += ended.replayed;
      check(faults.join(', then '), findDifference(expected, ended) ?? this.#findRepeat(before));
    }
  }

  #reset(): void {
    rmSync(this.#cwd, { recursive: true, force: true });
    mkdirSync(this.#cwd, { recursive: true });
    for (const [name, text] of Object.entries(this.#subject.files ?? {})) {
      mkdirSync(dirname(join(this.#cwd, name)), { recursive: true });
      writeFileSync(join(this.#cwd, name), text);
    }
  }

  async #start(args: string[], env: Record<string, string>): Promise<Observation> {
    const run = await runNode([...args, ...this.#subject.args], { cwd: this.#cwd, env, timeoutMs: 120_000 });
    return { ...run, status: run.ms < 120_000 ? run.status : 'a hang', files: listFiles(this.#cwd) };
  }

  async #resume(main: string, workers: number, fault = 'none 0'): Promise<Ended> {
    const run = await this.#start(['--import', KILLER, main], {
      SUPERSCALAR_CHECKPOINT: this.#checkpoint,
      SUPERSCALAR_WORKERS: `${workers}`,
      SUPERSCALAR_REPORT: '1',
      SUPERSCALAR_TEST_FAULT: fault,
    });
    const counts = [...run.stderr.matchAll(REPORT)].find((match) => match[2]);
    const [replayed, recorded] = [2, 3].map((group) => Number(counts?.[group] ?? 0));
    return { ...run, stderr: run.stderr.replace(REPORT, ''), replayed, recorded };
  }

  /** A kill can come after the program's end, while the process exits. */
  #hasFinished(ended: Observation, expected: Observation): boolean {
    const names = existsSync(this.#checkpoint) ? readdirSync(this.#checkpoint) : [];
    const hasLog = names.some((name) => existsSync(join(this.#checkpoint, name, 'log')));
    return !hasLog && findDifference(expected, { ...ended, status: 0 }) === undefined;
  }

  #records(): Listed[] {
    const segments = existsSync(this.#checkpoint) ? listSegments(this.#checkpoint) : [];
    return segments.flatMap(({ records }) => records).filter(({ use }) => use !== UNUSABLE);
  }

  #mayBeEarly(record: Listed): boolean {
    if (!this.#subject.hasUntaggedFiles) return false;
    const questions = Buffer.from(record.label.slice(Head.questions, Head.answers), 'latin1');
    const read = (fd: number): Query[] => decodeQueries(new BodyReader(fd, record.offset), questions);
    return withDescriptor(segmentPath(this.#checkpoint, record), 'r', read).some(([kind]) => kind === 'file');
  }

  /** A call was repeated if the last run has made a record anew, and left an equal one unused. */
  #findRepeat(before: readonly Listed[]): string | undefined {
    const lastRun = Math.max(0, ...before.map(({ use }) => use));
    const callOf = ({ label }: Listed): string => label.slice(0, Head.call);
    const after = this.#records();
    const unused = new Set(after.filter(({ use }) => use <= lastRun).map(callOf));
    const repeats = after.filter(
      (record) => record.run > lastRun && unused.has(callOf(record)) && !this.#mayBeEarly(record),
    );
    return repeats.length > 0 ? `${repeats.length} recorded calls were run again` : undefined;
  }
}
