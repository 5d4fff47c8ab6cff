// The workers that one deployment has started on a host. Each has a folder, which only its owner can enter.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { lastLines } from '../shell.js';
import { Slurm, templated } from './jobs.js';
import { processes } from './processes.js';
import {
  FILES,
  type StartOrder,
  type WorkerPlan,
  type Pulse,
  RECORD_FORMAT,
  type Sighting,
  type Starter,
  type WorkerRecord,
} from './protocol.js';
import type { WorkerRunner } from './runner.js';

const TAIL_BYTES = 4096;
const TAIL_LINES = 15;

export function runnerOf(starter: Starter): WorkerRunner {
  if (starter.kind === 'process') return processes;
  return starter.kind === 'slurm' ? new Slurm(starter.options) : templated(starter);
}

function readText(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    throw error;
  }
}

function readJson<Value>(file: string): Value | undefined {
  const text = readText(file);
  return text === '' ? undefined : (JSON.parse(text) as Value);
}

function foldersIn(folder: string): string[] {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** The builds that the workers of any deployment run. */
export function digestsInUse(shares: string): string[] {
  return foldersIn(shares).flatMap((share) =>
    foldersIn(path.join(shares, share)).flatMap(
      (id) => readJson<WorkerRecord>(path.join(shares, share, id, FILES.record))?.digest ?? [],
    ),
  );
}

export class Workers {
  constructor(
    private readonly folder: string,
    /** What the configuration says now, in which a wrong template may have been put right. */
    private readonly starter: Starter | undefined,
  ) {}

  async start(plan: WorkerPlan, launcher: string): Promise<void> {
    const { name, starter, digest, fingerprint, forward, flags, env } = plan;
    const id = `${name}-${randomBytes(4).toString('hex')}`;
    const folder = path.join(this.folder, id);
    const record: WorkerRecord = { format: RECORD_FORMAT, id, name, starter, digest, fingerprint, forward };
    const files = {
      ...plan.files,
      [FILES.launch]: JSON.stringify({ flags, env }),
      // NFS shows a changed file to another machine at once, but not a new one.
      [FILES.pulse]: '',
      [FILES.order]: '',
      [FILES.log]: '',
      // The worker would otherwise read one in a folder above.
      'superscalar.config.json': '{}',
    };
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    try {
      this.#write(record);
      for (const [file, text] of Object.entries(files))
        fs.writeFileSync(path.join(folder, file), text, { mode: 0o600 });
      this.#write({ ...record, ...(await runnerOf(starter).start(plan, { id, folder, launcher })) });
    } catch (error) {
      this.remove([id]);
      throw error;
    }
  }

  list(): Sighting[] {
    const runners: Partial<Record<Starter['kind'], WorkerRunner>> = {};
    return this.#records().map((record) => {
      const readPulse = (): Pulse | undefined => readJson<Pulse>(this.#file(record.id, FILES.pulse));
      const runner = (runners[record.starter.kind] ??= this.#runnerOf(record));
      return {
        ...record,
        ...runner.progress(record, readPulse()),
        // It may have exited meanwhile.
        pulse: readPulse(),
        isLeaving: readText(this.#file(record.id, FILES.order)) !== '',
        log: this.#file(record.id, FILES.log),
      };
    });
  }

  order(ids: readonly string[], order: StartOrder): void {
    for (const id of ids) fs.writeFileSync(this.#file(id, FILES.order), order);
  }

  kill(ids: readonly string[]): void {
    for (const record of this.#records()) if (ids.includes(record.id)) this.#runnerOf(record).kill(record);
  }

  remove(ids: readonly string[]): void {
    // NFS keeps a file for as long as a job that is ending has it open.
    const options = { recursive: true, force: true, maxRetries: 10 };
    for (const id of ids) fs.rmSync(path.join(this.folder, id), options);
    if (fs.existsSync(this.folder) && fs.readdirSync(this.folder).length === 0) fs.rmdirSync(this.folder);
  }

  tail(id: string): string[] {
    const log = fs.openSync(this.#file(id, FILES.log), 'a+');
    const bytes = Buffer.alloc(TAIL_BYTES);
    const count = fs.readSync(log, bytes, { position: Math.max(0, fs.fstatSync(log).size - TAIL_BYTES) });
    fs.closeSync(log);
    return lastLines(bytes.toString('utf8', 0, count), TAIL_LINES);
  }

  #runnerOf({ starter }: WorkerRecord): WorkerRunner {
    return runnerOf(this.starter?.kind === starter.kind ? this.starter : starter);
  }

  #records(): WorkerRecord[] {
    const records = foldersIn(this.folder).flatMap(
      (id) => readJson<WorkerRecord>(this.#file(id, FILES.record)) ?? [],
    );
    if (records.some(({ format }) => format !== RECORD_FORMAT))
      throw new Error(`A later version of superscalar started the workers in ${this.folder}. Use that one.`);
    return records.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  }

  #write(record: WorkerRecord): void {
    const file = this.#file(record.id, FILES.record);
    fs.writeFileSync(`${file}.new`, JSON.stringify(record), { mode: 0o600 });
    fs.renameSync(`${file}.new`, file);
  }

  #file(id: string, name: string): string {
    return path.join(this.folder, id, name);
  }
}
