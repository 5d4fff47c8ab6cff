import type { WorkerPlan, Progress, Pulse, WorkerRecord } from './protocol.js';

/** Long enough for clocks that differ a little. */
const SILENCE_MS = 120_000;

export interface WorkerSite {
  readonly id: string;
  readonly folder: string;
  readonly launcher: string;
}

/** One way to have a worker run: as a process, or as a job. It lasts for one request. */
export interface WorkerRunner {
  rehearse(slots: number | undefined): void;
  start(plan: WorkerPlan, site: WorkerSite): Promise<Pick<WorkerRecord, 'job' | 'process'>>;
  progress(record: WorkerRecord, pulse: Pulse | undefined): Progress;
  kill(record: WorkerRecord): void;
}

/** For a worker about which no system can be asked. */
export function progressByPulse(pulse: Pulse | undefined): Progress {
  if (pulse === undefined) return { phase: 'queued' };
  return { phase: pulse.exitCode === undefined && Date.now() - pulse.at < SILENCE_MS ? 'running' : 'over' };
}
