import { abandon } from '../../io/abandon.js';
import type { Answer, Content, Observation, Question } from '../types.js';
import { isRealFile, isShared } from './content.js';
import type { LowerLayer } from './lower-layer.js';
import type { Staging } from './staging.js';

/** Told of each question before it is put to the lower layer. It throws if the answer cannot be known yet. */
export type Guard = (question: Observation['question'], path: string) => void;

let onObservation: (() => void) | undefined;

/** `listener` hears of each new observation on this thread. */
export function followObservations(listener: (() => void) | undefined): void {
  onObservation = listener;
}

/** Asks the lower layer each question once, and keeps the answers for the check at retirement. */
export class Observer {
  readonly #observations = new Map<string, Observation>();
  /** The keys of what has been asked since `beginPhase`, also if it had been asked before. */
  #recent: Set<string> | undefined;

  constructor(
    readonly lower: LowerLayer,
    private readonly staging: Staging,
    private readonly guard?: Guard,
  ) {}

  get observations(): Observation[] {
    return [...this.#observations.values()];
  }

  get count(): number {
    return this.#observations.size;
  }

  beginPhase(): void {
    this.#recent = new Set();
  }

  get ofPhase(): Observation[] {
    return [...(this.#recent ?? [])].flatMap((key) => this.#observations.get(key) ?? []);
  }

  ask(question: Question, path: string): Answer {
    return (
      this.#tryAsking(question, path) ?? abandon(`reads details of ${path}, which is not on the disk yet`)
    );
  }

  /** For an answer that the caller has had from the disk itself. */
  note(question: Question, path: string, answer: Answer): void {
    const key = `${question} ${path}`;
    const known = this.#recall(key);
    if (known === undefined) this.#add(key, { question, path, answer });
    else if (known.answer !== answer) abandon(`uses ${path} while it changes`);
  }

  /** Gives up unless the answer is yes: the real call knows best how to fail. */
  require(question: Question, path: string): void {
    if (this.ask(question, path) !== true)
      abandon(`uses ${path}, which has hard links or lacks a permission`);
  }

  /** May be the real file, if it is large and its stamp vouches for it. */
  content(path: string): Content {
    const key = `content ${path}`;
    const known = this.#recall(key);
    if (known?.question === 'content') return known.answer;
    this.guard?.('content', path);
    let content = this.lower.content(path);
    const voucher = this.lower.voucherFor(path, content);
    if (voucher && this.#tryAsking(voucher, path) !== undefined) {
      return this.lower.content(path); // Measured again, now that the stamp covers its size.
    }
    // The scout, which has the guard, is no call, so shared memory is not kept for it.
    const mayChange = isRealFile(path, content) || (this.guard !== undefined && content.some(isShared));
    if (mayChange) content = [this.staging.keep(content)];
    this.#add(key, { question: 'content', path, answer: content });
    return content;
  }

  #recall(key: string): Observation | undefined {
    this.#recent?.add(key);
    return this.#observations.get(key);
  }

  #add(key: string, observation: Observation): void {
    this.#observations.set(key, observation);
    onObservation?.();
  }

  #tryAsking(question: Question, path: string): Answer {
    const key = `${question} ${path}`;
    const known = this.#recall(key);
    if (known && known.question !== 'content') return known.answer;
    this.guard?.(question, path);
    const answer = this.lower.ask(question, path);
    if (answer !== undefined) this.#add(key, { question, path, answer });
    return answer;
  }
}
