import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import type Database from 'libsql';
import { isWritten, type PlainValue, type PlainValues, plainValues, type Values } from '../values.js';
import { ExperimentError, runFolder, type RunRecord } from './runs.js';
import { isSameStudy, type StudyExecution, supersedes } from './superseding.js';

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
  `ALTER TABLE runs ADD written TEXT;
   ALTER TABLE runs ADD reads TEXT;
   ALTER TABLE executions ADD blocks TEXT;
   ALTER TABLE executions ADD complete INTEGER;
   UPDATE executions SET complete = status = 'finished';
   CREATE INDEX children ON parents (parent);`,
];

const SAVE_RUN = `
  INSERT INTO runs (id, block, status, error, parameters, results, command, fingerprint, host, started, seconds,
    made_by, last_used_by, written, reads)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, ?12, ?13, ?14)
  ON CONFLICT (id) DO UPDATE SET status = ?3, error = ?4, parameters = ?5, results = ?6, command = ?7,
    fingerprint = ?8, host = ?9, started = ?10, seconds = ?11, last_used_by = ?12, written = ?13, reads = ?14,
    made_by = iif(started = ?10, made_by, ?12)`;

// The runs of studies that came from a superseded run, or from one that has since been made again.
const SUPERSEDE_DESCENDANTS = `
  WITH RECURSIVE outdated (id) AS (
    SELECT child.id FROM runs AS child JOIN parents ON run = child.id JOIN runs AS source ON source.id = parent
    WHERE child.last_used_by < ?1 AND (source.status = 'superseded' OR source.made_by > child.last_used_by)
    UNION SELECT run FROM outdated JOIN parents ON parent = outdated.id)
  UPDATE runs SET status = 'superseded' WHERE id IN outdated AND last_used_by < ?1`;

// A patch leaves out the members that are null.
const READ_RUNS = `
  SELECT json_patch('{}', json_object('id', id, 'block', block, 'status', status, 'error', error,
    'command', json(command), 'fingerprint', fingerprint, 'host', host, 'started', started, 'seconds', seconds,
    'files', (SELECT json_group_array(json_object('name', name, 'role', role, 'size', size, 'sha256', sha256))
      FROM files WHERE run = runs.id),
    'parents', (SELECT json_group_array(parent) FROM parents WHERE run = runs.id))) AS run, parameters, results, written
  FROM runs`;

const READ_BRIEF_RUNS = `
  SELECT json_patch('{"files":[],"parents":[]}', json_object('id', id, 'block', block, 'status', status, 'error', error,
    'host', host, 'started', started, 'seconds', seconds)) AS run, parameters, results, written
  FROM runs`;

const FILTER_TESTS = {
  id: 'id = ?',
  block: 'block = ?',
  status: 'status = ?',
  after: 'id IN (SELECT run FROM parents WHERE parent = ?)',
  before: `id IN (WITH RECURSIVE earlier (id) AS (
    SELECT parent FROM parents WHERE run = ? UNION SELECT parent FROM earlier JOIN parents ON run = earlier.id)
    SELECT id FROM earlier)`,
};

