// The processor time of whole commands, which depends less on the machine's other work than their wall time does.
import { execFileSync } from 'node:child_process';
import { median } from './measure.js';

export interface TimedCommand {
  /** The arguments of Node. */
  readonly args: readonly string[];
  /** Comes before each run. */
  readonly before?: () => void;
}

export interface Times {
  /** Of all its threads and processes. */
  readonly cpuMs: number;
  readonly wallMs: number;
}

function timeOnce({ args, before }: TimedCommand, cwd: string): Times {
  before?.();
  const start = performance.now();
  // Node cannot tell what its children have used, and the shell can.
  const printed = execFileSync('sh', ['-c', '"$@" >/dev/null && times', 'sh', process.execPath, ...args], {
    cwd,
    encoding: 'utf8',
  });
  const wallMs = performance.now() - start;
  const seconds = [...printed.matchAll(/(\d+)m([\d.,]+)s/g)].map(
    ([, minutes, rest]) => 60 * Number(minutes) + Number(rest.replace(',', '.')),
  );
  return { cpuMs: 1000 * seconds.reduce((sum, each) => sum + each), wallMs };
}

/** Medians. The commands take turns, so that a drift in the machine's speed touches all alike. */
export function timeCommands<Name extends string>(
  commands: Record<Name, TimedCommand>,
  cwd: string,
  repeats: number,
): Record<Name, Times> {
  const entries = Object.entries<TimedCommand>(commands);
  const rounds = Array.from({ length: repeats }, () => entries.map(([, command]) => timeOnce(command, cwd)));
  const medianOf = (index: number, key: keyof Times): number =>
    median(rounds.map((round) => round[index][key]));
  const times = entries.map(([name], index) => [
    name,
    { cpuMs: Math.round(medianOf(index, 'cpuMs')), wallMs: Math.round(medianOf(index, 'wallMs')) },
  ]);
  return Object.fromEntries(times) as Record<Name, Times>;
}
