import { Staging } from '../../../effects/files/store/staging.js';
import type { Board } from '../../../shared/board.js';
import { Feed, type FeedEntry } from '../../../shared/feed.js';
import { Payload } from '../../../shared/slots.js';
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

  /** Tells its worker, once for each try. Once a try has printed, no other is followed: it would print it all again. */
  urge(errand: Errand, mayYield: boolean): void {
    const { call, host, ticket } = errand;
    if (errand.urgedTicket === ticket || errand.stage !== 'placed' || host!.isLocal) return;
    const follows = !errand.isFollowed && errand.landing === undefined;
    errand.urgedTicket = ticket;
    if (follows) {
      this.#ticket = ticket;
      this.#feed.open(call);
    }
    host!.send({ kind: 'urge', ticket, follows, mayYield });
  }

  printed(errand: Errand, entries: readonly FeedEntry[]): void {
    const { ticket, call } = errand;
    if (ticket !== this.#ticket) return;
    errand.isFollowed = true;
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
