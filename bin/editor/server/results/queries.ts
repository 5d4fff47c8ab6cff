// Answers the page's questions about a study's results, from one reading of its database.
import fs from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { allBlocks } from '../../../../compiler/frontends/gricol/model.js';
import { defaultOutput, findOutput } from '../../../../compiler/frontends/gricol/output.js';
import {
  changeSinceRun,
  formatRows,
  readRows,
  type RunRow,
} from '../../../../runtime/workflows/experiments/results.js';
import { DATABASE_FILE, Store } from '../../../../runtime/workflows/experiments/store.js';
import { columnsFor, type ResultsRoutes } from '../../model/results-protocol.js';
import { convergenceOf, lastSolverOf } from './convergence.js';
import { plotOf } from './plot.js';
import { provenanceOf } from './provenance.js';
import { readStudy } from './study.js';
import { BlockTable, textIn } from './table.js';

const MOST_ROWS = 1000;

function stampOf(folder: string): string {
  const stats = ['', '-wal'].map((ending) =>
    fs.statSync(path.join(folder, DATABASE_FILE + ending), { throwIfNoEntry: false }),
  );
  // Even a reader makes an empty log.
  return [folder, ...stats.map((each) => (each?.size ? `${each.size} ${each.mtimeMs}` : ''))].join();
}

function tablesOf(rows: readonly RunRow[]): Map<string, BlockTable> {
  const byBlock = new Map<string, RunRow[]>();
  for (const row of rows) if (!byBlock.get(row.run.block)?.push(row)) byBlock.set(row.run.block, [row]);
  return new Map([...byBlock].map(([name, own]) => [name, new BlockTable(name, own)]));
}

export function resultsQueries(file: string): ResultsRoutes {
  let read = { folder: '', version: '', tables: new Map<string, BlockTable>() };

  function refresh(): void {
    const folder = fs.existsSync(file)
      ? path.resolve(findOutput(file))
      : path.join(path.dirname(file), defaultOutput(file));
    const version = stampOf(folder);
    if (version === read.version) return;
    const tables = tablesOf(Store.existsIn(folder) ? readRows(folder, { all: true, isBrief: true }) : []);
    read = { folder, version, tables };
  }

  function tableOf(block: string): BlockTable {
    if (!read.tables.has(block)) refresh();
    const table = read.tables.get(block);
    if (!table) throw new Failure(`The block ${block} has no runs yet.`, 'Run the study.');
    return table;
  }

  return {
    'results.overview'() {
      refresh();
      const { folder, version, tables } = read;
      const blocks = allBlocks(readStudy(file)?.study.blocks ?? []);
      return {
        folder,
        version,
        blocks: [...tables.values()].map(({ overview }) => overview),
        cycles: blocks
          .flatMap((each) =>
            each.kind === 'cycle' ? { name: each.name, block: lastSolverOf(each, blocks) } : [],
          )
          .filter(({ block }) => tables.has(block)),
        change: tables.size > 0 && fs.existsSync(file) ? changeSinceRun(folder, file) : undefined,
      };
    },
    'results.rows'({ offset, limit, ...selection }) {
      const table = tableOf(selection.block);
      const all = table.select(selection);
      const rows = all.slice(offset, offset + Math.min(limit, MOST_ROWS)).map((row) => ({
        id: row.run.id,
        status: row.run.status,
        cells: Object.fromEntries(
          columnsFor(table.overview, selection.status).map(({ name }) => [name, textIn(row, name)]),
        ),
      }));
      return { rows, offset, count: all.length };
    },
    'results.export'({ format, ...selection }) {
      const table = tableOf(selection.block);
      const names = columnsFor(table.overview, selection.status).map(({ name }) => name);
      const columns = ['run', ...names, names.includes('status') ? 'run.status' : 'status'];
      return formatRows(table.select(selection), { format, columns });
    },
    'results.plot'(input) {
      const table = tableOf(input.block);
      return plotOf(table.select(input), columnsFor(table.overview, input.status), input);
    },
    'results.convergence'({ cycle, measure }) {
      const study = readStudy(file);
      if (!study) throw new Failure('The study has a mistake.', 'Correct it to see its cycles.');
      if (!read.version) refresh();
      return convergenceOf(study, read.tables, cycle, measure);
    },
    'results.run'({ id }) {
      if (!read.version) refresh();
      if (!Store.existsIn(read.folder)) throw new Failure('The study has no results.', 'Run it.');
      const store = Store.forReading(read.folder);
      try {
        return provenanceOf(store, read.folder, file, id);
      } finally {
        store.close();
      }
    },
  };
}
