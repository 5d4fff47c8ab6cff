import { codeFrame, formatPlace } from '../../diagnostics/format.js';
import { placeOf } from '../../syntax.js';
import { describeAgreement } from '../trials/agreement.js';
import type { Blocked, Proposal } from './choose.js';
import { SHORT_RUN_MS, speedUpOf } from './search.js';
import type { Suggestion } from './suggest.js';
import type { Measurement } from './trials.js';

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
  const { isLoop } = subject.probed;
  const count = `${calls.toLocaleString('en')} ${isLoop ? 'round' : 'call'}${calls === 1 ? '' : 's'}`;
  const facts = [
    formatShare(ms, runMs),
    `${count} of ${formatTime(ms / calls)}`,
    ...(isLoop
      ? []
      : [`${scaled(Math.round(size.bytes + 8 * size.items), ['B', 'kB', 'MB', 'GB'])} in and out`]),
  ];
  return `${formatPlace(subject.place)}: ${subject.name}: ${verdict}\n  ${facts.join(', ')}\n`;
}

function formatProposal(proposal: Proposal, { runMs }: Suggestion): string {
  const { estimate, speculated, serves } = proposal;
  const notes = [
    ...(estimate.isSplit ? ['The calls that it makes of itself are spread over the workers.'] : []),
    ...(serves
      ? [`It shares a loop and data with ${serves.name}, whose later calls would wait for it.`]
      : []),
    ...speculated.map(
      (loop) => `The loop at ${formatPlace(placeOf(loop))} ends on a result, and needs @speculate.`,
    ),
  ];
  return formatHead(proposal, 'make it a task', runMs) + notes.map((note) => `  ${note}\n`).join('');
}

function formatBlocked(entry: Blocked, runMs: number): string {
  const { place, reason, fix } = entry.obstacle;
  return `${formatHead(entry, 'blocked', runMs)}  ${formatPlace(place)}: ${reason}\n${codeFrame(place)}\n  fix: ${fix}\n`;
}

function formatMeasurement(measurement: Measurement, { workers, hasTasks }: Suggestion): string {
  const { beforeMs, afterMs, agreement, isBusy } = measurement;
  const [before, after] = [beforeMs, afterMs].map((ms) => `${(ms / 1000).toFixed(2)} s`);
  const times = `${after} on ${workers} workers, against ${before} ${hasTasks ? 'with the tags that it has' : 'sequentially'}`;
  return [
    `Speed-up: ${speedUpOf(measurement).toFixed(2)} (${times}).`,
    ...(isBusy
      ? ['This machine has no core to spare, so that figure says little. The calls did run side by side.']
      : []),
    ...describeAgreement(agreement),
    '',
  ].join('\n');
}

export function formatSuggestion(suggestion: Suggestion): string {
  const { runMs, topLevelMs, offer, blocked } = suggestion;
  // Loops inside each other often have one cause.
  const causeOf = ({ obstacle }: Blocked): string => `${formatPlace(obstacle.place)} ${obstacle.reason}`;
  const isNew = (entry: Blocked): boolean =>
    blocked.find((other) => causeOf(other) === causeOf(entry)) === entry;
  const advice =
    !offer && runMs < SHORT_RUN_MS ? ' That is too short to gain much, so try a larger input.' : '';
  const topLevel =
    `${formatShare(topLevelMs, runMs)} is outside the program's own functions and loops, as in loading packages or in one call of a package.\n` +
    '  fix: Split that work into parts that need nothing from each other, and loop over those.\n';
  return [
    `The profiled run took ${formatTime(runMs)}.${advice}\n`,
    ...blocked.filter(isNew).map((entry) => formatBlocked(entry, runMs)),
    ...(!offer && topLevelMs > runMs / 2 ? [topLevel] : []),
    ...(offer?.proposals.map((proposal) => formatProposal(proposal, suggestion)) ?? []),
    ...(offer ? [formatMeasurement(offer.measurement, suggestion)] : []),
  ].join('\n');
}
