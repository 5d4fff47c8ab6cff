import v8 from 'node:v8';

// Taken before the guards.
const { setFlagsFromString } = v8;

/** How much bytecode V8 lets a function run between looks at it. A hot loop runs the larger in a few milliseconds. */
const USUAL_BUDGET = 66 * 1024;
const PATIENT_BUDGET = 8 * USUAL_BUDGET;
/** V8 optimises a function up to this size at the first look. The runtime has hundreds, at a millisecond each. */
const USUAL_EARLY_BYTES = 81;
/** By then the threads have started, which they would do more slowly under another flag. */
const FIRST_REVIEW = 16;
/** Optimising the runtime pays after about so many calls, and shorter ones than this soon come to as many. */
const MANY_CALLS = 8192;
const SHORT_CALL_MS = 0.2;

/** Later versions wait longer by themselves, and have other flags. */
const IS_NODE_20 = process.versions.v8.startsWith('11.3.');

/**
 * V8 learns nothing from the start of a function's first call. If that call has a hot loop, the optimised code fails
 * at once, and thousands of calls then enter the loop's own code midway, which can be three times as slow.
 */
export function learnFromFirstCalls(): void {
  if (IS_NODE_20) setFlagsFromString('--no-lazy-feedback-allocation');
}

/** The same befalls a task when code that was inlined in it takes a new turn. V8 inlines nothing through a proxy. */
export function notInlined<Callee extends Function>(callee: Callee): Callee {
  return IS_NODE_20 ? new Proxy(callee, {}) : callee;
}

function setBudget(budget: number): void {
  if (!IS_NODE_20) return;
  setFlagsFromString(`--interrupt-budget=${budget}`);
  setFlagsFromString(`--max-bytecode-size-for-early-opt=${budget === USUAL_BUDGET ? USUAL_EARLY_BYTES : 0}`);
}

/**
 * Node 20 optimises a function after a few hundred calls, which pays only if an idle core does the compiling. With
 * every core busy, each thread's copy of the runtime costs more to optimise than thousands of calls gain by it. So
 * while calls are few and long, the whole process waits longer.
 */
export class Tiering {
  readonly #setBudget: (budget: number) => void;
  #budget = USUAL_BUDGET;
  #wanted = USUAL_BUDGET;
  #calls = 0;
  #review = FIRST_REVIEW;
  #workMs = 0;

  constructor(set = setBudget) {
    this.#setBudget = set;
  }

  get isUsual(): boolean {
    return this.#budget === USUAL_BUDGET;
  }

  noteCalls(count: number, workMs: number): void {
    this.#workMs += workMs;
    if ((this.#calls += count) >= this.#review) {
      const isPatient = this.#calls < MANY_CALLS && this.#workMs > SHORT_CALL_MS * this.#calls;
      this.#wanted = isPatient ? PATIENT_BUDGET : USUAL_BUDGET;
      this.#review = 2 * this.#calls;
    }
    this.#use(this.#wanted);
  }

  /** The program goes on alone, and its own code should not wait. */
  noteIdle(): void {
    this.#use(USUAL_BUDGET);
  }

  #use(budget: number): void {
    if (budget !== this.#budget) this.#setBudget((this.#budget = budget));
  }
}
