import { FileTimeline } from '../effects/files/timeline.js';
import type { FileRecord } from '../effects/files/view.js';
import { currentContext } from '../effects/io/guards.js';
import type { Arena } from '../shared/arena.js';
import { Block } from '../values/blocks/block.js';
import type { Board } from '../shared/board.js';
import { Field, WriteBack, Payload, type Conditions, type Slots } from '../shared/slots.js';
import type { IssuedCall } from './call.js';
import { LOST, NotKnown } from './future.js';
import { FileBlocks } from './file-blocks.js';
import type { CallWindow } from './window.js';

const STALE_DISTANCE = 32;

export interface FileVersionsHost {
  readonly isCancelled: boolean;
  /** Starts a call that has read a file too early once more. */
  repeat(call: IssuedCall): void;
}

/** Retirement takes a block for what its readers saw, so one that they may have read must never change. */
function hasLentBlocks({ stage, bindings }: IssuedCall): boolean {
  return stage === 'done' && bindings?.some(({ target }) => target !== 0) === true;
}

/** The versions of files that one epoch's calls hand on to each other. */
export class FileVersions {
  readonly timeline: FileTimeline;
  readonly #host: FileVersionsHost;
  readonly #slots: Slots;
  readonly #window: CallWindow;
  readonly #blocks = new FileBlocks();
  readonly #arena: Arena;
  #isClosed = false;
  #sawUndeclaredWrite = false;

  constructor(epoch: number, board: Board, window: CallWindow, host: FileVersionsHost) {
    this.#host = host;
    this.#slots = board.slots;
    this.#window = window;
    this.#arena = board.arena;
    this.timeline = new FileTimeline({
      folder: `${board.setup.staging}/epoch-${epoch}`,
      cwd: () => currentContext().cwd,
      onUnknown: () => {
        throw new NotKnown(LOST);
      },
      awaitVersions: (place) => window.awaitWriteBacks(0, place, () => host.isCancelled),
    });
  }

  /** Gives a call that is about to start the versions that it must see. */
  lend({ number }: IssuedCall): void {
    const inherited = this.timeline.inheritedBy(number);
    if (inherited === undefined) return;
    this.#blocks.lend(inherited, number);
    this.#slots.putData(number, Payload.Inherited, inherited);
  }

  /** For a call that has just ended. Gives false if it has been sent round again. */
  admit(call: IssuedCall): boolean {
    call.files = this.#slots.readData<FileRecord>(call.number, Payload.FileRecord);
    return !this.#runAgainIfStale(call);
  }

  /** Its files become versions for the calls after it. */
  finished({ number, files }: IssuedCall): void {
    const inMemory = files && this.#slots.takeStaged(number);
    if (inMemory)
      this.#blocks.add(new Block(this.#arena, inMemory.length, inMemory.at), files.entries, number);
    this.timeline.finished(number, files, this.#slots.get(number, Field.Locked) === 1);
    if (files) this.#window.reportStaging(this.timeline);
  }

  /** No tag may have told the calls behind a finished one to wait for its files. */
  checkFollowers(call: IssuedCall): void {
    if (call.files === undefined || call.files.changes.length + call.files.entries.length === 0) return;
    this.#sawUndeclaredWrite ||= !call.declaresOutput;
    const end = Math.min(this.#window.next, call.number + STALE_DISTANCE);
    for (let later = call.number + 1; later < end; later++) this.#runAgainIfStale(this.#window.at(later)!);
  }

  failed({ number }: IssuedCall): void {
    if (!this.#isClosed) this.timeline.failed(number);
  }

  released({ number }: IssuedCall): void {
    this.#blocks.release(number);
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
  #runAgainIfStale(call: IssuedCall): boolean {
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
      !(call.stage === 'done' && slots.writeBack(call.number) === WriteBack.Pending);
    if (!canRepeat || !this.timeline.isStale(call.number, call.files) || !slots.lock(call.number))
      return false;
    slots.reopen(call.number);
    for (const payload of [Payload.FileRecord, Payload.Output, Payload.Inherited, Payload.Conditions])
      slots.discard(call.number, payload);
    call.files = undefined;
    call.hadToWait = true;
    this.#host.repeat(call);
    slots.unlock(call.number);
    return true;
  }
}
