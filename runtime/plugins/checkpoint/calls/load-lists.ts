// Many records rest on the same thousands of modules, so they name a list that is stored once. A list is a file of JSON,
// named by its digest, that goes on from an earlier list.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chunksOf } from '../../../effects/files/store/content.js';
import { codeOf } from '../../../effects/files/store/disk.js';
import { digestOfBytes, digestOfData } from '../digest.js';
import { LOAD_LIST } from '../store/folder.js';
import { resolveAll } from './packages.js';

/** A larger file is known by its size and times. */
const HASHED_BYTES = 64 << 20;

export type Load =
  | readonly ['content' | 'tree' | 'kind', path: string]
  | readonly ['require' | 'import', specifier: string, folder: string]
  | readonly ['unknown'];

type List = [earlier: string | null, loads: Load[]];

function describePath(question: 'content' | 'tree' | 'kind', path: string): unknown {
  const stats = fs.statSync(path);
  const { size } = stats;
  if (question === 'kind') return stats.isFile() ? size : 'other';
  if (stats.isDirectory())
    return fs
      .readdirSync(path, { recursive: question === 'tree' })
      .map(String)
      .sort();
  if (!stats.isFile()) return randomUUID();
  if (size > HASHED_BYTES) return [size, stats.mtimeMs, stats.ctimeMs];
  return digestOfBytes(chunksOf([{ file: path, size }])).toString('hex');
}

export function answerOfLoad(load: Load): unknown {
  try {
    if (load[0] === 'unknown') return randomUUID();
    if (load[0] === 'require') return createRequire(load[2]).resolve(load[1]);
    return load[0] === 'import' ? resolveAll(load[1], load[2]) : describePath(load[0], load[1]);
  } catch (error) {
    return codeOf(error);
  }
}

export class LoadLists {
  readonly #folder: string;
  /** By name. Packages are loaded once in a run, so one look at each list is enough. */
  readonly #answers = new Map<string, string>();
  /** The same for this thread's own lists, as their files were when it loaded them. */
  readonly #ownAnswers = new Map<string | undefined, string>();
  readonly #loadAnswers = new Map<string, unknown>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Gives its name. */
  add(earlier: string | undefined, loads: readonly (readonly [Load, answer: unknown])[]): string {
    // Modules load in no fixed order, and equal lists should have one name.
    const sorted = loads.toSorted(([a], [b]) => (a.join() < b.join() ? -1 : 1));
    const text = JSON.stringify([earlier ?? null, sorted.map(([load]) => load)] satisfies List);
    const name = digestOfData(text).toString('hex');
    const scratch = this.#fileOf(randomUUID());
    fs.writeFileSync(scratch, text, { mode: 0o600 });
    fs.renameSync(scratch, this.#fileOf(name));
    const answers = sorted.map(([, answer]) => answer);
    this.#ownAnswers.set(name, digestOfData([this.#ownAnswers.get(earlier), answers]).toString('hex'));
    for (const [load, answer] of loads) this.#loadAnswers.set(load.join('\0'), answer);
    return name;
  }

  ownAnswer(name: string): string {
    return this.#ownAnswers.get(name)!;
  }

  /** Throws if the list is missing or damaged. */
  answer(name: string): string {
    const unanswered: [string, List][] = [];
    for (let next: string | null = name; next !== null && !this.#answers.has(next);) {
      const list = this.#read(next);
      unanswered.unshift([next, list]);
      next = list[0];
    }
    for (const [each, [earlier, loads]] of unanswered) {
      const answers = [earlier && this.#answers.get(earlier), loads.map((load) => this.#answerOf(load))];
      this.#answers.set(each, digestOfData(answers).toString('hex'));
    }
    return this.#answers.get(name)!;
  }

  #answerOf(load: Load): unknown {
    const key = load.join('\0');
    if (!this.#loadAnswers.has(key)) this.#loadAnswers.set(key, answerOfLoad(load));
    return this.#loadAnswers.get(key);
  }

  #read(name: string): List {
    const text = fs.readFileSync(this.#fileOf(name), 'utf8');
    if (digestOfData(text).toString('hex') !== name) throw new Error('The list is damaged.');
    // Pruning goes by its time.
    fs.utimesSync(this.#fileOf(name), new Date(), new Date());
    return JSON.parse(text) as List;
  }

  #fileOf(name: string): string {
    return join(this.#folder, LOAD_LIST + name);
  }
}
