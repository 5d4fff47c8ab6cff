import type { TaskInfo } from '../manifest.js';
import { isScalar, MemberWriter, ResultReader } from '../memory/codec/batch.js';
import { mixedArray } from '../memory/codec/graph-reader.js';
import { CannotTravel } from '../memory/codec/index.js';
import type { Realm } from '../memory/realm.js';
import type { Step } from '../scheduler/scheduler.js';
import { Call } from './call.js';
import { Future, UNKNOWN } from './future.js';

/** Small calls that follow each other, as one step of the graph. Its values are their results. */
export class Batch extends Call {
  /** The most members that it should have. */
  limit = Infinity;
  expectedMs = 0;
  /** The tasks of its members. */
  readonly taskIds: number[] = [];
  /** The steps whose results its members need, where they were not known at the call. */
  producers: Step[] = [];
  /** A bit for each `try` that has been open since the call before, for every member. */
  readonly openTries: number;
  /** For each member: its task, whether it follows a gap, and its inputs. Dropped once they are encoded. */
  #members: unknown[] = [];

  constructor(order: number, number: number, task: TaskInfo, openTries: number) {
    super(order, number, task, undefined);
    this.size = 0;
    this.hindrance = undefined;
    this.openTries = openTries;
  }

  add(taskId: number, isAfterGap: boolean, inputs: unknown[]): Future {
    if (this.taskIds[0] !== taskId && !this.taskIds.includes(taskId)) this.taskIds.push(taskId);
    this.#members.push(taskId, isAfterGap, inputs);
    for (let i = 0; i < inputs.length; i++) {
      const input = inputs[i];
      if (!Future.is(input)) continue;
      const source = Future.sourceOf(input);
      if (source !== this && !this.producers.includes(source)) this.producers.push(source);
    }
    return new Future(this, this.size++);
  }

  /** Once its producers are done. Throws `CannotTravel` if one of them has given an object, or too much. */
  encode(): Uint8Array {
    const members = this.#members;
    this.#members = this.producers = [];
    const writer = new MemberWriter(this.size);
    for (let at = 0; at < members.length; at += 3) {
      const inputs = members[at + 2] as unknown[];
      writer.member(members[at] as number, members[at + 1] as boolean, inputs.length);
      for (let i = 0; i < inputs.length; i++) {
        const input = typeof inputs[i] === 'object' ? Future.peek(inputs[i]) : inputs[i];
        if (isScalar(input)) writer.scalar(input);
        else if (Future.is(input) && Future.sourceOf(input) === this) writer.resultOf(Future.indexOf(input));
        else throw new CannotTravel('an object within a batch');
      }
    }
    return writer.written();
  }

  /** Keeps a copy of its outcome, to be decoded if the slice ever looks at a result. */
  absorb(outcome: Uint8Array, realm: Realm): void {
    const reader = new ResultReader(outcome.slice(), realm);
    this.values = () => {
      const results = mixedArray();
      while (results.length < this.size) {
        try {
          results.push(reader.next());
        } catch (error) {
          if (!(error instanceof CannotTravel)) throw error;
          results.push(UNKNOWN);
        }
      }
      return results;
    };
  }
}
