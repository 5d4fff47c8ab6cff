import type { TaskInfo } from '../manifest.js';
import { MemberWriter, ResultReader, resultsHaveObjects } from '../values/codec/frame.js';
import { mixedArray } from '../values/codec/graph-reader.js';
import { CannotTravel, NONE } from '../values/codec/state.js';
import { isScalar, Node } from '../values/codec/tree.js';
import type { Realm } from '../values/realm.js';
import type { Vertex } from './scheduler.js';
import { IssuedCall } from './call.js';
import { Future, UNKNOWN } from './future.js';

function nextResult(reader: ResultReader, known: readonly object[]): unknown {
  try {
    return reader.next(known);
  } catch (error) {
    if (error instanceof CannotTravel) return UNKNOWN;
    throw error;
  }
}

/** Small calls that follow each other, as one step of the graph. Its values are their results. */
export class Frame extends IssuedCall {
  /** The most members that it should have. */
  limit = Infinity;
  expectedMs = 0;
  /** Whether calls that the scout passed over may come before its first member. */
  isAfterGap = false;
  /** What its members see of the process, if any of them depends on state. */
  context: Uint8Array | undefined;
  /** The tasks of its members. */
  readonly taskIds: number[] = [];
  /** The steps whose results or files its members need, where they were not known at the call. */
  producers: Vertex[] = [];
  /** A bit for each `try` that has been open since the call before, for every member. */
  readonly openTries: number;
  /** For each member: its task, whether it follows a gap, and its tokens. Dropped once they are encoded. */
  #members: unknown[] = [];
  /** For each member that takes objects: those, to which its result may refer. */
  #objects: (readonly object[])[] | undefined;
  /** For each member that writes to typed arrays: the blocks for their new contents. */
  #targets: (Map<object, Uint8Array> | undefined)[] = [];
  /** Those of its members, until it has finished. */
  #futures: Future[] = [];

  constructor(order: number, number: number, task: TaskInfo, openTries: number) {
    super(order, number, task, undefined);
    this.size = 0;
    this.hindrance = undefined;
    this.openTries = openTries;
  }

  add(
    taskId: number,
    isAfterGap: boolean,
    tokens: unknown[],
    objects: readonly object[] | undefined,
  ): Future {
    if (this.taskIds[0] !== taskId && !this.taskIds.includes(taskId)) this.taskIds.push(taskId);
    this.#members.push(taskId, isAfterGap, tokens);
    if (objects) (this.#objects ??= [])[this.size] = objects;
    for (let i = 0; i < tokens.length; i++) {
      const token = tokens[i];
      if (Future.is(token)) this.need(Future.sourceOf(token));
    }
    const future = new Future(this, this.size++);
    this.#futures.push(future);
    return future;
  }

  need(producer: Vertex): void {
    if (producer !== this && !this.producers.includes(producer)) this.producers.push(producer);
  }

  /** The member that has just been added is expected to write to `view`, whose next version is in `target`. */
  addTarget(view: object, target: Uint8Array): void {
    (this.#targets[this.size - 1] ??= new Map()).set(view, target);
  }

  /** Once its producers are done. Throws `CannotTravel` if one of them has given an object, or too much. */
  encode(): Uint8Array {
    const members = this.#members;
    this.#members = this.producers = [];
    const writer = new MemberWriter(this.size);
    for (let at = 0; at < members.length; at += 3) {
      const tokens = members[at + 2] as unknown[];
      writer.member(members[at] as number, members[at + 1] as boolean, tokens.length);
      for (let i = 0; i < tokens.length; i++) {
        const token = typeof tokens[i] === 'object' ? Future.peek(tokens[i]) : tokens[i];
        if (Future.is(token) && Future.sourceOf(token) === this) writer.resultOf(Future.indexOf(token));
        else if (isScalar(token) || token instanceof Node) writer.token(token);
        else throw new CannotTravel('an object within a frame');
      }
    }
    return writer.written();
  }

  absorb(outcome: Uint8Array, realm: Realm): void {
    const objects = resultsHaveObjects(outcome) ? this.#objects : undefined;
    const futures = this.#futures;
    this.#objects = undefined;
    this.#futures = [];
    const targets = this.#targets.splice(0);
    const reader = new ResultReader(outcome.slice(), realm);
    if (objects) {
      // Inputs may hold futures of earlier frames. If one result kept all the others alive, no frame would ever be freed.
      for (let i = 0; i < futures.length; i++) {
        Future.settle(futures[i], nextResult(reader, objects[i] ?? NONE));
        for (const { index, contents } of reader.arrays) targets[i]?.get(objects[i][index])?.set(contents);
      }
    } else {
      this.#defer(reader);
    }
  }

  /** The results are decoded if the slice ever looks at one. */
  #defer(reader: ResultReader): void {
    this.values = () => {
      const results = mixedArray();
      while (results.length < this.size) results.push(nextResult(reader, NONE));
      return results;
    };
  }
}
