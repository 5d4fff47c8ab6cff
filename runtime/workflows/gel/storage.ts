import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startJanitor } from '../../effects/sandbox/janitor.js';
import { removeFolder } from '../../effects/files/store/staging.js';
import type { ContentStore } from './contents.js';
import { OUTPUT_LIST } from './output.js';
import { stagesOf } from './place.js';
import { loadRecord, recordFile } from './records.js';

/** The life of a run's store, on the main thread. */
export class Storage {
  readonly store: ContentStore;
  /** What must not outlive the process. */
  readonly #temporary: string;
  readonly #usedKeys = new Set<string>();

  constructor(lastingFolder: string | undefined) {
    const folder =
      lastingFolder ??
      path.join(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-gel-'))), 'files');
    this.store = { folder, lasts: lastingFolder !== undefined };
    fs.mkdirSync(stagesOf(this.store), { recursive: true, mode: 0o700 });
    this.#temporary = this.store.lasts ? stagesOf(this.store) : path.dirname(folder);
    startJanitor(this.#temporary);
  }

  /** No later step needs these. A checkpoint does, to replay the steps that made them. */
  release(sources: readonly string[]): void {
    for (const source of this.store.lasts ? [] : sources)
      if (path.dirname(source) === this.store.folder) fs.rmSync(source, { force: true });
  }

  noteUse(key: string): void {
    if (this.store.lasts) this.#usedKeys.add(key);
  }

  /** After a whole run, removes what only earlier runs needed. */
  prune(): void {
    const { store } = this;
    if (!store.lasts) return;
    const used = new Set([path.basename(this.#temporary)]);
    for (const key of this.#usedKeys) {
      const { sizes = {}, reads = {} } = loadRecord(store, key) ?? {};
      used.add(path.basename(recordFile(store, key)));
      for (const name of [...Object.keys(sizes), ...Object.values<string>(reads)]) used.add(name);
    }
    for (const name of fs.readdirSync(store.folder))
      if (!used.has(name) && !name.startsWith(OUTPUT_LIST)) removeFolder(path.join(store.folder, name));
  }

  close(): void {
    removeFolder(this.#temporary);
  }
}
