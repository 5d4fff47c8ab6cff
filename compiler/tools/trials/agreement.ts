// Whether runs have the same outcome, and how much of it that can be said of.
import { FOLDER } from './copy.js';
import type { TrialOutcome } from './runner.js';

const STREAMS = ['stdout', 'stderr'] as const;
const LONGEST_QUOTE = 100;
const MOST_LISTED = 3;

export type Comparable = Pick<
  TrialOutcome,
  'status' | 'stopped' | 'stdout' | 'stderr' | 'files' | 'requests'
>;

/** A part of the outcome that is not as in the first sequential run. */
interface Difference {
  readonly part: string;
  /** Absent if the whole part counts as different. */
  readonly line?: number;
  /** The places of the words that differ, unless the whole line does. */
  readonly words?: readonly number[] | undefined;
  readonly detail: string;
}

export interface Amount {
  readonly lines: number;
  readonly files: number;
  readonly requests: number;
}

export interface Agreement {
  /** It is `unknown` if nothing differs, but less was compared than was left out, or nothing at all. */
  readonly verdict: 'agree' | 'differ' | 'unknown';
  /** The first difference of each variant that has one. */
  readonly differences: readonly string[];
  /** What changes between sequential runs, as a printed time does. */
  readonly unsteady: readonly string[];
  /** A line counts as left out if any word of it was. */
  readonly compared: Amount;
  readonly leftOut: Amount;
}

const REQUESTS = 'the requests';
const nameOf = ({ part, line }: Difference): string => (line === undefined ? part : `${part}, line ${line}`);
const quote = (line: string | undefined): string =>
  line === undefined
    ? 'nothing'
    : JSON.stringify(Buffer.from(line, 'latin1').toString().slice(0, LONGEST_QUOTE));
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').split('\n');

function differingWords(wanted: string, got: string): number[] | undefined {
  // A time is one word with its unit, which may change with it.
  const [a, b] = [wanted, got].map((line) => line.trim().split(/\s+(?!(?:[mn]?s|sec|min)\b)/));
  if (a.length !== b.length) return undefined;
  const places = a.flatMap((word, index) => (word === b[index] ? [] : index));
  return places.length > 0 ? places : undefined;
}

function compareStreams(part: string, expected: Buffer, actual: Buffer): Difference[] {
  if (expected.equals(actual)) return [];
  const [wanted, got] = [expected, actual].map(linesOf);
  const detailAt = (index: number): string => `${quote(got[index])} in place of ${quote(wanted[index])}`;
  const indexes = (wanted.length < got.length ? got : wanted).flatMap((_, index) =>
    wanted[index] === got[index] ? [] : index,
  );
  // With a line more or less, no later one can be paired.
  if (wanted.length !== got.length)
    return [{ part, detail: `from line ${indexes[0] + 1}, ${detailAt(indexes[0])}` }];
  return indexes.map((index) => ({
    part,
    line: index + 1,
    words: differingWords(wanted[index], got[index]),
    detail: detailAt(index),
  }));
}

/** Their order is not compared: it may change for requests that race, and with `@unordered`. */
function compareRequests(expected: readonly string[], actual: readonly string[]): Difference[] {
  const [wanted, got] = [expected.toSorted(), actual.toSorted()];
  const index = (wanted.length < got.length ? got : wanted).findIndex((_, at) => wanted[at] !== got[at]);
  if (index < 0) return [];
  const isMissing = index >= got.length || wanted[index] < got[index];
  return [
    { part: REQUESTS, detail: isMissing ? `${wanted[index]} is not sent` : `${got[index]} is sent too` },
  ];
}

function compareOutcomes(expected: Comparable, actual: Comparable): Difference[] {
  if (actual.stopped) return [{ part: 'the outside effects', detail: `it ${actual.stopped}` }];
  const status = { part: 'the exit code', detail: `${actual.status} in place of ${expected.status}` };
  const files = [...new Set([...expected.files.keys(), ...actual.files.keys()])]
    .filter((name) => expected.files.get(name) !== actual.files.get(name))
    .map((name) => ({
      part: `the file ${name}`,
      detail: !actual.files.has(name)
        ? 'not written'
        : expected.files.has(name)
          ? 'other contents'
          : 'written only here',
    }));
  return [
    ...(expected.status === actual.status ? [] : [status]),
    ...STREAMS.flatMap((stream) => compareStreams(stream, expected[stream], actual[stream])),
    ...files,
    ...compareRequests(expected.requests, actual.requests),
  ];
}

