import { FileTimeline } from '../effects/files/timeline.js';
import type { FileRecord } from '../effects/files/view.js';
import { currentContext } from '../effects/io/guards.js';
import type { Board } from '../shared/board.js';
import { Field, Landing, Payload, State, type Conditions, type Slots } from '../shared/slots.js';
import type { Call } from './call.js';
import { LOST, NotKnown } from './future.js';
import { Shelves } from './shelves.js';
import type { Window } from './window.js';

const STALE_DISTANCE = 32;

export interface StagingHost {
  readonly isCancelled: boolean;
  start(call: Call): void;
}

/** Retirement takes a block for what its readers saw, so one that they may have read must never change. */
function hasLentBlocks({ stage, bindings }: Call): boolean {
  return stage === 'done' && bindings?.some(({ target }) => target !== 0) === true;
}

/** The versions of files that one flight's calls hand on to each other. */
export class Staging {
  readonly timeline: FileTimeline;
  readonly #host: StagingHost;
  readonly #slots: Slots;
  readonly #window: Window;
  readonly #shelves: Shelves;
  #isClosed = false;
  #sawUndeclaredWrite = false;

  constructor(flight: number, board: Board, window: Window, host: StagingHost) {
    this.#host = host;
    this.#slots = board.slots;
    this.#window = window;
    this.#shelves = new Shelves(board.arena);
    this.timeline = new FileTimeline({
      folder: `${board.setup.staging}/flight-${flight}`,
      cwd: () => currentContext().cwd,
      onUnknown: () => {
        throw new NotKnown(LOST);
      },
      awaitVersions: (place) => window.awaitLandings(0, place, () => host.isCancelled),
    });
  }

  /** Gives a call that is about to start the versions that it must see. */
  lend({ number }: Call): void {
    const inherited = this.timeline.inheritedBy(number);
    if (inherited === undefined) return;
    this.#shelves.lend(inherited, number);
    this.#slots.putData(number, Payload.Inherited, inherited);
  }

  /** For a call that has just ended. Gives false if it has been sent round again. */
  admit(call: Call): boolean {
    call.files = this.#slots.readData<FileRecord>(call.number, Payload.FileRecord);
    return !this.#runAgainIfStale(call);
  }

  /** Its files become versions for the calls after it. */
  finished({ number, files }: Call): void {
    const shelf = files && this.#slots.takeShelf(number);
    if (shelf) this.#shelves.add(shelf, files.entries, number);
    this.timeline.finished(number, files, this.#slots.get(number, Field.Locked) === 1);
    if (files) this.#window.reportStaging(this.timeline);
  }

  /** No tag may have told the calls behind a finished one to wait for its files. */
  checkFollowers(call: Call): void {
    if (call.files === undefined || call.files.changes.length === 0) return;
    this.#sawUndeclaredWrite ||= !call.declaresOutput;
    const end = Math.min(this.#window.next, call.number + STALE_DISTANCE);
    for (let later = call.number + 1; later < end; later++) this.#runAgainIfStale(this.#window.at(later)!);
  }

  failed({ number }: Call): void {
    if (!this.#isClosed) this.timeline.failed(number);
  }

  released({ number }: Call): void {
    this.#shelves.release(number);
    if (this.#isClosed) return;
    this.timeline.retired(number);
    this.#window.reportStaging(this.timeline);
  }

  /** `squash` ends the calls that are left. */
  close(squash: () => void): void {
    this.#isClosed = true;
    squash();
    this.timeline.close();
    this.#window.reportStaging(this.timeline);
  }

  /** Sends a finished call back to the workers if it read a file too early, and the main program has not got to it. */
  #runAgainIfStale(call: Call): boolean {
    const slots = this.#slots;
    const canRepeat =
      call.files !== undefined &&
      // The check reads files, so it is kept for where a tag is plainly missing.
      (!call.declaresInput || this.#sawUndeclaredWrite) &&
      !call.dispatched &&
      !call.task.isAsync &&
      call.stage !== 'failed' &&
      !hasLentBlocks(call) &&
      !slots.readData<Conditions>(call.number, Payload.Conditions)?.hadOutsideEffect &&
      // Later calls may be waiting for the files that it has made.
      !(call.stage === 'done' && slots.landing(call.number) === Landing.Pending);
    if (!canRepeat || !this.timeline.isStale(call.number, call.files) || !slots.lock(call.number))
      return false;
    slots.setState(call.number, State.Waiting);
    for (const payload of [Payload.FileRecord, Payload.Output, Payload.Inherited, Payload.Conditions])
      slots.discard(call.number, payload);
    call.files = undefined;
    call.hadToWait = true;
    this.#host.start(call);
    slots.unlock(call.number);
    return true;
  }
}
