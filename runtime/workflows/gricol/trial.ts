// `--try`: takes one point through a study, as far as one block.
import path from 'node:path';
import type { PlannedSweep } from './plan.js';
import type { Sweep } from './sweep.js';

/** Behind a barrier, a trial's runs differ from the study's of the same parameters, so they are kept apart. */
export function trialFolder(output: string): string {
  return path.join(output, 'trial');
}

export function namesOf({ zip = [], parameters = {}, table, rows }: Sweep): string[] {
  return [rows?.[0] ?? table?.columns ?? {}, ...zip, parameters].flatMap(Object.keys);
}

/**
 * Leaves one run to each of the `blocks` and to each that leads to them. A given value goes to the last of those which
 * sweeps it, since a later block may sweep a name anew.
 */
export function narrow(
  sweeps: readonly PlannedSweep[],
  blocks: readonly string[],
  given: ReadonlyMap<string, string>,
): PlannedSweep[] {
  const needed = new Set(blocks);
  for (const name of needed)
    for (const earlier of sweeps.find(({ block }) => block === name)!.follows ?? []) needed.add(earlier);
  const lastWith = (name: string): PlannedSweep | undefined =>
    sweeps.findLast((each) => needed.has(each.block) && namesOf(each).includes(name));
  return sweeps.map((each) => ({
    ...each,
    only:
      needed.has(each.block) && Object.fromEntries([...given].filter(([name]) => lastWith(name) === each)),
  }));
}