function amountOf(reference: Comparable, counts: (difference: Difference) => boolean): Amount {
  const count = (part: string, line?: number): number => Number(counts({ part, line, detail: '' }));
  const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
  const lines = STREAMS.flatMap((stream) =>
    linesOf(reference[stream]).map((text, index) => (text.trim() ? count(stream, index + 1) : 0)),
  );
  const files = [...reference.files].map(([name, sum]) =>
    sum.startsWith(FOLDER) ? 0 : count(`the file ${name}`),
  );
  return { lines: sum(lines), files: sum(files), requests: count(REQUESTS) * reference.requests.length };
}

/** Holds the runs of each variant against the first sequential run, where the other sequential runs agree with that. */
export function judge(
  reference: Comparable,
  sequential: readonly Comparable[],
  variants: ReadonlyMap<string, readonly Comparable[]>,
): Agreement {
  const against = (outcomes: readonly Comparable[]): Difference[] =>
    outcomes.flatMap((outcome) => compareOutcomes(reference, outcome));
  /** By name: the words that vary, or null if all may. */
  const unsteady = new Map<string, Set<number> | null>();
  // A run that ended otherwise says nothing of single lines, and would have all of them left out.
  const alike = sequential.filter(({ status, stopped }) => status === reference.status && !stopped);
  for (const difference of against(alike)) {
    const known = unsteady.get(nameOf(difference));
    const { words } = difference;
    unsteady.set(nameOf(difference), words && known !== null ? new Set([...(known ?? []), ...words]) : null);
  }
  const isUnsteady = (each: Difference): boolean => unsteady.has(each.part) || unsteady.has(nameOf(each));
  // A file with a random name is another in every run.
  const hasRandomNames = alike.some(({ files }) =>
    [...files.keys()].some((name) => !reference.files.has(name)),
  );
  const isExcused = (each: Difference): boolean => {
    if (hasRandomNames && each.detail === 'written only here') return true;
    const words = unsteady.get(nameOf(each));
    return isUnsteady(each) && (!words || !each.words || each.words.every((word) => words.has(word)));
  };

  const differences = [...variants].flatMap(([variant, outcomes]) => {
    const first = against(outcomes).find((each) => !isExcused(each));
    return first ? `${variant}: ${nameOf(first)}: ${first.detail}` : [];
  });
  const compared = amountOf(reference, (each) => !isUnsteady(each));
  const leftOut = amountOf(reference, isUnsteady);
  const [seen, unseen] = [compared, leftOut].map(({ lines, files, requests }) => lines + files + requests);
  // A log of times says nothing against files that agree, but a steady log does not vouch for files that do not.
  const isEnough =
    compared.files + leftOut.files > 0 ? compared.files >= leftOut.files : seen > 0 && seen >= unseen;
  const verdict = differences.length > 0 ? 'differ' : isEnough ? 'agree' : 'unknown';
  return { verdict, differences, unsteady: [...unsteady.keys()], compared, leftOut };
}

export function describeAgreement({
  verdict,
  differences,
  unsteady,
  compared,
  leftOut,
}: Agreement): string[] {
  const amounts = (['lines', 'files', 'requests'] as const).flatMap((kind) => {
    const all = compared[kind] + leftOut[kind];
    const noun = `${kind === 'lines' ? 'printed ' : ''}${all === 1 ? kind.slice(0, -1) : kind}`;
    return all === 0 ? [] : `${leftOut[kind] > 0 ? `${compared[kind]} of ` : ''}${all} ${noun}`;
  });
  const amount = new Intl.ListFormat('en-GB').format(['the exit code', ...amounts]);
  const more = unsteady.length > MOST_LISTED ? `; and ${unsteady.length - MOST_LISTED} more` : '';
  const verdicts = {
    agree: [`The outputs agree: ${amount}.`],
    differ: ['The outputs DIFFER from the sequential run.', ...differences.map((line) => `  ${line}`)],
    unknown: [
      amounts.length > 0
        ? `Too little of the output could be compared to tell whether it is the same: only ${amount}.`
        : 'Only the exit code could be compared: the program prints nothing and leaves no file in the working directory.',
    ],
  };
  const skipped = `Left out, since sequential runs differ there too: ${unsteady.slice(0, MOST_LISTED).join('; ')}${more}.`;
  return [...verdicts[verdict], ...(unsteady.length > 0 ? [skipped] : [])];
}
