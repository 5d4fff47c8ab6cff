import type { TaskInfo } from '../manifest.js';
import { bytesOf, type Span } from '../shared/span-plan.js';
import { Field } from '../shared/slots.js';
import { CannotTravel } from '../values/codec/index.js';
import type { Lens } from '../values/codec/tree.js';
import { IssuedCall, type WrittenView } from './call.js';
import type { Epoch } from './epoch.js';
import type { Frame } from './frame.js';
import { Future } from './future.js';
import type { Vertex } from './scheduler.js';
import { writesOf } from '../values/stores/cut.js';

/** The objects and arrays that a frame's members take, as the calls before them leave those. */
export class MemberInputs implements Lens {
  readonly #epoch: Epoch;
  readonly #openFrame: () => Frame | undefined;

  constructor(epoch: Epoch, openFrame: () => Frame | undefined) {
    this.#epoch = epoch;
    this.#openFrame = openFrame;
  }

  resolve(found: unknown): unknown {
    const { writers } = this.#epoch;
    const value = Future.peek(found);
    if (writers.isEmpty) return value;
    for (let writer; (writer = writers.before(Infinity, value as object));) this.#awaitWriter(writer);
    return value;
  }

  isLeaf(value: unknown): boolean {
    return Future.is(value);
  }

  contentsOf(span: Span): Uint8Array {
    const { versions } = this.#epoch;
    for (let writer; (writer = versions.writerOf(span));) this.#awaitWriter(writer);
    versions.copyBack(span);
    return new Uint8Array(span.buffer, span.start, span.length).slice();
  }

  /** A member carries its inputs, so they must be there. Throws `CannotTravel` unless that takes only small calls. */
  #awaitWriter(writer: Vertex): void {
    const isSoon =
      writer instanceof IssuedCall && writer !== this.#openFrame() && this.#holdsOnlySmallCalls(writer);
    if (isSoon) {
      this.#epoch.watch(writer);
      this.#epoch.serveUntil(() => writer.stage === 'done' || writer.stage === 'failed');
    }
    if (!isSoon || writer.stage !== 'done' || writer.writtenObjects)
      throw new CannotTravel('what an earlier call has yet to change');
  }

  #holdsOnlySmallCalls(last: IssuedCall): boolean {
    for (let number = this.#epoch.window.oldest; last.stage === 'waiting' && number < last.number; number++) {
      const { stage } = this.#epoch.window.at(number)!;
      if (stage !== 'done' && !this.#epoch.framing.isSmall(this.#epoch.slots.get(number, Field.Task)))
        return false;
    }
    return (
      last.stage !== 'failed' && this.#epoch.framing.isSmall(this.#epoch.slots.get(last.number, Field.Task))
    );
  }

  /** Later calls find what the latest member changes as they would if it had been issued alone. */
  markWrites(frame: Frame, task: TaskInfo, inputs: unknown[]): void {
    if (writesOf(task, inputs).length === 0) return;
    const earlier = frame.writtenViews ?? [];
    frame.inputs = inputs;
    frame.writtenViews = undefined;
    this.#epoch.writers.mark(frame, task);
    for (const written of (frame.writtenViews as WrittenView[] | undefined) ?? []) {
      if (earlier.at(-1)?.view === written.view) continue;
      const binding = this.#epoch.versions.bind(written.span, 'change', frame);
      const target = this.#epoch.board.arena.view(binding.target, written.span.length);
      target.set(bytesOf(written.span));
      (frame.bindings ??= []).push(binding);
      frame.addTarget(written.view, target);
      earlier.push(written);
    }
    frame.inputs = undefined;
    frame.writtenViews = earlier;
    this.#epoch.versions.doubt();
  }
}
