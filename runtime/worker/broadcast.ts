import { serialize } from 'node:v8';
import { scopeSource } from '../effects/files/calls/scope.js';
import { isInline, sizeOf } from '../effects/files/store/content.js';
import type { Staging } from '../effects/files/store/staging.js';
import type { Observation } from '../effects/files/types.js';
import { isAbandoned } from '../effects/io/abandon.js';
import { formatSettings, isPlainWrite, PREMISES, type Output } from '../effects/io/transcript.js';
import type { StateClaim } from '../effects/packages/state.js';
import type { Board } from '../shared/board.js';
import { Feed } from '../shared/feed.js';
import { Field } from '../shared/slots.js';

/**
 * What must hold on the main thread for the pieces that follow to be those of the sequential run. An empty entry
 * in their place begins a try.
 */
export interface Premises {
  readonly methods: string[];
  readonly settings: string;
  /** Those since the last premises. */
  readonly observations: readonly Observation[];
  readonly umask: number | undefined;
  readonly state: StateClaim | undefined;
}

/** The feed is small, so contents beyond this go round it, in files. */
const MOST_CONTENT_BYTES = 256 << 10;

function lightened(observations: readonly Observation[], staging: Staging): Observation[] {
  let room = MOST_CONTENT_BYTES;
  return observations.map((observation) => {
    if (observation.question !== 'content') return observation;
    const size = sizeOf(observation.answer.filter(isInline));
    if (size > room) return { ...observation, answer: [staging.keepInFile(observation.answer)] };
    room -= size;
    return observation;
  });
}

/** Shows the main thread what one call prints, while it runs. The call's outcome still holds all of it. */
export class Broadcast {
  readonly #feed: Feed;
  #pieces = 0;
  #observations = 0;
  /** The first premises are sent in any case. */
  #methods: string[] | undefined;
  /** The inspector may interrupt it at any step. */
  #isBusy = false;
  readonly #state: StateClaim | undefined;
  /** Premises for which the feed has had no room yet. */
  #unsent: Uint8Array | undefined;

  constructor({ setup, slots }: Board, call: number, state: StateClaim | undefined) {
    this.#state = state;
    this.#feed = new Feed(setup.feeds, slots.get(call, Field.Worker));
    this.#feed.open(call);
    this.#feed.offer(PREMISES, '');
  }

  catchUp(output: Output): void {
    const { actions, data } = output;
    // Only a write to a stream can be left out again, if the call must run in place after all.
    const isNextPlain = (): boolean => this.#pieces < actions.length && isPlainWrite(actions[this.#pieces]);
    if (isAbandoned() || !isNextPlain()) return;
    this.#isBusy = true;
    if (this.#sendPremises(output.methods))
      while (isNextPlain() && this.#feed.offer(actions[this.#pieces], data[this.#pieces])) this.#pieces++;
    this.#isBusy = false;
  }

  /** Lets the main program see whether the call is still worth waiting for. Gives false if the feed is full. */
  showPremises(): boolean {
    return this.#isBusy || isAbandoned() || this.#sendPremises(this.#methods ?? []);
  }

  #sendPremises(methods: string[]): boolean {
    if (!this.#flush()) return false;
    const scope = scopeSource()?.scope;
    const files = scope?.files;
    const count = files?.observer.count ?? 0;
    if (count === this.#observations && methods.length === this.#methods?.length) return true;
    const observations =
      scope?.guarded(() =>
        lightened(files!.observer.observations.slice(this.#observations), files!.staging),
      ) ?? [];
    const premises: Premises = {
      methods,
      settings: formatSettings(methods),
      observations,
      umask: files?.staging.umask,
      state: this.#state,
    };
    this.#unsent = serialize(premises);
    this.#observations = count;
    this.#methods = [...methods];
    return this.#flush();
  }

  #flush(): boolean {
    if (this.#unsent && this.#feed.offer(PREMISES, this.#unsent)) this.#unsent = undefined;
    return this.#unsent === undefined;
  }
}
