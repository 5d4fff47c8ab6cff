// What a call looked at besides its inputs. A record is replayed only if each query has the answer that it had.

import fs from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { chunksOf } from '../../../effects/files/store/content.js';
import { LowerLayer, overlayOf } from '../../../effects/files/store/lower-layer.js';
import type { Answer, Content, FileRecord, Observation, Question } from '../../../effects/files/types.js';
import type { Terminal } from '../../../effects/io/terminal.js';
import type { MachineFact } from '../../../machine.js';
import type { ProcessContext } from '../../../manifest.js';
import { DIGEST_BYTES, digestOfBytes, digestOfData } from '../digest.js';
import type { CheckpointSetup } from '../shared.js';
import { answerOfMachine, dayOf } from './ambient.js';
import { describeLogin, isSessionVariable } from './process-reads.js';

export type RecordQuery =
  | readonly ['variable', name: string]
  | readonly ['variables' | 'arguments' | 'terminal' | 'umask' | 'engine' | 'zone' | 'run']
  /** Whether it is still that day. */
  | readonly ['day', day: string]
  /** Whether it is still that run, or a login like that one. */
  | readonly ['login', runId: string, digest: string]
  | readonly ['machine', name: MachineFact]
  /** Whether anyone listens to these diagnostics channels, which only retirement can answer. */
  | readonly ['channels', names: readonly string[]]
  | readonly ['loads', list: string]
  | readonly ['tool', word: string, searchPath: string]
  | readonly ['file', question: Question | 'content', path: string];

const NO_ANSWERS = digestOfData([]);
const MOST_KNOWN_FILES = 10_000;
/** Each half of each year from 1970 on. Without `TZ`, the offsets at these times tell the system's time zone. */
const SEASONS = Array.from({ length: 130 }, (_, half) => Date.UTC(1970, 6 * half));
let zone: number[] | undefined;

/** The files as they stand before a call. */
export interface FileAnswers {
  ask(question: Question, path: string): Answer;
  /** A large real file is given by its stamp, and one that a remote call has read by its digest. */
  content(path: string): Content | { stamp: Answer; digest?: Answer };
  umask(): number | undefined;
}

export interface Surroundings {
  readonly context: ProcessContext | undefined;
  readonly terminal: Terminal;
  readonly files: FileAnswers;
  readonly loads: (list: string) => string;
}

/** The files as a finished call saw them. */
export function filesSeenIn(observations: readonly Observation[], umask: number | undefined): FileAnswers {
  const seen = new Map(observations.map(({ question, path, answer }) => [`${question} ${path}`, answer]));
  const ask = (question: Question, path: string): Answer => seen.get(`${question} ${path}`) as Answer;
  return {
    ask,
    content: (path) =>
      (seen.get(`content ${path}`) as Content | undefined) ?? {
        stamp: ask('stamp', path),
        digest: ask('digest', path),
      },
    umask: () => umask,
  };
}

/** The file that a word of a command names outside the mirror. Tools are too large to read. */
function describeTool(word: string, searchPath: string): unknown[] | undefined {
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  for (const file of isAbsolute(word) ? [word] : folders.map((folder) => join(folder, word))) {
    const stats = /^\/(proc|sys|dev)\//.test(file) || !fs.existsSync(file) ? undefined : fs.statSync(file);
    if (stats?.isFile()) return [file, stats.size, stats.mtimeMs];
  }
  return undefined;
}

export function queriesOf({ observations, umask, programs = [] }: FileRecord): RecordQuery[] {
  const queries: RecordQuery[] = observations.map(({ question, path }) => [
    'file',
    question === 'stamp' || question === 'digest' ? 'content' : question,
    path,
  ]);
  if (umask !== undefined) queries.push(['umask']);
  for (const { words, searchPath } of programs) {
    for (const word of words) {
      const name = word.replace(/^\$/, '');
      if (isSessionVariable(name)) queries.push(['variable', name]);
      if (describeTool(word, searchPath)) queries.push(['tool', word, searchPath]);
    }
  }
  return queries;
}

export class Answers {
  readonly #runId: string;
  readonly #engine: string;
  readonly #realDisk = new LowerLayer(overlayOf(), () => 0);
  /** So that a large input of many calls is read once. */
  readonly #byStamp = new Map<Answer, string>();

  constructor({ runId, engine }: CheckpointSetup) {
    this.#runId = runId;
    this.#engine = digestOfData(engine).toString('hex');
  }

  /** Throws if one cannot be had. */
  digest(queries: readonly RecordQuery[], surroundings: Surroundings): Buffer {
    if (queries.length === 0) return NO_ANSWERS;
    return digestOfData(queries.map((query) => this.#answer(query, surroundings)));
  }

  #answer(query: RecordQuery, { context, terminal, files, loads }: Surroundings): unknown {
    switch (query[0]) {
      case 'variable':
        return context!.env[query[1]];
      case 'variables':
        return Object.keys(context!.env)
          .filter((name) => !isSessionVariable(name))
          .sort();
      case 'arguments':
        return [context!.argv, context!.execArgv];
      case 'terminal':
        return { stdout: terminal.stdout, stderr: terminal.stderr };
      case 'engine':
        return this.#engine;
      case 'zone':
        return (zone ??= SEASONS.map((ms) => new Date(ms).getTimezoneOffset()));
      case 'run':
        return this.#runId;
      case 'day':
        return query[1] === dayOf(Date.now());
      case 'login':
        return query[1] === this.#runId || query[2] === describeLogin(context!.env);
      case 'channels':
        return undefined;
      case 'machine':
        return answerOfMachine(query[1]);
      case 'loads':
        return loads(query[1]);
      case 'umask':
        return files.umask();
      case 'tool':
        return describeTool(query[1], query[2]);
      case 'file':
        return query[1] === 'content' ? this.#content(query[2], files) : files.ask(query[1], query[2]);
    }
  }

  #content(path: string, files: FileAnswers): string {
    const content = files.content(path);
    if (!('stamp' in content)) return digestOfBytes(chunksOf(content)).toString('hex');
    if (typeof content.digest === 'string') return content.digest.slice(0, 2 * DIGEST_BYTES);
    let digest = this.#byStamp.get(content.stamp);
    if (digest !== undefined) return digest;
    digest = digestOfBytes(chunksOf(this.#realDisk.content(path))).toString('hex');
    if (content.stamp === undefined || this.#realDisk.ask('stamp', path) !== content.stamp)
      throw new Error(`${path} has changed`);
    if (this.#byStamp.size === MOST_KNOWN_FILES) this.#byStamp.clear();
    this.#byStamp.set(content.stamp, digest);
    return digest;
  }
}

/** The questions about a file whose answers depend on what it holds. */
export const TAKES_CONTENTS = new Set(['content', 'stamp', 'digest', 'listing']);
