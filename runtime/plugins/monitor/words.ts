import { MAIN, type Outline, type Place, type RunFacts } from './run.js';

export function formatTime(ms: number): string {
  if (ms >= 120_000) return `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`;
  if (ms >= 999.5) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
  if (ms > 0 && ms < 0.9995) return `${Math.round(1000 * ms)} µs`;
  return `${ms.toFixed(ms > 0 && ms < 10 ? 1 : 0)} ms`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

export function formatShare(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatPlace({ file, line }: Place): string {
  return line > 0 ? `${file}:${line}` : file;
}

/** The remote host that a worker is on, if any. */
export function hostOf(worker: number, hosts: RunFacts['hosts'] = []): RunFacts['hosts'][number] | undefined {
  return hosts.findLast(({ first, workers }) => worker >= first && worker < first + workers);
}

export function workerName(worker: number, hosts?: RunFacts['hosts']): string {
  const host = hostOf(worker, hosts);
  if (host) return `${host.name} ${worker - host.first + 1}`;
  return worker === MAIN ? 'main thread' : `worker ${worker + 1}`;
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Keeps the end. */
export function shortenStart(text: string, length: number): string {
  return text.length > length ? `…${text.slice(1 - length)}` : text;
}

/** The numbered lines of source within `distance` of a place, without their common indentation. */
export function linesAround(
  { sources }: Pick<Outline, 'sources'>,
  place: Place,
  distance: number,
): [number, string][] {
  const all = sources.find(({ file }) => file === place.file)?.lines ?? [];
  const near = all.filter(([line]) => Math.abs(line - place.line) <= distance);
  const indent = near.reduce(
    (least, [, text]) => (text ? Math.min(least, text.search(/\S|$/)) : least),
    Infinity,
  );
  return near.map(([line, text]) => [line, text.slice(indent)]);
}
