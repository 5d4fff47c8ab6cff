// The resources of a job or a run, as users write them. Each reader gives undefined for what it does not understand.
export type { Resources } from '../shared/resources.js';

const MOST_CORES = 65_536;

export const CORES_RULE = 'Give a whole number from 1.';
export const MEMORY_RULE = 'Give a size with its unit, such as 500MB or 16GB.';
export const DURATION_RULE = 'Give seconds, or a time such as 90s, 20min, 2h or 1:30:00.';

const GIGABYTES: Readonly<Record<string, number>> = { k: 1e-6, m: 1e-3, g: 1, t: 1e3 };
const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** The sizes of the thread pools that numerical libraries would otherwise make as large as the machine. */
const THREAD_VARIABLES = [
  'OMP_NUM_THREADS',
  'OPENBLAS_NUM_THREADS',
  'MKL_NUM_THREADS',
  'NUMEXPR_NUM_THREADS',
  'VECLIB_MAXIMUM_THREADS',
];

function positive(amount: number): number | undefined {
  return amount > 0 && amount < Infinity ? amount : undefined;
}

export function readCores(text: string): number | undefined {
  const cores = Number(text);
  return Number.isInteger(cores) && cores <= MOST_CORES ? positive(cores) : undefined;
}

/** In GB. */
export function readMemory(text: string): number | undefined {
  const [, amount, unit = '', binary] = /^(\d*\.?\d+) *([kmgt])(i?)b?$/i.exec(text.trim()) ?? [];
  const scale = binary ? 1.024 ** ('kmgt'.indexOf(unit.toLowerCase()) + 1) : 1;
  return positive(Number(amount) * GIGABYTES[unit.toLowerCase()] * scale);
}

/** In seconds. */
export function readDuration(text: string): number | undefined {
  const clock = /^(\d+):([0-5]\d):([0-5]\d)$/.exec(text.trim());
  if (clock) return positive(clock.slice(1).reduce((sum, part) => 60 * sum + Number(part), 0));
  const units = /^(\d*\.?\d+) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)?$/i;
  const [, amount, unit = 's'] = units.exec(text.trim()) ?? [];
  return positive(Number(amount) * SECONDS[unit[0].toLowerCase()]);
}

/**
 * For a program that has been given its cores. Open MPI would pin the ranks of every job to the same first cores, and
 * count only physical ones.
 */
export function threadVariables(cores: number): Record<string, string> {
  return {
    ...Object.fromEntries(THREAD_VARIABLES.map((name) => [name, String(cores)])),
    OMPI_MCA_hwloc_base_binding_policy: 'none',
    OMPI_MCA_rmaps_base_oversubscribe: '1',
    PRTE_MCA_hwloc_default_binding_policy: 'none',
    PRTE_MCA_rmaps_default_mapping_policy: ':oversubscribe',
  };
}
