// Describes the jobs that have failed, and keeps their directories for the user to look at.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isWithin } from '../../effects/files/store/disk.js';
import { removeFolder } from '../../effects/files/store/staging.js';
import { watcher } from '../watch.js';
import { type Call, commandOf, type JobFailure } from './call.js';
import { writeEntry } from './contents.js';
import { type Entries, entriesOf } from './directory.js';
import { isProblem } from './errors.js';
import { writeEntries } from './output.js';

/** Each holds a copy of the whole directory. */
const MOST_KEPT = 10;
/** Shows that a folder of this name is ours to remove. */
const MARK = '.superscalar';

export function shown(file: string): string {
  const relative = path.relative('.', file);
  return relative.startsWith('..') ? file : relative || '.';
}

/** Beside the output, or inside it if that holds the working directory. */
export function folderBeside(output: string, ending: 'failed' | 'trial'): string {
  return isWithin(process.cwd(), output) ? path.join(output, `jobs.${ending}`) : `${output}.${ending}`;
}

export class Failures {
  count = 0;
  #used: string | undefined;

  constructor(readonly folder: string) {}

  forgetEarlier(): void {
    if (fs.existsSync(path.join(this.folder, MARK))) removeFolder(this.folder);
  }

  /** Gives the message. */
  add(line: number, call: Call, failure: JobFailure): string {
    const { how, tail, stderr } = failure;
    const folder = ++this.count > MOST_KEPT ? undefined : this.#keep(call, failure);
    const [error, command] = [`Job ${call.label} ${how}.`, commandOf(call)];
    watcher()?.({ type: 'noted', note: { state: 'failed', line, error, command, folder, output: tail } });
    const whole = folder && stderr.source !== undefined ? `, which is in ${shown(folder)}.stderr` : '';
    const lines = [
      error,
      `  command: ${command}`,
      folder && `  folder: ${shown(folder)}`,
      tail && `  end of its stderr${whole}:\n${tail.replace(/^/gm, '    ')}`,
    ];
    return lines.filter(Boolean).join('\n');
  }

  /** Gives the new folder that has these files. */
  keepFiles(label: string, files: Entries): string {
    const words = label.match(/[\w.]+/g)!;
    const folder = path.join((this.#used ??= this.#makeFolder()), words.join('-').slice(0, 64));
    writeEntries(files, folder);
    return folder;
  }

  #keep({ label }: Call, { files, stderr }: JobFailure): string | undefined {
    try {
      const folder = this.keepFiles(`${this.count} ${label}`, entriesOf(files));
      if (stderr.source !== undefined) writeEntry(`${folder}.stderr`, stderr);
      return folder;
    } catch (error) {
      // The job's own failure matters more.
      if (isProblem(error)) return undefined;
      throw error;
    }
  }

  #makeFolder(): string {
    try {
      fs.mkdirSync(path.dirname(this.folder), { recursive: true });
      fs.mkdirSync(this.folder);
      fs.writeFileSync(path.join(this.folder, MARK), '');
      return this.folder;
    } catch {
      return fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-failed-'));
    }
  }
}