export interface RunFilter {
  readonly id?: string | undefined;
  readonly block?: string | undefined;
  readonly status?: RunRecord['status'] | undefined;
  /** Only the runs that the latest execution of a study made or used. */
  readonly last?: boolean | undefined;
  /** Without a status, superseded runs are left out unless this is set. */
  readonly all?: boolean | undefined;
  /** Only those with a parameter that has a spelling of its own. */
  readonly isWritten?: boolean;
  /** Only those that this run led straight to, or all that led to this one. */
  readonly after?: string;
  readonly before?: string;
  /** Without their files, parents and commands, which is quicker. */
  readonly isBrief?: boolean | undefined;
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

/** The parameters are stored as plain values, with the spellings of those that have one of their own beside them. */
function spellingsOf(parameters: Values): Record<string, string> | undefined {
  const entries = Object.entries(parameters).flatMap(([name, value]) =>
    isWritten(value) ? [[name, value.written]] : [],
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A run as programs and `results` are given it. */
export interface Run extends RunRecord {
  readonly parameters: PlainValues;
  /** How the study spelled those parameters that JavaScript spells otherwise, such as `3.10`. */
  readonly written?: Readonly<Record<string, string>>;
  /** Where its files are. */
  readonly folder: string;
}

export function publish(run: RunRecord, output: string): Run {
  const written = spellingsOf(run.parameters);
  const folder = runFolder(output, run.block, run.id);
  return { ...run, parameters: plainValues(run.parameters), ...(written && { written }), folder };
}

function withSpellings(parameters: string, written: string | null): Values {
  const values = JSON.parse(parameters) as Record<string, PlainValue | object>;
  for (const [name, text] of Object.entries(JSON.parse(written ?? '{}') as object))
    values[name] = { written: text, value: values[name] };
  return values as Values;
}

function isWritable(file: string): boolean {
  try {
    accessSync(file, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** The experiment database in a folder of results. */
export class Store {
  readonly #file: string;
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  #lock: Database.Database | undefined;
  #execution: number | null = null;
  #began: { execution: StudyExecution; superseded: Set<string> } | undefined;
  /** The temporary folder, if this is a copy. */
  #copy: string | undefined;

  static existsIn(folder: string): boolean {
    return existsSync(path.join(folder, DATABASE_FILE));
  }

  /**
   * Changes nothing. SQLite writes beside a database even to read it, and an older one must be migrated, so those that
   * may not be written and those of an older version are read from a copy.
   */
  static forReading(folder: string): Store {
    const file = path.join(folder, DATABASE_FILE);
    if (isWritable(folder) && isWritable(file)) {
      const store = new Store(folder, { migrates: false });
      if (store.#ask('PRAGMA user_version') === MIGRATIONS.length) return store;
      store.close();
    }
    const copy = mkdtempSync(path.join(tmpdir(), 'superscalar-results-'));
    try {
      for (const name of [DATABASE_FILE, `${DATABASE_FILE}-wal`].filter((each) =>
        existsSync(path.join(folder, each)),
      ))
        writeFileSync(path.join(copy, name), readFileSync(path.join(folder, name)));
      const store = new Store(folder, { copy });
      store.#copy = copy;
      return store;
    } catch (error) {
      rmSync(copy, { recursive: true });
      throw error;
    }
  }

  constructor(folder: string, { migrates = true, copy = folder } = {}) {
    this.#file = path.join(folder, DATABASE_FILE);
    try {
      mkdirSync(copy, { recursive: true });
      this.#database = connect(path.join(copy, DATABASE_FILE));
      this.#database.exec(`PRAGMA busy_timeout = ${PATIENCE_MS}; PRAGMA synchronous = NORMAL`);
      this.#migrate(migrates);
    } catch (error) {
      if (error instanceof ExperimentError) throw error;
      throw new ExperimentError(
        `Cannot open the experiment database ${this.#file}: ${(error as Error).message}.`,
        'Check that the folder can be written to, and that nothing else has that name.',
      );
    }
  }

  /** Only one execution can be under way in a folder. */
  lock(): void {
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
  }

  /** Later runs are credited to this execution. Those that it is sure not to reuse are superseded at once. */
  beginExecution(execution: StudyExecution, isStale: (reads: string) => boolean): void {
    const { study, sha256, given, blocks } = execution;
    this.lock();
    this.#run(`UPDATE executions SET status = 'interrupted' WHERE status = 'running'`);
    const { lastInsertRowid } = this.#run(
      `INSERT INTO executions (study, study_sha256, arguments, host, started, status, blocks)
       VALUES (?, ?, ?, ?, ?, 'running', ?)`,
      [study, sha256, JSON.stringify(given), hostname(), new Date().toISOString(), JSON.stringify(blocks)],
    );
    this.#execution = Number(lastInsertRowid);
    this.#began = { execution, superseded: new Set(this.#supersededIds()) };
    this.#supersede(false, isStale);
  }

  /** `isComplete` is false if it was cut short. Gives the number of runs that it has superseded. */
  endExecution(status: 'finished' | 'failed', isComplete: boolean): number {
    const values = [status, new Date().toISOString(), Number(isComplete), this.#execution];
    this.#supersede(isComplete, () => false);
    this.#run('UPDATE executions SET status = ?, ended = ?, complete = ? WHERE id = ?', values);
    return this.#supersededIds().filter((id) => !this.#began!.superseded.has(id)).length;
  }

  /** The latest execution of each study, and the records of what its current runs have read. */
  studies(): { study: string; sha256: string; isComplete: boolean; reads: string[] }[] {
    const executions = this.#all<{
      id: number;
      study: string;
      study_sha256: string;
      complete: number | null;
    }>('SELECT id, study, study_sha256, complete FROM executions ORDER BY id');
    const used = this.#all<{ id: number; reads: string }>(
      `SELECT DISTINCT last_used_by AS id, reads FROM runs WHERE reads IS NOT NULL AND status != 'superseded'`,
    );
    const names = new Map(executions.map(({ id, study }) => [id, path.basename(study)]));
    return [...new Map(executions.map((each) => [names.get(each.id), each]))].map(([name, latest]) => ({
      study: latest.study,
      sha256: latest.study_sha256,
      isComplete: latest.complete === 1,
      reads: used.filter(({ id }) => names.get(id) === name).map(({ reads }) => reads),
    }));
  }

  remove(id: string): void {
    this.#inTransaction(() => {
      this.#run('DELETE FROM runs WHERE id = ?', [id]);
      for (const table of ['files', 'parents']) this.#run(`DELETE FROM ${table} WHERE run = ?`, [id]);
    });
  }

  /** Replaces any run of the same block and parameters, which keeps its place in the order. */
  save(run: RunRecord): void {
    const written = spellingsOf(run.parameters);
    this.#inTransaction(() => {
      this.#run(SAVE_RUN, [
        run.id,
        run.block,
        run.status,
        run.error ?? null,
        JSON.stringify(plainValues(run.parameters)),
        JSON.stringify(run.results),
        run.command ? JSON.stringify(run.command) : null,
        run.fingerprint ?? null,
        run.host,
        run.started,
        run.seconds ?? null,
        this.#execution,
        written ? JSON.stringify(written) : null,
        run.reads ?? null,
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
    const columns = (Object.keys(FILTER_TESTS) as (keyof typeof FILTER_TESTS)[]).filter(
      (column) => filter[column] !== undefined,
    );
    const tests = columns.map((column) => FILTER_TESTS[column]);
    if (filter.status === undefined && !filter.all) tests.push(`status != 'superseded'`);
    if (filter.isWritten) tests.push('written IS NOT NULL');
    if (filter.last) tests.push('last_used_by = (SELECT max(id) FROM executions)');
    // A statement that is being iterated cannot be shared.
    const query = this.#database.prepare(
      `${filter.isBrief ? READ_BRIEF_RUNS : READ_RUNS} WHERE ${tests.join(' AND ') || 1} ORDER BY number`,
    );
    for (const row of query.iterate(columns.map((column) => filter[column]))) {
      const { run, parameters, results, written } = row as Record<string, string>;
      yield {
        ...JSON.parse(run),
        parameters: withSpellings(parameters, written),
        results: JSON.parse(results),
      };
    }
  }

  /** The one that made a run, unless a program recorded that. */
  executionOf(id: string): Omit<StudyExecution, 'blocks'> | undefined {
    const query =
      'SELECT study, study_sha256, arguments FROM runs JOIN executions ON executions.id = made_by WHERE runs.id = ?';
    const [found] = this.#database.prepare(query).raw().all([id]) as (string[] | undefined)[];
    return found && { study: found[0], sha256: found[1], given: JSON.parse(found[2]) as string[] };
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
    if (this.#copy) rmSync(this.#copy, { recursive: true, force: true });
  }

  #supersede(isComplete: boolean, isStale: (reads: string) => boolean): void {
    const now = this.#began!.execution;
    const groups = this.#all<
      Record<'block' | 'study' | 'sha256' | 'given', string> & {
        id: number;
        blocks: string | null;
        reads: string;
      }
    >(
      `SELECT executions.id, block, study, study_sha256 AS sha256, arguments AS given, blocks,
         json_group_array(DISTINCT reads) AS reads
       FROM runs JOIN executions ON executions.id = last_used_by
       WHERE runs.status != 'superseded' AND last_used_by < ${this.#execution} GROUP BY executions.id, block`,
    );
    const mark = `UPDATE runs SET status = 'superseded' WHERE last_used_by = ? AND block = ?`;
    const changes = groups.flatMap(
      ({ id, block, study, sha256, given, blocks, reads }): [string, unknown[]][] => {
        const earlier = {
          study,
          sha256,
          given: JSON.parse(given),
          blocks: JSON.parse(blocks ?? 'null') ?? undefined,
        };
        if (!isSameStudy(earlier, now, block)) return [];
        if (supersedes(now, earlier, block, isComplete)) return [[mark, [id, block]]];
        const stale = (JSON.parse(reads) as (string | null)[]).filter(
          (each) => each !== null && isStale(each),
        );
        return [
          [`${mark} AND reads IN (SELECT value FROM json_each(?))`, [id, block, JSON.stringify(stale)]],
        ];
      },
    );
    this.#inTransaction(() => {
      for (const [text, values] of changes) this.#run(text, values);
      this.#run(SUPERSEDE_DESCENDANTS, [this.#execution]);
    });
  }

  #supersededIds(): string[] {
    return this.#all<{ id: string }>(`SELECT id FROM runs WHERE status = 'superseded'`).map(({ id }) => id);
  }

  #all<Row>(query: string): Row[] {
    return this.#database.prepare(query).all() as Row[];
  }

  #ask(query: string): number {
    return (this.#database.prepare(query).raw().all() as number[][])[0][0];
  }

  #migrate(mayChange: boolean): void {
    const ask = (query: string): number => this.#ask(query);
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
    if (version === MIGRATIONS.length || !mayChange) return;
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
