import { Staging } from '../../../effects/files/store/staging.js';
import type { Board } from '../../../shared/board.js';
import { Feed, type FeedEntry } from '../../../shared/feed.js';
import { Payload } from '../../../shared/slots.js';
import type { AttemptId } from '../messages.js';
import type { RemoteCall } from './remote-call.js';

/** Passes on what the call that the main program awaits is printing. Its report still holds all of it. */
export class Follower {
  readonly #board: Board;
  readonly #feed: Feed;
  #attempt: AttemptId | undefined;

  constructor(board: Board) {
    this.#board = board;
    this.#feed = new Feed(board.setup.feeds, board.setup.workers);
  }

  /** Tells its worker, once for each try. Once a try has printed, no other is followed: it would print it all again. */
  urge(remoteCall: RemoteCall, mayYield: boolean): void {
    const { call, host, attempt } = remoteCall;
    if (remoteCall.urgedAttempt === attempt || remoteCall.stage !== 'placed' || host!.isLocal) return;
    const follows = !remoteCall.isFollowed && remoteCall.writeBack === undefined;
    remoteCall.urgedAttempt = attempt;
    if (follows) {
      this.#attempt = attempt;
      this.#feed.open(call);
    }
    host!.send({ kind: 'urge', attempt, follows, mayYield });
  }

  printed(remoteCall: RemoteCall, entries: readonly FeedEntry[]): void {
    const { attempt, call } = remoteCall;
    if (attempt !== this.#attempt) return;
    remoteCall.isFollowed = true;
    try {
      // The main program measures the umask in the call's folder.
      if (this.#board.slots.has(call, Payload.Context))
        new Staging(this.#board.folderOf(call)).currentUmask();
      if (entries.every(({ kind, bytes }) => this.#feed.offer(kind, bytes))) return;
    } catch {
      // The rest is printed when the call retires.
    }
    this.#attempt = undefined;
  }
}
