// What a study's sweeps and tables would give, while it is being designed.
import fs from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../compiler/diagnostics/failure.js';
import type { StudyReading } from '../../../compiler/frontends/gricol/index.js';
import { allBlocks } from '../../../compiler/frontends/gricol/model.js';
import { defaultOutput } from '../../../compiler/frontends/gricol/output.js';
import { inferRunCounts, type RunCount } from '../../../compiler/frontends/gricol/run-counts.js';
import { ExperimentError, runFolder } from '../../../runtime/workflows/experiments/runs.js';
import { RECEIPT, resultNames, STDERR, STDOUT } from '../../../runtime/workflows/gricol/modules.js';
import { countRuns, sweep } from '../../../runtime/workflows/gricol/sweep.js';
import { namesOf, trialFolder } from '../../../runtime/workflows/gricol/trial.js';
import { type ColumnType, readTable } from '../../../runtime/workflows/tables/table.js';
import { NAME, numberOf, plainOf, textOf, type Values } from '../../../runtime/workflows/values.js';
import { resultsOf } from '../model/gricol/expressions.js';
import { readStudy } from '../model/gricol/study.js';
import type { RowsPreview, StudyRoutes, TablePreview } from '../model/study-protocol.js';
import { itemsOf } from '../model/yaml/data.js';
import { printFlow } from '../model/yaml/print.js';
import type { EditorContext, RouteHandlers } from './context.js';
import { checkText } from './document.js';

const SHOWN_ROWS = 50;
const MOST_LEVELS = 1000;
const MOST_TABLE_BYTES = 32 << 20;
/** Above this, runs are counted by multiplying and not by listing them, so that typing never waits. */
const MOST_LISTED = 20_000;
const RUNS_LOOKED_AT = 100;

/** The study with nothing left of its computations but their results, whose mistakes do not change its sweeps. */
function withoutComputations(text: string): string {
  const { data = {}, blocks = [] } = readStudy(text) ?? {};
  for (const { kind, body } of blocks.values()) {
    if (kind !== 'solver') continue;
    const compute = { command: ['true'], results: [...new Set(itemsOf(body.compute).flatMap(resultsOf))] };
    Object.assign(body, { select: undefined, replace: undefined, compute });
  }
  return printFlow(data);
}

function countsOf({ study, flow }: StudyReading): Map<string, RunCount> {
  const products = countRuns([...flow.sweeps.values()], study.constants);
  if ([...products.values()].reduce((sum, count) => sum + count, 0) <= MOST_LISTED)
    return inferRunCounts(study, flow);
  const counts = new Map<string, RunCount>();
  const blocks = new Map(study.blocks.map((block) => [block.name, block]));
  for (const [name, { fedBy = [], zip, parameters, where, table }] of flow.sweeps) {
    const { after = [] } = blocks.get(name) ?? {};
    const holes = Array.from(
      JSON.stringify([zip, parameters]).matchAll(/\$\{([^}]*)/g),
      ([, inside]) => inside,
    );
    const isFed = after.length === 0 || (fedBy.length > 0 && fedBy.every((each) => counts.has(each)));
    if (
      !blocks.has(name) ||
      !isFed ||
      table?.from ||
      !holes.every((each) => Object.hasOwn(study.constants, each))
    )
      continue;
    const isMost = where !== undefined || after.some(({ from }) => counts.get(from)?.isMost ?? true);
    counts.set(name, { count: products.get(name), isMost });
  }
  return counts;
}

function previewOf(names: readonly string[], rows: readonly Values[]): RowsPreview {
  const shown = rows.slice(0, SHOWN_ROWS).map((row) => names.map((name) => textOf(row[name])));
  return { names, rows: shown, count: rows.length };
}

function previewTable(...given: Parameters<typeof readTable>): TablePreview {
  const { names, rows, doubts } = readTable(...given);
  const columns = names.map((name) => rows.map((row) => row[name]).filter((value) => value !== ''));
  const types = columns.map((values, i): ColumnType => {
    const stated = given[0].columns?.[names[i]];
    if (stated) return stated;
    if (values.every((value) => typeof plainOf(value) === 'boolean')) return 'boolean';
    const isNumbers = values.every((value) => typeof value !== 'string' && numberOf(value) !== undefined);
    const hasCodes = values.some((value) => typeof value === 'string' && numberOf(value) !== undefined);
    return isNumbers || (doubts.has(names[i]) && !hasCodes) ? 'number' : 'text';
  });
  const levels = columns.map((values) => [...new Set(values.map(textOf))]);
  return {
    ...previewOf(names, rows),
    types,
    levels: levels.every((each) => each.length <= MOST_LEVELS) ? levels : undefined,
    doubts: Array.from(doubts.values(), ({ message, fix }) => ({ message, fix })),
  };
}

