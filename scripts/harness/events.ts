import { readFileSync } from 'node:fs';

/** A line of the file that `SUPERSCALAR_EVENTS` names. */
export interface CallEvent {
  readonly task: string;
  readonly where: 'worker' | 'main';
  readonly ready?: number;
  readonly start: number;
  readonly end: number;
  readonly batch?: number;
  readonly reason?: string;
  readonly code?: string;
  readonly inherited?: true;
}

export function readEvents(path: string): CallEvent[] {
  const lines = readFileSync(path, 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line) as CallEvent);
}

/** The most calls that were running on workers at one moment. A busy machine lowers it, so it suits upper bounds. */
export function peakOverlap(events: readonly CallEvent[]): number {
  return peakFrom(events, ({ start }) => start);
}

/**
 * The most calls that were running on workers or waiting for a free one, at one moment. It suits lower bounds, since it
 * does not depend on how soon each worker has started.
 */
export function peakReady(events: readonly CallEvent[]): number {
  return peakFrom(events, ({ ready, start }) => ready ?? start);
}

function peakFrom(events: readonly CallEvent[], startOf: (event: CallEvent) => number): number {
  const changes = events
    .filter(({ where }) => where === 'worker')
    .flatMap((event) => [
      { time: startOf(event), by: 1 },
      { time: event.end, by: -1 },
    ])
    .sort((a, b) => a.time - b.time || a.by - b.by);
  let running = 0;
  return changes.reduce((peak, { by }) => Math.max(peak, (running += by)), 0);
}

/** Counts the calls by where they ran: `worker`, or `main` with the reason. */
export function countPlaces(
  events: readonly CallEvent[],
  counts = new Map<string, number>(),
): Map<string, number> {
  for (const { where, reason } of events) {
    const place = where === 'worker' ? where : `main: ${reason}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
  }
  return counts;
}
