import type { Finding } from '../types.js';
import { codeFrame, formatPlace } from './format.js';

const VERDICTS = {
  loop: { free: 'parallel', held: 'waits' },
  call: { free: 'parallel', held: 'waits' },
  task: { free: 'runs on workers', held: 'runs on the main thread' },
};

export function isSerialLoop({ kind, obstacle }: Finding): boolean {
  return kind === 'loop' && obstacle !== undefined;
}

function formatFinding({ kind, place, tasks, obstacle }: Finding): string {
  const subject = { loop: 'loop over', call: 'call of', task: 'task' }[kind];
  const head = `${formatPlace(place)}: ${subject} ${tasks.join(', ')}: ${VERDICTS[kind][obstacle ? 'held' : 'free']}\n`;
  if (!obstacle) return head;
  return `${head}  ${formatPlace(obstacle.place)}: ${obstacle.reason}\n${codeFrame(obstacle.place)}\n  fix: ${obstacle.fix}\n`;
}

/** The report of `superscalar check`, file by file and in the order of the text. */
export function formatFindings(findings: readonly Finding[]): string {
  if (findings.length === 0)
    return 'The program has no tasks. Put /** @task */ before a loop or a function to make one.\n';
  const sorted = findings.toSorted(
    (a, b) => a.place.file.fileName.localeCompare(b.place.file.fileName) || a.place.start - b.place.start,
  );
  const totals = (['loop', 'call'] as const).flatMap((kind) => {
    const all = findings.filter((finding) => finding.kind === kind);
    const parallel = all.filter(({ obstacle }) => !obstacle);
    return all.length > 0 ? [`${parallel.length} of ${all.length} ${kind}${all.length > 1 ? 's' : ''}`] : [];
  });
  return (
    sorted.map(formatFinding).join('') + (totals.length > 0 ? `\nParallel: ${totals.join(', ')}.\n` : '')
  );
}
