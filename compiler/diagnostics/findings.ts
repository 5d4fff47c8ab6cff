import type { Doubt, Finding, Obstacle } from '../types.js';
import { codeFrame, formatPlace } from './format.js';

export type Verdict = 'parallel' | 'waits' | 'run time';

export function verdictOf({ obstacle, doubt }: Finding): Verdict {
  return obstacle ? 'waits' : doubt ? 'run time' : 'parallel';
}

export function isSerialLoop({ kind, obstacle }: Finding): boolean {
  return kind === 'loop' && obstacle !== undefined;
}

function headOf(finding: Finding): string {
  const { kind, place, tasks } = finding;
  const subject = { loop: 'loop over', call: 'call of', task: 'task' }[kind];
  const waits = kind === 'task' ? 'runs on the main thread' : 'waits';
  const verdict = { parallel: 'parallel', waits, 'run time': 'decided at run time' }[verdictOf(finding)];
  return `${formatPlace(place)}: ${subject} ${tasks.join(', ')}: ${verdict}`;
}

function detailsOf(cause: Obstacle | Doubt): string[] {
  const at = `  ${formatPlace(cause.place)}:`;
  if ('question' in cause) return [`${at} it depends on ${cause.question}`, codeFrame(cause.place)];
  const { reason, fix, promise } = cause;
  return [
    `${at} ${reason}`,
    codeFrame(cause.place),
    `  fix: ${fix}`,
    ...(promise ? [`  or: ${promise}`] : []),
  ];
}

/** The report of `superscalar check`, file by file and in the order of the text. */
export function formatFindings(findings: readonly Finding[]): string {
  if (findings.length === 0)
    return 'The program has no tasks. Put /** @task */ before a loop or a function to make one.\n';
  const sorted = findings.toSorted(
    (a, b) => a.place.file.fileName.localeCompare(b.place.file.fileName) || a.place.start - b.place.start,
  );
  const told = new Set<string>();
  const lines = sorted.flatMap((finding) => {
    const cause = finding.obstacle ?? finding.doubt;
    const details = cause ? detailsOf(cause) : [];
    if (cause && told.has(details[0])) return `${headOf(finding)} (see ${formatPlace(cause.place)} above)`;
    told.add(details[0]);
    return [headOf(finding), ...details];
  });
  const totalOf = (verdict: Verdict): string =>
    (['loop', 'call'] as const)
      .flatMap((kind) => {
        const all = findings.filter((finding) => finding.kind === kind);
        const count = all.filter((finding) => verdictOf(finding) === verdict).length;
        return all.length > 0 ? `${count} of ${all.length} ${kind}${all.length > 1 ? 's' : ''}` : [];
      })
      .join(', ');
  if (totalOf('parallel')) lines.push('', `Parallel: ${totalOf('parallel')}.`);
  if (findings.some((finding) => verdictOf(finding) === 'run time'))
    lines.push(`Decided at run time: ${totalOf('run time')}. \`superscalar run --report\` shows how.`);
  return `${lines.join('\n')}\n`;
}
