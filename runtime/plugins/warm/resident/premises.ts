// What the threads of a resident process have taken from their surroundings and may have kept. If any of it has changed
// by the next run, that gets a fresh process. The comparison of packages' state does not see all of it: a stack trace
// shows where code lies in its file, Node remembers what names have resolved to, and some parts of known packages are left out.
import Module from 'node:module';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { disk } from '../../../effects/files/store/disk.js';
import type { Context } from '../../../effects/io/context.js';
import { answerOfLoad, type Load } from '../../checkpoint/calls/load-lists.js';
import { INSTALLED } from '../../checkpoint/calls/packages.js';
import { isSessionVariable } from '../../checkpoint/calls/process-reads.js';
import type { RecordQuery } from '../../checkpoint/calls/queries.js';
import type { OutsideReads } from '../../checkpoint/record.js';

/** The channel on which the threads tell of them. */
export const PREMISES_CHANNEL = 'superscalar premises';

export interface PremiseNews {
  readonly loads: readonly (readonly [Load, answer: unknown])[];
  /** The variables and arguments that have been read. */
  readonly reads: readonly RecordQuery[];
}

function answerOfRead(query: RecordQuery, { env, argv, execArgv }: Context): unknown {
  if (query[0] === 'variable') return env[query[1]];
  if (query[0] === 'arguments') return [argv, execArgv];
  return Object.keys(env).filter((name) => !isSessionVariable(name));
}

/** It changes when a package is added to the folder, removed or linked anew. */
function stampOfFolder(folder: string): unknown {
  const stats = disk.statSync(folder, { bigint: true, throwIfNoEntry: false });
  return stats && [stats.ino, stats.mtimeNs];
}

export class Premises {
  readonly #holds = new Map<string, (context: Context) => boolean>();
  readonly #files: string[] = [];
  readonly #variables: string[] = [];
  readonly #folders = new Set<string>();
  #hasListed = false;

  /** `context` is that of the run in which they were taken. */
  add({ loads, reads }: PremiseNews, context: Context): void {
    for (const [load, answer] of loads) this.#addLoad(load, answer);
    for (const query of reads) {
      const isNew = this.#expect(query, answerOfRead(query, context), (later) => answerOfRead(query, later));
      if (isNew && query[0] === 'variable') this.#variables.push(query[1]);
      this.#hasListed ||= query[0] === 'variables';
    }
  }

  holdIn(context: Context): boolean {
    const { _pathCache: resolved } = Module as unknown as { _pathCache: Record<string, string> };
    for (const key of Object.keys(resolved)) delete resolved[key];
    return [...this.#holds.values()].every((holds) => holds(context));
  }

  /** For a checkpoint that has heard of so many files. */
  reads(knownFiles: number): OutsideReads {
    return { variables: this.#variables, hasListed: this.#hasListed, sent: this.#files.slice(knownFiles) };
  }

  #addLoad(load: Load, answer: unknown): void {
    if (load[0] === 'import' || load[0] === 'unknown') return;
    // Among installed packages, the folders and their package.json decide what a name means.
    if (load[0] === 'require' && INSTALLED.test(load[2])) return;
    if (!this.#expect(load, answer, () => answerOfLoad(load)) || load[0] !== 'content') return;
    this.#files.push(load[1]);
    this.#addFolder(dirname(load[1]));
  }

  #addFolder(folder: string): void {
    if (this.#folders.size === this.#folders.add(folder).size) return;
    const about: Load = ['content', join(folder, 'package.json')];
    const installed = join(folder, 'node_modules');
    this.#expect(about, answerOfLoad(about), () => answerOfLoad(about));
    this.#expect([installed], stampOfFolder(installed), () => stampOfFolder(installed));
    this.#addFolder(dirname(folder));
  }

  /** Gives whether it is new. Two threads that have had different answers leave premises that cannot both hold. */
  #expect(question: readonly unknown[], answer: unknown, ask: (context: Context) => unknown): boolean {
    const key = [...question, answer].join('\0');
    if (this.#holds.has(key)) return false;
    this.#holds.set(key, (context) => isDeepStrictEqual(ask(context), answer));
    return true;
  }
}
