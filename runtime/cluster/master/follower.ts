import { Staging } from '../../files/store/staging.js';
import type { Board } from '../../threads/board.js';
import { Feed, type FeedEntry } from '../../threads/feed.js';
import { Payload } from '../../threads/slots.js';
import type { Ticket } from '../messages.js';
import type { Errand } from './errand.js';

/** Passes on what the call that the main program awaits is printing. Its report still holds all of it. */
export class Follower {
  readonly #board: Board;
  readonly #feed: Feed;
  #ticket: Ticket | undefined;

  constructor(board: Board) {
    this.#board = board;
    this.#feed = new Feed(board.setup.feeds, board.setup.workers);
  }

  /** A call is followed once, since a second try would print it all again. */
  follow(errand: Errand): void {
    const { call, host, ticket } = errand;
    if (errand.isFollowed || errand.stage !== 'placed' || errand.landing || host!.isLocal) return;
    errand.isFollowed = true;
    this.#ticket = ticket;
    this.#feed.open(call);
    host!.send({ kind: 'follow', ticket });
  }

  printed({ ticket, call }: Errand, entries: readonly FeedEntry[]): void {
    if (ticket !== this.#ticket) return;
    try {
      // The main program measures the umask in the call's folder.
      if (this.#board.slots.has(call, Payload.Context))
        new Staging(this.#board.folderOf(call)).currentUmask();
      if (entries.every(({ kind, bytes }) => this.#feed.offer(kind, bytes))) return;
    } catch {
      // The rest is printed when the call retires.
    }
    this.#ticket = undefined;
  }
}
