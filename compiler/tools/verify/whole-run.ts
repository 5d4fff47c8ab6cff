// Holds a whole parallel run against a sequential one. That sees what no single call shows, such as a package's state.
import fs from 'node:fs';
import type { CallEvent } from '../../../runtime/plugins/journal.js';
import type { Annotations, SourceRange } from '../../annotations/types.js';
import { CompileError, type CompiledProgram } from '../../build/loader/cache.js';
import { Failure } from '../../diagnostics/failure.js';
import type { Diagnostic } from '../../types.js';
import { judge, type Agreement } from '../trials/agreement.js';
import type { TrialEnding, TrialOrder, TrialOutcome, TrialRunner } from '../trials/runner.js';
import { changesOutcome } from './messages.js';

const WORKERS = 4;
/** With more calls than this, the small ones are left to run in place, and none is counted. */
const MOST_FORCED_CALLS = 100_000;
const PATIENCE = { factor: 5, ms: 60_000 };
/** The tags that let a run differ. */
const PROMISES = new Set(['local', 'unordered', 'retries', 'timeout']);
const MOST_TRIED_TAGS = 8;

export interface WholeRun {
  /** Absent if the runs could not be compared. */
  readonly agreement?: Agreement;
  /** What was not checked, in sentences. */
  readonly gaps: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
}

interface Suspect {
  readonly task: string;
  readonly tag: string;
  readonly place: SourceRange;
}

/** What the user's own run has shown. */
export interface RealRun extends TrialEnding {
  readonly calls: number;
  /** A wrong tag has been found already, so there is no need to search for one. */
  readonly hasFindings: boolean;
}

function suspectsIn({ tasks, statements = [] }: Annotations): Suspect[] {
  return [...tasks, ...statements].flatMap(({ name: task, tags }) =>
    tags
      .filter(({ name }) => PROMISES.has(name))
      .map(({ name, place, body }) => ({
        task,
        tag: name,
        place: { ...place, end: body.start + body.text.trimEnd().length },
      })),
  );
}

function textsWithout(suspects: readonly Suspect[]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const { file, start, end } of suspects.map(({ place }) => place)) {
    const text = texts.get(file.fileName) ?? file.text;
    const blank = text.slice(start, end).replace(/[^\r\n*/]/g, ' ');
    texts.set(file.fileName, text.slice(0, start) + blank + text.slice(end));
  }
  return texts;
}

const unchecked = (why: string): WholeRun => ({
  gaps: [`The whole run was not compared. ${why}`],
  diagnostics: [],
});

/** Call it before the user's own run changes any file, and call what it gives afterwards. */
export function prepareWholeRun(
  runner: TrialRunner,
  annotations: Annotations,
): (real: RealRun) => Promise<WholeRun> {
  try {
    runner.keepFiles();
  } catch (error) {
    if (!(error instanceof Failure || 'syscall' in Object(error))) throw error;
    return () => Promise.resolve(unchecked((error as Error).message));
  }
  return (real) =>
    compare(runner, suspectsIn(annotations), real).catch((error: unknown) => {
      if (error instanceof Failure || error instanceof CompileError) return unchecked(error.message);
      throw error;
    });
}

async function compare(runner: TrialRunner, suspects: readonly Suspect[], real: RealRun): Promise<WholeRun> {
  const timeoutMs = PATIENCE.factor * real.ms + PATIENCE.ms;
  const eventFile = runner.file('events.jsonl');
  const settings = {
    SUPERSCALAR_WORKERS: `${WORKERS}`,
    ...(real.calls <= MOST_FORCED_CALLS && { SUPERSCALAR_INLINE: 'never', SUPERSCALAR_EVENTS: eventFile }),
  };
  const run = ({ modules }: CompiledProgram, order?: Partial<TrialOrder>): Promise<TrialOutcome> =>
    runner.run({ modules, ...order }, { settings, timeoutMs });

  const plain = runner.compile({ sequential: true });
  const reference = await run(plain);
  if (reference.stopped) return unchecked(`A second run was stopped in time: it ${reference.stopped}.`);
  if (reference.status !== real.status)
    return unchecked(`A second run, on a copy of the working directory, ended with ${reference.status}.`);
  const parallel = await run(runner.compile());
  const gaps = gapsIn(reference, parallel, eventFile);

  // What a stack trace holds may differ.
  const trimmed = (outcome: TrialOutcome): TrialOutcome =>
    real.status === 0 ? outcome : { ...outcome, stderr: withoutFrames(outcome.stderr) };
  const others: TrialOutcome[] = [];
  const judged = (outcome: TrialOutcome): Agreement =>
    judge(trimmed(reference), others.map(trimmed), new Map([[`${WORKERS} workers`, [trimmed(outcome)]]]));
  for (const skewsClock of [true, false])
    if (judged(parallel).verdict === 'differ') others.push(await run(plain, { skewsClock }));
  const agreement = judged(parallel);
  if (agreement.verdict !== 'differ' || real.hasFindings) return { agreement, gaps, diagnostics: [] };

  const differsWith = async (kept?: Suspect): Promise<string | undefined> => {
    const texts = textsWithout(suspects.filter((suspect) => suspect !== kept));
    return judged(await run(runner.compile({ texts }))).differences.at(0);
  };
  const diagnostics: Diagnostic[] = [];
  if (suspects.length > 0 && (await differsWith().catch(String)) === undefined) {
    for (const suspect of suspects.slice(0, MOST_TRIED_TAGS)) {
      const difference =
        suspects.length > 1 ? await differsWith(suspect).catch(() => {}) : agreement.differences[0];
      if (difference) diagnostics.push(changesOutcome(suspect.place, suspect.task, suspect.tag, difference));
    }
  }
  if (diagnostics.length === 0)
    gaps.push(
      'No single tag explains the difference. Unless the program has a race, or an add-on writes a file that no tag names, this is a fault in superscalar.',
    );
  return { agreement, gaps, diagnostics };
}

function withoutFrames(stderr: Buffer): Buffer {
  const uncaught = /^\S+:\d+\n.*\n *\^+\n+|^ +(at |\.\.\. \d+ lines matching).*\n/gm;
  return Buffer.from(stderr.toString('latin1').replace(uncaught, ''), 'latin1');
}

function gapsIn(reference: TrialOutcome, parallel: TrialOutcome, eventFile: string): string[] {
  const lines = fs.existsSync(eventFile) ? fs.readFileSync(eventFile, 'utf8').split('\n').slice(0, -1) : [];
  const inPlace = lines.filter((line) => (JSON.parse(line) as CallEvent).where === 'main').length;
  const { confined, requests } = reference;
  return [
    inPlace > 0 &&
      `In the parallel run, ${inPlace} of ${lines.length} calls ran on the main thread, which tests nothing of their tags.`,
    confined.length > 0 &&
      `The program ${confined[0]}. That had no network and could write only in the copy, so its outside effects were not compared.`,
    requests.length === parallel.requests.length &&
      requests.some((request, index) => request !== parallel.requests[index]) &&
      'The requests came in another order. They were given the recorded replies, so whether the server minds was not checked.',
  ].filter((gap) => typeof gap === 'string');
}
