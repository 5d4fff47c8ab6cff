// What the runs in a folder of results have read outside their own folders. Most runs have read the same, so each text
// is kept once, in a file that is named by its hash.
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { digestOfText } from '../reads/facts.js';
import { type JobContext, type Reads, whyStale, type WorkflowPlace } from '../reads/index.js';

/** The names of the three texts of its `Reads`, and what else it takes to judge them. */
interface ReadRecord extends Reads {
  readonly env: Readonly<Record<string, string>>;
  /** The words of its command and skeletons that may name a variable. */
  readonly mentions: string;
}

const MOST_TEXTS = 256;
const texts = new Map<string, string>();

export class ReadRecords {
  readonly place: WorkflowPlace;
  readonly #folder: string;

  /** An edit of the study's file counts only through what it changes for a run. */
  constructor(output: string, study: string) {
    this.place = { home: path.dirname(study), ours: [output, study] };
    this.#folder = path.join(output, '.reads');
  }

  /** Gives the record's name. A run has one for each of its programs, and one for its other files. */
  save(
    reads: Reads,
    { command, env = {} }: Pick<JobContext, 'command' | 'env'>,
    skeletons: readonly string[] = [],
  ): string {
    const words = [...command, ...skeletons].flatMap(
      (text) => text.match(/\$\{?\w+|\b[A-Z_][A-Z\d_]+\b/g) ?? [],
    );
    const record: ReadRecord = {
      variables: this.#put(reads.variables),
      installed: this.#put(reads.installed),
      files: this.#put(reads.files),
      env: Object.fromEntries(Object.entries(env).map(([name, text]) => [name, name === 'PATH' ? text : ''])),
      mentions: [...new Set(words)].join(' '),
    };
    return this.#put(JSON.stringify(record), '.run');
  }

  /** `names` has spaces between them. Gives words that complete "It runs because ...". */
  whyStale(names: string): string | undefined {
    for (const name of names.split(' ')) {
      let found: { record: ReadRecord; reads: Reads };
      try {
        found = this.#load(name);
      } catch {
        return 'the record of what it read is gone';
      }
      const why = whyStale(found.reads, { ...this.place, command: [], env: found.record.env }, () => [
        found.record.mentions,
      ]);
      if (why !== undefined) return why;
    }
    return undefined;
  }

  /** By name. */
  allStale(): Record<string, string> {
    const names = this.#list().filter((name) => name.endsWith('.run'));
    return Object.fromEntries(names.map((name) => [name, this.whyStale(name)]).filter(([, why]) => why));
  }

  removeAllBut(used: readonly string[]): void {
    const all = this.#list();
    const names = new Set(used.flatMap((each) => each.split(' ')));
    const kept = new Set(
      all.flatMap((name) =>
        names.has(name) ? [name, ...Object.values(JSON.parse(this.#get(name)) as object)] : [],
      ),
    );
    for (const name of all) if (!kept.has(name)) rmSync(path.join(this.#folder, name));
  }

  #list(): string[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder) : [];
  }

  #load(name: string): { record: ReadRecord; reads: Reads } {
    const record = JSON.parse(this.#get(name)) as ReadRecord;
    const [variables, installed, files] = [record.variables, record.installed, record.files].map((each) =>
      this.#get(each),
    );
    return { record, reads: { variables, installed, files } };
  }

  #get(name: string): string {
    if (texts.size === MOST_TEXTS) texts.clear();
    if (!texts.has(name)) {
      const text = readFileSync(path.join(this.#folder, name), 'utf8');
      // The machine may have gone down before it was on the disk.
      if (!name.startsWith(digestOfText(text))) throw new Error(`${name} is damaged`);
      texts.set(name, text);
    }
    return texts.get(name)!;
  }

  #put(text: string, ending = ''): string {
    const name = digestOfText(text) + ending;
    const file = path.join(this.#folder, name);
    if (statSync(file, { throwIfNoEntry: false })?.size === Buffer.byteLength(text)) return name;
    const draft = path.join(this.#folder, randomUUID());
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(draft, text);
    renameSync(draft, file);
    return name;
  }
}
