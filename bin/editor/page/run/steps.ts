// Joins the counts of a run and of a forecast to the steps of the drawing, and puts them in words.
import type { Completeness } from '../../../../runtime/plugins/monitor/completeness.js';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import type { CallSummary, LaunchStatus, StepForecast, StepProgress } from '../../model/run-protocol.js';
import type { DiagramNode } from '../canvas/diagram.js';
import { opened } from '../state/document.js';

export const LAUNCH_LOOKS: Record<LaunchStatus['state'], readonly [colour: string, word: string]> = {
  running: ['running', 'Running'],
  stopping: ['interrupted', 'Stopping'],
  finished: ['returned', 'Finished'],
  failed: ['threw', 'Failed'],
  stopped: ['interrupted', 'Stopped'],
  interrupted: ['interrupted', 'Interrupted'],
};

export const isStudy = (): boolean => opened.get().language === 'gricol';
export const callNoun = (): string => (isStudy() ? 'run' : 'job');

/** The jobs of a component's workflow are named after the component. */
export const drawnName = (step: string): string => step.split('.')[0];

export function sumOf<Key extends string>(parts: readonly Readonly<Record<Key, number>>[], key: Key): number {
  return parts.reduce((sum, each) => sum + each[key], 0);
}

export function totalProgress(
  steps: readonly StepProgress[],
): Completeness & Record<'running' | 'reused', number> {
  const [done, failed, total, running, reused] = (
    ['done', 'failed', 'total', 'running', 'reused'] as const
  ).map((key) => sumOf(steps, key));
  return { done, failed, total, running, reused, isEstimate: steps.some(({ isEstimate }) => isEstimate) };
}

export function lineOf({ span }: DiagramNode, text: string): number {
  return text.slice(0, span?.start).split('\n').length;
}

const NEVER_DONE = /^(it has not finished before|no earlier run of it has succeeded)$/;

/** Clauses, the commonest first. */
export function reasonsOf(steps: readonly StepForecast[]): string[] {
  const counts = new Map<string, number>();
  for (const { why, count } of steps.flatMap(({ reasons }) => reasons)) {
    const words = why.replace(NEVER_DONE, 'not done yet');
    counts.set(words, (counts.get(words) ?? 0) + count);
  }
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([why, count]) => (counts.size > 1 ? `${why} (${formatCount(count)})` : why));
}

/** A study's error ends with the last lines of the program's stderr, each behind a bar. */
export function partsOfError({ error = '', output = '' }: CallSummary): { problem: string; log: string } {
  const [problem, ...printed] = error.split('\n');
  const lines = [output.trimEnd(), ...printed.map((line) => line.replace(/^ +\| ?/, ''))];
  return { problem: problem || 'It has failed.', log: lines.join('\n').trim() };
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${ms < 950 ? (ms / 1000).toFixed(ms < 95 ? 2 : 1) : seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatMoment(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
