import type { BenchOutcome } from './runner.js';

const STREAMS = ['stdout', 'stderr'] as const;
const LONGEST_QUOTE = 100;

/** A part of the outcome that is not as in the first sequential run. */
interface Difference {
  readonly part: string;
  /** Absent if the whole part counts as different. */
  readonly line?: number;
  readonly detail: string;
}

export interface Agreement {
  /** The first difference of each variant that has one. */
  readonly differences: readonly string[];
  /** What changes between sequential runs, as a printed time does. It is not compared. */
  readonly unsteady: readonly string[];
}

const nameOf = ({ part, line }: Difference): string => (line === undefined ? part : `${part}, line ${line}`);
const quote = (line: string | undefined): string =>
  line === undefined ? 'nothing' : JSON.stringify(line.slice(0, LONGEST_QUOTE));

function compareStreams(part: string, expected: Buffer, actual: Buffer): Difference[] {
  if (expected.equals(actual)) return [];
  const [wanted, got] = [expected, actual].map((bytes) => bytes.toString().split('\n'));
  const lines = (wanted.length < got.length ? got : wanted).flatMap((_, index) =>
    wanted[index] === got[index]
      ? []
      : { part, line: index + 1, detail: `${quote(got[index])} in place of ${quote(wanted[index])}` },
  );
  if (lines.length === 0) return [{ part, detail: 'other bytes' }];
  // With a line more or less, no later one can be paired.
  return wanted.length === got.length
    ? lines
    : [{ part, detail: `from line ${lines[0].line}, ${lines[0].detail}` }];
}

export function compareOutcomes(expected: BenchOutcome, actual: BenchOutcome): Difference[] {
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
  ];
}

/** Takes the differences of all the sequential runs, and those of all the runs of each other variant. */
export function judge(
  sequential: readonly Difference[],
  variants: ReadonlyMap<string, readonly Difference[]>,
): Agreement {
  const unsteady = new Set(sequential.map(nameOf));
  const differences = [...variants].flatMap(([variant, found]) => {
    const first = found.find((each) => !unsteady.has(each.part) && !unsteady.has(nameOf(each)));
    return first ? `${variant}: ${nameOf(first)}: ${first.detail}` : [];
  });
  return { differences, unsteady: [...unsteady] };
}
