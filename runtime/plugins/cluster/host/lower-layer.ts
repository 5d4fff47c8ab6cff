import { digestOf, sizeOf } from '../../../effects/files/store/content.js';
import { disk, isWithin } from '../../../effects/files/store/disk.js';
import { LowerLayer, overlayOf } from '../../../effects/files/store/lower-layer.js';
import type { Answer, Content, FileKind, Question } from '../../../effects/files/types.js';
import { isReference, type Contents, type Fact, type FileQuestion } from '../messages.js';
import type { Line } from './line.js';
import type { Files, Knowledge } from './talk.js';

// Read before the thread is given the master's environment.
const OWN_FOLDERS = (process.env.PATH ?? '').split(':');
const TIME_ZONE = process.env.TZ;

/** A tool that is not where the master's `PATH` looks may be where the worker's does. */
function searchPathFor(words: readonly string[], searchPath: string): string {
  const folders = searchPath.split(':');
  const holds = (word: string) => (folder: string) =>
    folder.startsWith('/') && disk.existsSync(`${folder}/${word}`);
  const missing = words.filter((word) => /^\w[^/]*$/.test(word) && !folders.some(holds(word)));
  return [...folders, ...new Set(missing.flatMap((word) => OWN_FOLDERS.find(holds(word)) ?? []))].join(':');
}

/** The master's files as they stand before a call. The worker's own disk has no part in them. */
export class RemoteLowerLayer extends LowerLayer {
  override readonly isLocal = false;
  readonly #line: Line;
  readonly #root: string;
  readonly #answers = new Map<string, Fact[2]>();
  #files: Files = {};

  /** `root` is where the code lies. */
  constructor(line: Line, root: string, knowledge: Knowledge, umask: () => number) {
    super(overlayOf(), umask);
    this.#line = line;
    this.#root = root;
    this.#learn(knowledge);
  }

  override ask(question: Question, path: string): Answer {
    if (question === 'stamp') return this.#contentsOf(path).stamp;
    if (question === 'digest') return digestOf(this.content(path));
    const known = question === 'size' && this.#answers.has(`content ${path}`);
    return known ? sizeOf(this.content(path)) : (this.#answer(question, path) as Answer);
  }

  override kind(path: string): FileKind {
    return this.ask('kind', path) as FileKind;
  }

  override list(path: string): readonly string[] {
    const names = this.ask('listing', path) as string;
    return names === '' ? [] : names.split('/');
  }

  override content(path: string): Content {
    const { cargo } = this.#contentsOf(path);
    return [isReference(cargo) ? { ...cargo, file: this.#files[cargo.digest] } : cargo];
  }

  override voucherFor(path: string): 'stamp' | 'digest' {
    return this.#contentsOf(path).stamp === undefined ? 'digest' : 'stamp';
  }

  override isInstalled(path: string): boolean {
    return path === process.execPath || this.#answer('installed', path) === true;
  }

  override environmentFor(words: readonly string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    return {
      ...(TIME_ZONE && { TZ: TIME_ZONE }),
      ...env,
      ...(env.PATH && { PATH: searchPathFor(words, env.PATH) }),
    };
  }

  override translate(spelling: string): string {
    return isWithin(spelling, this.#root) ? spelling.slice(this.#root.length) || '/' : spelling;
  }

  #contentsOf(path: string): Contents {
    return this.#answer('content', path) as Contents;
  }

  #answer(question: FileQuestion, path: string): Answer | Contents {
    const key = `${question} ${path}`;
    if (!this.#answers.has(key)) {
      const { facts = [], files = {} } = this.#line.ask({ about: 'file', question, path });
      this.#learn({ facts, files });
    }
    const answer = this.#answers.get(key);
    if (typeof answer === 'object' && 'error' in answer) throw new Error(answer.error);
    return answer;
  }

  /** A first answer stands, since the call may have acted on it. */
  #learn({ facts, files }: Knowledge): void {
    this.#files = { ...files, ...this.#files };
    for (const [question, path, answer] of facts)
      if (!this.#answers.has(`${question} ${path}`)) this.#answers.set(`${question} ${path}`, answer);
  }
}