/** The newest of a few, since a block may have a million. */
function recentRun(folders: readonly string[]): string | undefined {
  const runs = folders
    .filter((folder) => fs.existsSync(folder))
    .flatMap((folder) => {
      const listing = fs.opendirSync(folder);
      const entries = Array.from({ length: RUNS_LOOKED_AT }, () => listing.readSync());
      listing.closeSync();
      return entries.flatMap((entry) => (entry?.isDirectory() ? path.join(folder, entry.name) : []));
    });
  const timeOf = (run: string): number => fs.statSync(run, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return runs.sort((a, b) => timeOf(b) - timeOf(a))[0];
}

/** The likeliest to hold results come first: what was printed, then the newest. Empty ones come last. */
function filesOf(run: string): string[] {
  const files = fs.readdirSync(run).flatMap((name) => {
    const stats = fs.lstatSync(path.join(run, name), { throwIfNoEntry: false });
    if (!stats?.isFile() || name === RECEIPT) return [];
    return {
      name,
      time: stats.mtimeMs,
      rank: stats.size === 0 ? 3 : name === STDERR ? 2 : Number(name !== STDOUT),
    };
  });
  return files.sort((a, b) => a.rank - b.rank || b.time - a.time).map(({ name }) => name);
}

export function studyRoutes({ file, folder }: EditorContext): RouteHandlers<StudyRoutes> {
  function read(text: string): StudyReading | undefined {
    const attempt = (each: string): StudyReading | undefined => {
      const { model, problems } = checkText(file, each);
      return problems.some(({ severity }) => severity === 'error') ? undefined : (model as StudyReading);
    };
    return attempt(text) ?? attempt(withoutComputations(text));
  }

  return {
    'study.preview'({ text }) {
      const reading = read(text);
      if (!reading) return {};
      const counts = countsOf(reading);
      const solvers = allBlocks(reading.study.blocks).filter((block) => block.kind === 'solver');
      return Object.fromEntries(
        solvers.map(({ name, compute }) => [
          name,
          {
            runs: counts.get(name),
            parameters: namesOf(reading.flow.sweeps.get(name)!),
            results: resultNames(compute),
          },
        ]),
      );
    },
    'study.sweep'({ text, block }) {
      const { study, flow } = read(text) ?? {};
      const planned = flow?.sweeps.get(block);
      if (!study || !planned) return null;
      try {
        if (countRuns([{ ...planned, fedBy: [] }], study.constants).get(block)! > MOST_LISTED) return null;
        return previewOf(
          namesOf(planned),
          sweep(planned, { constants: study.constants, parameters: {}, settled: {} }),
        );
      } catch (error) {
        if (error instanceof ExperimentError) return null;
        throw error;
      }
    },
    'study.sample'({ output: named, block }) {
      if (!NAME.test(block)) return null;
      const output = path.resolve(folder.root, named || defaultOutput(file));
      const run = recentRun([trialFolder(output), output].map((each) => runFolder(each, block, '')));
      if (run === undefined) return null;
      return { folder: run, files: filesOf(folder.admit(run)) };
    },
    'table.preview'({ table, data }) {
      const bytes =
        data === undefined
          ? folder.read(table.file, MOST_TABLE_BYTES + 1).contents
          : Buffer.from(data, 'base64');
      try {
        return previewTable(table, bytes);
      } catch (error) {
        throw error instanceof ExperimentError ? new Failure(error.message, error.fix) : error;
      }
    },
    'files.write'({ path: name, data, replaces }) {
      const real = folder.resolve(name);
      const isFree = !fs.existsSync(real) || (real !== file && fs.readFileSync(real, 'base64') === replaces);
      if (!isFree)
        throw replaces === undefined
          ? new Failure(`${name} is there already.`, 'Choose another name.')
          : new Failure(
              `${name} has been changed elsewhere.`,
              'It is left as it is. Open it again to change it.',
            );
      if (data === undefined) folder.remove(name);
      else folder.write(name, Buffer.from(data, 'base64'));
      return {};
    },
  };
}
