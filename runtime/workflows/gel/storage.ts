import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startJanitor } from '../../effects/sandbox/janitor.js';
import { removeFolder } from '../../effects/files/store/staging.js';
import type { ContentStore } from './contents.js';
import { HASHES } from './hashes.js';
import { OUTPUT_LIST } from './output.js';
import { type JobRecord, loadRecord, recordFile } from './records.js';

function namesKeptFor(record: JobRecord | undefined): string[] {
  return record ? [...Object.keys(record.sizes), ...Object.values<string>({ ...record.reads })] : [];
}

/** The life of a run's store, on the main thread. */
export class Storage {
  readonly store: ContentStore;
  /** What must not outlive the process. */
  readonly #temporary: string;
  /** By the key of each job that this run has made or reused: the other files of its record, if they are known. */
  readonly #used = new Map<string, readonly string[] | undefined>();

  constructor(lastingFolder: string | undefined) {
    const folder =
      lastingFolder ??
      path.join(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-gel-'))), 'files');
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stages = fs.mkdtempSync(path.join(folder, 'stages-'));
    this.store = { folder, lasts: lastingFolder !== undefined, stages };
    this.#temporary = this.store.lasts ? stages : path.dirname(folder);
    startJanitor(this.#temporary);
  }

  /** No later step needs these. A checkpoint does, to replay the steps that made them. */
  release(sources: readonly string[]): void {
    for (const source of this.store.lasts ? [] : sources)
      if (path.dirname(source) === this.store.folder) fs.rmSync(source, { force: true });
  }

  noteUse(key: string, record?: JobRecord): void {
    if (this.store.lasts) this.#used.set(key, record && namesKeptFor(record));
  }

  /** After a whole run, removes what only earlier runs needed. */
  prune(): void {
    const { store } = this;
    if (!store.lasts) return;
    const used = new Set([path.basename(this.#temporary), HASHES]);
    for (const [key, names] of this.#used) {
      used.add(path.basename(recordFile(store, key)));
      for (const name of names ?? namesKeptFor(loadRecord(store, key))) used.add(name);
    }
    for (const name of fs.readdirSync(store.folder))
      if (!used.has(name) && !name.startsWith(OUTPUT_LIST)) removeFolder(path.join(store.folder, name));
  }

  close(): void {
    removeFolder(this.#temporary);
  }
}
