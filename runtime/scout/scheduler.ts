/**
 * How far the scout has taken a vertex in, which is no copy of a slot's `CallState`. A derived value has no slot, a call is
 * `done` only once the scout has applied its outcome, and a future outlives the slot of its call.
 */
export type VertexStage = 'waiting' | 'running' | 'done' | 'failed';

/** A vertex of the task graph: a call, or a value that is computed from the results of calls. */
export class Vertex {
  /** Its place in program order. */
  readonly order: number;
  stage: VertexStage = 'waiting';
  blockers = 0;
  /** In program order. */
  waiters: Vertex[] | undefined;

  constructor(order: number) {
    this.order = order;
  }
}

export interface VertexRunner<S extends Vertex> {
  /**
   * Gathers what it can of a step's inputs, and calls `block` for the rest. It is asked when the step is
   * issued, and again right after each blocker has finished, before anything later has been prepared.
   */
  prepare(step: S, finished?: S): void;
  /** All its inputs are there. The executor later calls `finish` or `fail`, or may do so at once. */
  start(step: S): void;
  /** It will never start, since something that it needs has failed. */
  drop(step: S): void;
}

/** The task graph as a state machine. It does no I/O, so tests can drive it through any order. */
export class Scheduler<S extends Vertex> {
  readonly #executor: VertexRunner<S>;
  /** Steps whose waiters have yet to hear. A queue, because chains are deeper than the stack. */
  #settled: S[] | undefined;

  constructor(executor: VertexRunner<S>) {
    this.#executor = executor;
  }

  issue(step: S): void {
    this.#advance(step, undefined);
  }

  /** Makes `step` wait for an earlier one, unless that is done. */
  block(step: S, producer: S): void {
    if (producer.stage === 'failed') return this.#drop(step);
    const { waiters } = producer;
    if (producer.stage === 'done' || waiters?.[waiters.length - 1] === step) return;
    step.blockers++;
    if (waiters === undefined) producer.waiters = [step];
    else if (waiters[waiters.length - 1].order <= step.order) waiters.push(step);
    else
      waiters.splice(
        waiters.findIndex(({ order }) => order > step.order),
        0,
        step,
      );
  }

  finish(step: S): void {
    this.#settle(step, 'done');
  }

  fail(step: S): void {
    this.#settle(step, 'failed');
  }

  #advance(step: S, finished: S | undefined): void {
    this.#executor.prepare(step, finished);
    if (step.stage !== 'waiting' || step.blockers > 0) return;
    step.stage = 'running';
    this.#executor.start(step);
  }

  #drop(step: S): void {
    if (step.stage !== 'waiting') return;
    this.#executor.drop(step);
    this.#settle(step, 'failed');
  }

  #settle(step: S, stage: VertexStage): void {
    if (step.stage === 'done' || step.stage === 'failed') return;
    step.stage = stage;
    if (step.waiters === undefined) return;
    if (this.#settled) return void this.#settled.push(step);
    const queue = (this.#settled = [step]);
    for (let i = 0; i < queue.length; i++) this.#notify(queue[i]);
    this.#settled = undefined;
  }

  #notify(step: S): void {
    const waiters = step.waiters as S[];
    step.waiters = undefined;
    for (let i = 0; i < waiters.length; i++) {
      const waiter = waiters[i];
      waiter.blockers--;
      if (step.stage === 'failed') this.#drop(waiter);
      else if (waiter.stage === 'waiting') this.#advance(waiter, step);
    }
  }
}
