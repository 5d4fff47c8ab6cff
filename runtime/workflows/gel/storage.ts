import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startJanitor } from '../../effects/sandbox/janitor.js';
import { removeFolder } from '../../effects/files/store/staging.js';
import type { ContentStore } from './contents.js';
import { stagesOf } from './job.js';

/** The life of a run's store, on the main thread. */
export class Storage {
  readonly store: ContentStore;
  /** What must not outlive the process. */
  readonly #temporary: string;
  readonly #used = new Set<string>();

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
    for (const source of sources) {
      if (this.store.lasts) this.#used.add(source);
      else if (path.dirname(source) === this.store.folder) fs.rmSync(source, { force: true });
    }
  }

  /** After a whole run, removes what only earlier runs needed. */
  prune(): void {
    if (!this.store.lasts) return;
    for (const name of fs.readdirSync(this.store.folder)) {
      const file = path.join(this.store.folder, name);
      if (!this.#used.has(file)) removeFolder(file);
    }
  }

  close(): void {
    removeFolder(this.#temporary);
  }
}
