// What a run passes on to the runs that follow it.
import type { RunRecord } from '../experiments/runs.js';
import type { Values } from '../values.js';
import { type Modules, resultNames } from './modules.js';
import { type Ancestor, pick, type Point } from './points.js';
import type { StudyReport } from './run.js';

/** It has only the `wanted` files. An output hides the input that it has replaced. */
export function asAncestor(
  { id, block, parameters, results, files }: RunRecord,
  wanted: readonly string[],
  inherited: Values = {},
): Ancestor {
  const kept = files
    .filter(({ name }) => wanted.includes(name))
    .map(({ name, size, sha256 }) => [name, { size, sha256 }]);
  return { id, block, values: { ...inherited, ...results, ...parameters }, files: Object.fromEntries(kept) };
}

export function advance(
  { block, compute, keep = {} }: Modules,
  input: Point,
  { run, made }: StudyReport,
): Point {
  const own = resultNames(compute);
  const inherited = pick(
    input.results,
    Object.keys(input.results).filter((name) => !own.includes(name)),
  );
  const qualified = Object.entries(run.results).map(([name, value]) => [`${block}.${name}`, value]);
  const results = { ...inherited, ...run.results, ...Object.fromEntries(qualified) } as Values;
  const ancestors = input.ancestors
    .filter((ancestor) => Object.hasOwn(keep, ancestor.block))
    .map((ancestor): Ancestor => (ancestor.block === block ? { ...ancestor, isOutdated: true } : ancestor));
  if (Object.hasOwn(keep, block)) ancestors.push({ ...asAncestor(run, keep[block], results), staged: made });
  return { results, ancestors, parents: [run.id], isPending: run.status !== 'finished' || undefined };
}
