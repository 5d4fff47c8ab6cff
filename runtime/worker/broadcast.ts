import { serialize } from 'node:v8';
import { scopeSource } from '../files/calls/scope.js';
import type { Observation } from '../files/types.js';
import { isAbandoned } from '../io/abandon.js';
import { formatSettings, isPlainWrite, PREMISES, type Output } from '../io/transcript.js';
import type { Board } from '../threads/board.js';
import { Feed } from '../threads/feed.js';
import { Field } from '../threads/slots.js';

/** What must hold on the main thread for the pieces that follow to be those of the sequential run. */
export interface Premises {
  readonly methods: string[];
  readonly settings: string;
  /** Those since the last premises. */
  readonly observations: readonly Observation[];
  readonly umask: number | undefined;
}

/** Shows the main thread what one call prints, while it runs. The call's outcome still holds all of it. */
export class Broadcast {
  readonly #feed: Feed;
  #pieces = 0;
  #observations = 0;
  #methods = 0;

  constructor({ setup, slots }: Board, call: number) {
    this.#feed = new Feed(setup.feeds, slots.get(call, Field.Worker));
    this.#feed.open(call);
  }

  catchUp(output: Output): void {
    const { actions, data } = output;
    // Only a write to a stream can be left out again, if the call must run in place after all.
    const isNextPlain = (): boolean => this.#pieces < actions.length && isPlainWrite(actions[this.#pieces]);
    if (isAbandoned() || !isNextPlain() || !this.#sendPremises(output)) return;
    while (isNextPlain() && this.#feed.offer(actions[this.#pieces], data[this.#pieces])) this.#pieces++;
  }

  #sendPremises({ methods }: Output): boolean {
    const files = scopeSource()?.scope?.files;
    const count = files?.observer.count ?? 0;
    if (count === this.#observations && methods.length === this.#methods) return true;
    const observations = files?.observer.observations.slice(this.#observations) ?? [];
    const premises: Premises = {
      methods,
      settings: formatSettings(),
      observations,
      umask: files?.staging.umask,
    };
    if (!this.#feed.offer(PREMISES, serialize(premises))) return false;
    this.#observations = count;
    this.#methods = methods.length;
    return true;
  }
}
