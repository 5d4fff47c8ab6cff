// How the rounds of a cycle close in on what it looks for.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { StudyReading } from '../../../../compiler/frontends/gricol/index.js';
import {
  allBlocks,
  type CycleBlock,
  solversBefore,
  type StudyBlock,
} from '../../../../compiler/frontends/gricol/model.js';
import type { RunRow } from '../../../../runtime/workflows/experiments/results.js';
import { ExperimentError } from '../../../../runtime/workflows/experiments/runs.js';
import { measure as evaluateNumber } from '../../../../runtime/workflows/gricol/expression.js';
import type { Values } from '../../../../runtime/workflows/values.js';
import type { CycleConvergence } from '../../model/results-protocol.js';
import { thinned } from './plot.js';
import { type BlockTable, textIn } from './table.js';

const MOST_SERIES = 8;

function numberFrom(expression: string, values: Values): number | undefined {
  try {
    return evaluateNumber(expression, values);
  } catch (error) {
    if (error instanceof ExperimentError) return undefined;
    throw error;
  }
}

function grouped(rows: readonly RunRow[], keyOf: (row: RunRow) => string): [string, RunRow[]][] {
  const groups = new Map<string, RunRow[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return [...groups];
}

export function lastSolverOf(cycle: CycleBlock, all: readonly StudyBlock[]): string {
  return solversBefore({ ...cycle, after: [cycle.repeat] }, all)[0];
}

export function convergenceOf(
  { study, flow }: StudyReading,
  tables: ReadonlyMap<string, BlockTable>,
  name: string,
  wanted: string | undefined,
): CycleConvergence {
  const blocks = allBlocks(study.blocks);
  const cycle = blocks.find((each): each is CycleBlock => each.kind === 'cycle' && each.name === name);
  const table = cycle && tables.get(lastSolverOf(cycle, blocks));
  if (!table) throw new Failure(`The cycle ${name} has no runs yet.`, 'Run the study.');
  const { counter, until, repeat } = cycle;
  const rows = table.rows.filter(({ run }) => run.status === 'finished');
  const valueOf = (expression: string, { values }: RunRow): number | undefined =>
    numberFrom(expression, { ...study.constants, ...values });

  const ranking = repeat.lowest ?? repeat.highest;
  const [, tested, limit] = /^([^<>=]+?)\s*[<>]=?\s*([^<>=]+)$/.exec(until?.trim() ?? '') ?? [];
  const { columns } = table.overview;
  const varying = (kind: string): string[] =>
    columns.flatMap((each) =>
      each.kind === kind && each.isNumeric && each.name !== counter ? each.name : [],
    );
  const measures = [
    ...new Set([tested ?? [], ranking ?? [], varying('result'), varying('parameter')].flat()),
  ].filter((each) => rows.length > 0 && valueOf(each, rows[0]) !== undefined);
  const measure = measures.find((each) => each === wanted) ?? measures.at(0);
  if (measure === undefined)
    throw new Failure(`The cycle ${name} has no finished run with a number to show.`, '');

  const changing = [counter, ...Object.keys({ ...cycle.start, ...cycle.next })];
  const entering = columns.filter(
    (each) =>
      each.kind === 'parameter' &&
      each.values?.length !== 1 &&
      flow.within.get(name)!.includes(each.name) &&
      !changing.includes(each.name) &&
      !each.name.startsWith(`${name}.`),
  );
  const naming = entering.filter(
    ({ factor }, i) => entering.findIndex((each) => each.factor === factor) === i,
  );
  const series = grouped(rows, (row) =>
    naming.map((each) => `${each.name}=${textIn(row, each.name)}`).join(', '),
  );
  const shown = series.slice(0, MOST_SERIES);
  const isRanked = ranking !== undefined && measures.includes(ranking);
  const rankOf = (row: RunRow): number =>
    (repeat.lowest === undefined ? -1 : 1) * (valueOf(ranking!, row) ?? NaN);
  const rounds = shown.flatMap(([label, own]) =>
    grouped(own, (row) => textIn(row, counter)).flatMap(([round, members]) => {
      const counted = isRanked
        ? [members.reduce((best, row) => (rankOf(row) < rankOf(best) ? row : best))]
        : members;
      const values = counted.flatMap((row) => valueOf(measure, row) ?? []);
      const value = values.reduce((sum, each) => sum + each, 0) / values.length;
      return values.length > 0 ? { id: counted[0].run.id, series: label, round: Number(round), value } : [];
    }),
  );
  const runs = shown.flatMap(([label, own], line) =>
    own.flatMap((row) => {
      const y = valueOf(measure, row);
      return y === undefined
        ? []
        : { id: row.run.id, x: Number(textIn(row, counter)), y, colour: label, line };
    }),
  );
  return {
    counter,
    measure,
    measures,
    target: measure === tested ? numberFrom(limit, study.constants) : undefined,
    until,
    summary: isRanked ? 'best' : 'mean',
    rounds: rounds.sort((a, b) => a.round - b.round),
    runs: thinned(runs),
    seriesCount: series.length,
  };
}
