import { codeFrame, formatPlace } from '../../diagnostics/format.js';
import type { Blocked, TaskSelection, Proposal } from './choose.js';

/** Below this, starting the workers takes much of what they could save. */
const SHORT_RUN_MS = 500;

function scaled(value: number, units: readonly string[]): string {
  const step = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(value) / 3)));
  return `${Number((value / 1000 ** step).toPrecision(2))} ${units[step]}`;
}

function formatTime(ms: number): string {
  return ms < 0.001 ? 'under 1 µs' : scaled(1000 * ms, ['µs', 'ms', 's']);
}

function formatShare(ms: number, runMs: number): string {
  return `${Math.min(100, Math.round((100 * ms) / runMs))}% of the run`;
}

function formatHead({ subject, estimate }: Proposal | Blocked, verdict: string, runMs: number): string {
  const { calls, ms, size } = estimate;
  const bytes = Math.round(size.bytes + 8 * size.items);
  const facts = [
    formatShare(ms, runMs),
    `${calls.toLocaleString('en')} call${calls === 1 ? '' : 's'} of ${formatTime(ms / calls)}`,
    `${scaled(bytes, ['B', 'kB', 'MB', 'GB'])} in and out`,
  ];
  return `${formatPlace(subject.place)}: ${subject.name ?? 'anonymous'}: ${verdict}\n  ${facts.join(', ')}\n`;
}

export function formatChoice({ runMs, topLevelMs, proposals, blocked }: TaskSelection): string {
  const advice = runMs < SHORT_RUN_MS ? ' That is too short to gain much, so try a larger input.' : '';
  return [
    `The run took ${formatTime(runMs)}.${advice}\n`,
    ...proposals.map((proposal) => {
      const loops = proposal.speculated.map(
        (loop) =>
          `The loop at ${formatPlace({ file: loop.getSourceFile(), start: loop.getStart(), end: loop.end })} ends on a result, and needs @speculate.`,
      );
      const notes = [...loops, ...proposal.notes].map((note) => `  ${note}\n`);
      return formatHead(proposal, 'make it a task', runMs) + notes.join('');
    }),
    ...blocked.map((entry) => {
      const { place, reason, fix } = entry.obstacle;
      return `${formatHead(entry, 'blocked', runMs)}  ${formatPlace(place)}: ${reason}\n${codeFrame(place)}\n  fix: ${fix}\n`;
    }),
    ...(topLevelMs === undefined
      ? []
      : [
          `${formatShare(topLevelMs, runMs)} is outside the program's functions.\n  fix: If a loop at the top level does the work, move its body into a function.\n`,
        ]),
  ].join('\n');
}
