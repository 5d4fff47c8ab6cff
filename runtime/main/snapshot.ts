import { UNASSIGNED, type ProcessContext } from '../manifest.js';
import { CannotTravel, captureState, type BlockGraph, type State } from '../values/codec/index.js';
import { sameState } from '../values/codec/state.js';
import { updateObject } from '../values/codec/update.js';
import { bytesOf, copyBytes, gather, matches } from '../shared/span-plan.js';
import type { Board } from '../shared/board.js';
import type { CallInput, ProgramState, ActualCall } from './program.js';

type Undo = () => void;

interface BlockPast {
  readonly states: readonly (State | undefined)[];
  readonly contents: readonly Uint8Array[];
}

/** A call has the block of an earlier one only if its objects have been found unchanged, so they are captured once. */
const pasts = new WeakMap<BlockGraph, BlockPast>();

/**
 * The inputs of an async call as they were at the call. If the call must start again in place, its body sees these
 * up to its first `await`, and the present ones after that, as it does in the sequential run.
 */
export class InputSnapshot {
  readonly #program: ProgramState;
  readonly #site: ActualCall;
  readonly #input: CallInput;
  readonly #roots: readonly unknown[];
  readonly #states: readonly (State | undefined)[];

  constructor(program: ProgramState, site: ActualCall, input: CallInput) {
    this.#program = program;
    this.#site = site;
    this.#input = input;
    this.#roots = program.inputsOf(site);
    this.#states = input.objects.map(
      (object) =>
        this.#capture(object) ?? this.#capture(object, site.task.partial?.[this.#roots.indexOf(object)]),
    );
    const { block } = input;
    if (block === undefined || pasts.has(block)) return;
    pasts.set(block, {
      states: block.objects.map((object) => this.#capture(object)),
      contents: block.spans.map((span) => bytesOf(span).slice()),
    });
  }

  /** Puts the inputs back as they were, until the result is called. The slot of `call` holds its typed arrays. */
  rewind(board: Board, call: number): Undo {
    const undos = [
      ...this.#rewindObjects(this.#input.objects, this.#states),
      ...this.#rewindBlock(),
      ...this.#rewindSpans(board, call),
      ...this.#rewindVariables(),
      ...this.#rewindContext(),
    ];
    return () => undos.forEach((undo) => undo());
  }

  #capture(object: object, keys?: readonly string[]): State | undefined {
    try {
      return typeof object === 'function' ? undefined : captureState(object, this.#program, keys);
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }

  *#rewindBlock(): Iterable<Undo> {
    const { block } = this.#input;
    if (block === undefined) return;
    const { states, contents } = pasts.get(block)!;
    yield* this.#rewindObjects(block.objects, states);
    for (const [index, span] of block.spans.entries()) {
      if (span.start + span.length > span.buffer.byteLength) continue;
      const present = bytesOf(span).slice();
      if (Buffer.compare(present, contents[index]) === 0) continue;
      copyBytes(contents[index], span.buffer, span.start);
      yield () => copyBytes(present, span.buffer, span.start);
    }
  }

  *#rewindObjects(objects: readonly object[], states: BlockPast['states']): Iterable<Undo> {
    for (const [index, object] of objects.entries()) {
      const past = states[index];
      const present = past && this.#capture(object, past.only);
      if (!past || !present || sameState(past, present)) continue;
      updateObject(object, present, past, this.#program);
      yield () => updateObject(object, this.#capture(object, past.only) ?? past, present, this.#program);
    }
  }

  *#rewindSpans({ slots, arena }: Board, call: number): Iterable<Undo> {
    const plans = slots.plans(call);
    for (const [index, span] of this.#input.spans.entries()) {
      const plan = plans[index];
      if (span.start + span.length > span.buffer.byteLength || matches(plan, arena, span)) continue;
      const present = bytesOf(span).slice();
      gather(plan, arena, span.buffer, span.start);
      yield () => copyBytes(present, span.buffer, span.start);
    }
  }

  *#rewindVariables(): Iterable<Undo> {
    const program = this.#program;
    const { task, args, surroundings } = this.#site;
    const captured = surroundings?.captured?.() ?? [];
    const setters = [
      ...captured.map((_, index) => surroundings!.rewinders?.[index]),
      ...task.variables.map((id) => (value: unknown) => program.write(id, value)),
    ];
    const values = program.inputsOf(this.#site).slice(args.length);
    for (const [index, present] of values.entries()) {
      const past = this.#roots[args.length + index];
      if (past === UNASSIGNED || Object.is(past, present)) continue;
      setters[index]?.(past);
      yield () => setters[index]?.(present);
    }
  }

  *#rewindContext(): Iterable<Undo> {
    const past = this.#input.context?.toString();
    const present = past && this.#program.contextText();
    if (!past || !present || past === present) return;
    enter(past);
    yield () => enter(present);
  }
}

function enter(text: string): void {
  const { argv, cwd, env } = JSON.parse(text) as ProcessContext;
  for (const name of Object.keys(process.env)) if (!Object.hasOwn(env, name)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv.splice(0, Infinity, ...argv);
  try {
    if (cwd !== process.cwd()) process.chdir(cwd);
  } catch {
    // The program has removed that folder since.
  }
}
