import type { TracedRun } from '../run.js';
import { formatCount, formatPlace, formatShare, formatTime, linesAround, plural } from '../words.js';
import type { Explanation, Loss, Tally } from './explain.js';

const MOST_ROWS = 5;

export interface ExplainedList {
  readonly title: string;
  readonly rows: readonly string[];
}

function firstOf(rows: readonly string[]): string[] {
  const more = rows.length - MOST_ROWS;
  return more > 1 ? [...rows.slice(0, MOST_ROWS), `and ${formatCount(more)} more`] : [...rows];
}

function describeTally(tally: Tally): string {
  const { count, task, ms, reason, fix } = tally;
  const time = ms > 0 ? `, ${formatTime(ms)}` : '';
  return `${formatPlace(tally)}: ${plural(count, 'call')} of ${task}${time}${reason && `: it ${reason}`}${fix ? `. ${fix}` : ''}`;
}

/** What else happened to calls. The page shows the same. */
export function listingsOf({ inPlace, repeated, cancelled, renamed }: Explanation): ExplainedList[] {
  return [
    { title: 'Ran on the main thread', rows: inPlace.map(describeTally) },
    { title: 'Ran again', rows: repeated.map(describeTally) },
    { title: 'Cancelled', rows: cancelled.map(describeTally) },
    {
      title: 'False dependencies removed by renaming',
      rows: renamed.map(([name, count]) => `${name}: ${plural(count, 'write')} went to a new version`),
    },
  ]
    .filter(({ rows }) => rows.length > 0)
    .map(({ title, rows }) => ({ title, rows: firstOf(rows) }));
}

/** What limits the report, or the run. */
export function notesOn({ header, ending }: TracedRun): string[] {
  const { workers, localWorkers = workers, cores } = header;
  return [
    workers < 2 &&
      `With ${plural(workers, 'worker')} no two calls overlap. Use 2 or more to see what holds them back.`,
    localWorkers > cores &&
      `${localWorkers} workers shared ${plural(cores, 'core')}, so the calls seem longer than they are.`,
    ending?.unrecorded &&
      `${plural(ending.unrecorded, 'more call')} came after the limit of a recording, and are left out.`,
  ].filter((note) => typeof note === 'string');
}

export function formatExplanation(run: TracedRun, explanation: Explanation): string {
  const { program, workers, outline } = run.header;
  const { wallMs, workMs, criticalPathMs, criticalPath, utilisation, calls, startMs, losses } = explanation;
  const figure = (name: string, value: string, remark: string): string =>
    `  ${name.padEnd(14)}${value.padStart(8)}   ${remark}`;
  const describeLoss = (loss: Loss, index: number): string[] => {
    const place = formatPlace(loss);
    const related = loss.related && formatPlace(loss.related);
    return [
      `  ${index + 1}. ${place}: ${formatTime(loss.lostMs)} lost (${formatShare(loss.lostMs / wallMs)})`,
      ...linesAround(outline, loss, 0).map(([, text]) => `     | ${text}`),
      `     cause: ${loss.reason}${related && related !== place ? ` (see ${related})` : ''}`,
      `     fix: ${loss.fix}`,
      ...(loss.promise ? [`     or: ${loss.promise}`] : []),
    ];
  };
  const width =
    criticalPathMs > 0 ? `; on average ${(workMs / criticalPathMs).toFixed(1)} could run at once` : '';
  const together =
    explanation.framed > 0 ? `, of which ${formatCount(explanation.framed)} travelled in batches` : '';
  const sections = [
    [
      `superscalar: ${program}`,
      figure('wall time', formatTime(wallMs), `${formatTime(startMs)} lost in starting`),
      figure('work', formatTime(workMs), plural(calls, 'call') + together),
      figure('critical path', formatTime(criticalPathMs), plural(criticalPath.length, 'call') + width),
      figure(
        'utilisation',
        formatShare(utilisation),
        workers > 0
          ? `of ${plural(workers, 'worker')}${explanation.isMainWorker ? ', with the main thread in the place of one' : ''}`
          : 'of the main thread',
      ),
    ],
    losses.length > 0
      ? ['Time lost while workers were idle', ...losses.flatMap(describeLoss)]
      : ['No line left workers idle for 1% of the run.'],
    ...listingsOf(explanation).map(({ title, rows }) => [title, ...rows.map((row) => `  ${row}`)]),
    notesOn(run),
  ];
  // Names and arguments must not steer the terminal.
  const plain = (line: string): string => `${line.replace(/\p{Cc}/gu, ' ')}\n`;
  return sections
    .filter(({ length }) => length > 0)
    .map((lines) => `\n${lines.map(plain).join('')}`)
    .join('');
}
