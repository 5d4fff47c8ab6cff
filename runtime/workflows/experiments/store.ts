import { existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import path from 'node:path';
import type Database from 'libsql';
import { ExperimentError, type RunRecord } from './runs.js';

export const DATABASE_FILE = 'experiments.db';

/** "SSXD", which tells our databases from other SQLite files. */
const APPLICATION_ID = 0x53535844;
const PATIENCE_MS = 10_000;

/** Entry N takes a database from version N to N + 1. Released entries never change. */
const MIGRATIONS = [
  `CREATE TABLE executions (
     id INTEGER PRIMARY KEY, study TEXT NOT NULL, study_sha256 TEXT NOT NULL, arguments TEXT NOT NULL,
     host TEXT NOT NULL, started TEXT NOT NULL, ended TEXT, status TEXT NOT NULL);
   CREATE TABLE runs (
     number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, block TEXT NOT NULL, status TEXT NOT NULL, error TEXT,
     parameters TEXT NOT NULL, results TEXT NOT NULL, command TEXT, fingerprint TEXT,
     host TEXT NOT NULL, started TEXT NOT NULL, seconds REAL,
     made_by INTEGER REFERENCES executions, last_used_by INTEGER REFERENCES executions);
   CREATE INDEX runs_by_block ON runs (block);
   CREATE TABLE files (
     run TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, sha256 TEXT NOT NULL,
     PRIMARY KEY (run, role, name)) WITHOUT ROWID;
   CREATE TABLE parents (run TEXT NOT NULL, parent TEXT NOT NULL, PRIMARY KEY (run, parent)) WITHOUT ROWID;`,
];

const SAVE_RUN = `
  INSERT INTO runs (id, block, status, error, parameters, results, command, fingerprint, host, started, seconds,
    made_by, last_used_by)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?12)
  ON CONFLICT (id) DO UPDATE SET status = ?3, error = ?4, parameters = ?5, results = ?6, command = ?7,
    fingerprint = ?8, host = ?9, started = ?10, seconds = ?11, last_used_by = ?12,
    made_by = iif(started = ?10, made_by, ?12)`;

// A patch leaves out the members that are null.
const READ_RUNS = `
  SELECT json_patch('{}', json_object('id', id, 'block', block, 'status', status, 'error', error,
    'command', json(command), 'fingerprint', fingerprint, 'host', host, 'started', started, 'seconds', seconds,
    'files', (SELECT json_group_array(json_object('name', name, 'role', role, 'size', size, 'sha256', sha256))
      FROM files WHERE run = runs.id),
    'parents', (SELECT json_group_array(parent) FROM parents WHERE run = runs.id))) AS run, parameters, results
  FROM runs`;

export interface RunFilter {
  readonly id?: string | undefined;
  readonly block?: string | undefined;
  readonly status?: RunRecord['status'] | undefined;
  /** Only the runs that the latest execution of a study made or used. */
  readonly last?: boolean | undefined;
}

/** The add-on is loaded only here, since a worker that has loaded one runs no call that writes files. */
function connect(file: string): Database.Database {
  const require = createRequire(import.meta.url);
  try {
    require.resolve('libsql');
  } catch {
    throw new ExperimentError(
      'The database of a study needs the package libsql, which is not installed.',
      'Run `npm install libsql` where superscalar is installed.',
    );
  }
  const Connection = require('libsql') as typeof Database;
  return new Connection(file);
}

/** The experiment database in a folder of results. */
export class Store {
  readonly #file: string;
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  #lock: Database.Database | undefined;
  #execution: number | null = null;

  static existsIn(folder: string): boolean {
    return existsSync(path.join(folder, DATABASE_FILE));
  }

  constructor(folder: string) {
    this.#file = path.join(folder, DATABASE_FILE);
    try {
      mkdirSync(folder, { recursive: true });
      this.#database = connect(this.#file);
      this.#database.exec(`PRAGMA busy_timeout = ${PATIENCE_MS}; PRAGMA synchronous = NORMAL`);
      this.#migrate();
    } catch (error) {
      if (error instanceof ExperimentError) throw error;
      throw new ExperimentError(
        `Cannot open the experiment database ${this.#file}: ${(error as Error).message}.`,
        'Check that the folder can be written to, and that nothing else has that name.',
      );
    }
  }

  /** Later runs are credited to this execution. Only one can be under way in a folder. */
  beginExecution(study: string, sha256: string, given: readonly string[]): void {
    // The system releases SQLite's lock however the process ends.
    this.#lock = connect(path.join(path.dirname(this.#file), 'running.lock'));
    try {
      this.#lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    } catch {
      throw new ExperimentError(
        `Another study is running in ${path.dirname(this.#file)}.`,
        'Wait for it to end, or give this one another folder with --output.',
      );
    }
    this.#run(`UPDATE executions SET status = 'interrupted' WHERE status = 'running'`);
    const { lastInsertRowid } = this.#run(
      `INSERT INTO executions (study, study_sha256, arguments, host, started, status) VALUES (?, ?, ?, ?, ?, 'running')`,
      [study, sha256, JSON.stringify(given), hostname(), new Date().toISOString()],
    );
    this.#execution = Number(lastInsertRowid);
  }

  endExecution(status: 'finished' | 'failed'): void {
    const values = [status, new Date().toISOString(), this.#execution];
    this.#run('UPDATE executions SET status = ?, ended = ? WHERE id = ?', values);
  }

  /** Replaces any run of the same block and parameters, which keeps its place in the order. */
  save(run: RunRecord): void {
    this.#inTransaction(() => {
      this.#run(SAVE_RUN, [
        run.id,
        run.block,
        run.status,
        run.error ?? null,
        JSON.stringify(run.parameters),
        JSON.stringify(run.results),
        run.command ? JSON.stringify(run.command) : null,
        run.fingerprint ?? null,
        run.host,
        run.started,
        run.seconds ?? null,
        this.#execution,
      ]);
      this.#run('DELETE FROM files WHERE run = ?', [run.id]);
      this.#run('DELETE FROM parents WHERE run = ?', [run.id]);
      for (const { role, name, size, sha256 } of run.files)
        this.#run('INSERT INTO files VALUES (?, ?, ?, ?, ?)', [run.id, role, name, size, sha256]);
      for (const parent of run.parents)
        this.#run('INSERT OR IGNORE INTO parents VALUES (?, ?)', [run.id, parent]);
    });
  }

  /** In the order in which they were first recorded. */
  *runs(filter: RunFilter = {}): Generator<RunRecord> {
    const columns = (['id', 'block', 'status'] as const).filter((column) => filter[column] !== undefined);
    const tests = columns.map((column) => `${column} = ?`);
    if (filter.last) tests.push('last_used_by = (SELECT max(id) FROM executions)');
    // A statement that is being iterated cannot be shared.
    const query = this.#database.prepare(`${READ_RUNS} WHERE ${tests.join(' AND ') || 1} ORDER BY number`);
    for (const row of query.iterate(columns.map((column) => filter[column]))) {
      const { run, parameters, results } = row as Record<string, string>;
      yield { ...JSON.parse(run), parameters: JSON.parse(parameters), results: JSON.parse(results) };
    }
  }

  blocks(): string[] {
    const rows = this.#database.prepare('SELECT block FROM runs GROUP BY block ORDER BY min(number)').all();
    return rows.map((row) => (row as { block: string }).block);
  }

  close(): void {
    // So that the one file is complete, and can be copied alone.
    if (this.#statements.size > 0) this.#database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    this.#database.close();
    this.#lock?.close();
  }

  #migrate(): void {
    const ask = (query: string): number => (this.#database.prepare(query).raw().all() as number[][])[0][0];
    const isNew = ask('SELECT count(*) FROM sqlite_schema') === 0;
    if (!isNew && ask('PRAGMA application_id') !== APPLICATION_ID)
      throw new ExperimentError(`${this.#file} is not an experiment database.`, 'Choose another folder.');
    const version = ask('PRAGMA user_version');
    if (version > MIGRATIONS.length) {
      throw new ExperimentError(
        `${this.#file} has version ${version} of the schema, and this release reads up to ${MIGRATIONS.length}.`,
        'Upgrade superscalar.',
      );
    }
    if (version === MIGRATIONS.length) return;
    this.#database.exec('PRAGMA journal_mode = WAL');
    this.#inTransaction(() => {
      // Another process may have got here first.
      for (const migration of MIGRATIONS.slice(ask('PRAGMA user_version'))) this.#database.exec(migration);
      this.#database.exec(
        `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`,
      );
    });
  }

  #run(text: string, values: unknown[] = []): Database.RunResult {
    if (!this.#statements.has(text)) this.#statements.set(text, this.#database.prepare(text));
    return this.#statements.get(text)!.run(values);
  }

  #inTransaction(action: () => void): void {
    this.#database.exec('BEGIN IMMEDIATE');
    try {
      action();
      this.#database.exec('COMMIT');
    } finally {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
    }
  }
}
