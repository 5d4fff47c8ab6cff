import { hintsOf, type HintParts } from '../shared/hints.js';
import type { Declared } from '../effects/files/view.js';
import { ABANDONED, takeAbandonment } from '../effects/io/abandon.js';
import { currentContext } from '../effects/io/guards.js';
import {
  ANY_DEPTH,
  ANY_KEY,
  contextText,
  needsWorker,
  UNASSIGNED,
  type Hints,
  type SetUp,
} from '../manifest.js';
import { ModuleApi } from '../effects/modules.js';
import { declaredPaths, type PathTag } from '../paths.js';
import { childrenOf } from '../values/children.js';
import type { Board } from '../shared/board.js';
import { dependsOnState } from '../shared/members.js';
import { IssuedCall } from './call.js';
import { STOP, type Epoch } from './epoch.js';
import { Future, LOST, NotKnown, UNKNOWN, valueOf, type Producer } from './future.js';
import type { BodySlice } from './splitter.js';
import { WorkList } from './work-list.js';
import { spanOf } from './writers.js';
import { mayJoinFrame, type EpochStores, type IssuedCut } from './stores.js';

const NO_FILES: readonly Declared[] = [];
const STEPS_PER_TICK = 1 << 14;

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function isSignal(error: unknown): boolean {
  return error === STOP || error === ABANDONED || error instanceof NotKnown;
}

function isContainer(value: object): boolean {
  return Array.isArray(value) || value instanceof Map || value instanceof Set;
}

function known(operands: unknown[]): unknown[] {
  for (let i = 0; i < operands.length; i++) {
    if (Future.is(operands[i])) return operands.map((operand) => Future.peek(operand));
  }
  return operands;
}

/** What the slice of the program calls `$ss`. */
export class ScoutApi extends ModuleApi {
  readonly unknown = UNKNOWN;
  readonly unassigned = UNASSIGNED;
  /** For each resume point, the rest of its function. It takes the state that the main program sent. */
  readonly points: ((state: unknown[]) => unknown)[] = [];
  /** By task, for those whose calls can be split. */
  readonly bodies: (BodySlice | undefined)[] = [];
  epoch!: Epoch;
  stores!: EpochStores;
  setUp: SetUp = { settings: [] };
  readonly #board: Board;
  #steps = 0;
  #latest: Producer = LOST;
  /** That of the latest call. */
  #cut: IssuedCut | undefined;
  #context: { of: object; setUp: SetUp; bytes: Buffer } | undefined;

  constructor(board: Board) {
    super();
    this.#board = board;
  }

  issue(task: number, whole: unknown[], tags?: readonly PathTag[], parts?: HintParts): Future {
    this.#steps = 0;
    const declared = tags ? declaredPaths(tags, valueOf) : NO_FILES;
    const info = this.#board.setup.manifest.tasks[task];
    const cut = (this.#cut = info.stores && this.stores.cut(task, info, whole));
    const inputs = cut?.inputs ?? whole;
    const extras = dependsOnState(info) ? { declared, context: this.#contextBytes() } : undefined;
    const mayJoin = info.stores === undefined || mayJoinFrame(info, cut);
    if (!mayJoin) this.epoch.sealFrame();
    const result =
      (mayJoin ? this.epoch.join(task, inputs, extras) : undefined) ??
      this.#issueAlone(
        task,
        inputs,
        declared,
        parts && (() => hintsOf(parts, (error) => error instanceof NotKnown)),
      );
    this.epoch.workList?.note(Future.sourceOf(result));
    this.#keepUncut(result, whole);
    return cut ? Future.withoutLogs(result) : result;
  }

  /** For the one call of an epoch that has no slice. */
  issueDeclared(task: number, whole: unknown[], declared: readonly Declared[], hints?: () => Hints): void {
    const info = this.#board.setup.manifest.tasks[task];
    this.#cut = info.stores && this.stores.cut(task, info, whole);
    this.#keepUncut(this.#issueAlone(task, this.#cut?.inputs ?? whole, declared, hints), whole);
  }

  /** The slice of a split call's body hands the call's stores on to its inner calls. */
  #keepUncut(result: Future, whole: readonly unknown[]): void {
    const call = this.#cut && Future.sourceOf(result);
    if (call instanceof IssuedCall && call.task.splitting) call.uncut = whole;
  }

  #issueAlone(task: number, inputs: unknown[], declared: readonly Declared[], hints?: () => Hints): Future {
    const context = this.#board.setup.manifest.tasks[task].seesContext ? this.#contextBytes() : undefined;
    try {
      this.#latest = this.epoch.issue(task, inputs, {
        declared,
        context,
        hints,
        contents: this.#cut?.contents,
      });
    } catch (error) {
      if (!(error instanceof NotKnown) || !this.#canPassOver(task, declared)) throw error;
      for (const { path, direction } of declared) if (direction !== 'in') this.epoch.files.forget(path);
      this.gap();
      this.#latest = LOST;
    }
    return new Future(this.#latest, 0);
  }

  /** The value that the call just issued leaves in the `index`th variable that it assigns. */
  assigned(index: number, old: unknown): unknown {
    if (this.#cut?.targets.some(({ plan }) => plan.kind === 'cell' && plan.assigned === index))
      return UNKNOWN;
    const assigned = new Future(this.#latest, 1 + index);
    return this.derive((value) => (valueOf(value) === UNASSIGNED ? old : value), assigned);
  }

  use(value: unknown): unknown {
    return valueOf(value);
  }

  /** Comes before a look at one property of `found`, or at its elements. */
  read(found: unknown, key?: string): unknown {
    const value = valueOf(found);
    if (!isObject(value)) return value;
    const { writers, versions, viewpoint } = this.epoch;
    if (versions.isAtHand(value)) return value;
    if (!writers.isEmpty) {
      const named = key !== undefined && !isContainer(value);
      const writer = writers.before(viewpoint, value, named ? [key] : undefined);
      // A method is not among the things that a task can change.
      if (writer && !(named && key in value && !Object.hasOwn(value, key))) throw new NotKnown(writer);
    }
    const span = versions.isEmpty ? undefined : spanOf(value);
    if (span) {
      const writer = versions.writerOf(span);
      if (writer) throw new NotKnown(writer);
      versions.copyBack(span);
      if (viewpoint === Infinity) versions.noteAtHand(value, false);
    }
    return value;
  }

  /** Comes before a change to `found`. */
  write(found: unknown, key?: string): unknown {
    this.#step();
    if (this.epoch.versions.isOwn(found)) return found;
    const value = this.read(found, key);
    const span = isObject(value) && !this.epoch.versions.isEmpty ? spanOf(value) : undefined;
    if (span) {
      this.epoch.versions.forget(span);
      if (this.epoch.viewpoint === Infinity) this.epoch.versions.noteAtHand(value as object, true);
    }
    return value;
  }

  /** Comes before `found` is handed to code that knows nothing of futures, and may read or change all of it. */
  whole(found: unknown): unknown {
    const root = valueOf(found);
    if (!isObject(root)) return root;
    const reached = new Set([root]);
    for (const value of reached) {
      this.write(value);
      if (spanOf(value)) continue;
      const children = childrenOf(value, this);
      if (children.some((child) => Future.is(child))) fillIn(value);
      for (const child of children.map(valueOf)) if (isObject(child)) reached.add(child);
    }
    return root;
  }

  /** The value of a pure expression, or a future for it. */
  derive(compute: (...operands: unknown[]) => unknown, ...operands: unknown[]): unknown {
    try {
      return compute(...known(operands));
    } catch (error) {
      return new Future(
        this.#defer(error, () => [compute(...known(operands))]),
        0,
      );
    }
  }

  deriveAll(
    count: number,
    compute: (...operands: unknown[]) => unknown[],
    ...operands: unknown[]
  ): unknown[] {
    const attempt = (): unknown[] => compute(...known(operands));
    try {
      return attempt();
    } catch (error) {
      const source = this.#defer(error, attempt);
      return Array.from({ length: count }, (_, index) => new Future(source, index));
    }
  }

  /** The truth of a condition, or `undefined` if it is not known yet. */
  decide(condition: () => unknown): boolean | undefined {
    try {
      return Boolean(valueOf(condition()));
    } catch (error) {
      this.missed(error);
      return undefined;
    }
  }

  /** For a pure condition that guards calls of `tasks`: waits for it if they have proved dear enough. */
  decideFor(tasks: readonly number[], condition: () => unknown): boolean | undefined {
    const truth = this.decide(condition);
    const mustWait =
      truth === undefined && tasks.some((task) => this.#board.program.worthWaitingFor[task] === 1);
    return mustWait ? Boolean(this.settle(condition)) : truth;
  }

  /** Waits for the value of a pure expression. */
  settle(compute: () => unknown): unknown {
    this.#step();
    for (;;) {
      try {
        return valueOf(compute());
      } catch (error) {
        if (!(error instanceof NotKnown) || error.step.stage === 'failed' || error.step.stage === 'done')
          throw error;
        this.epoch.awaitStep(error.step);
        if (this.epoch.isCancelled) this.stop();
      }
    }
  }

  /** Stands for code that cannot run here. */
  refuse(): never {
    throw new NotKnown(LOST);
  }

  /** As `pass`, where calls might follow in a `finally`. */
  halt(error: unknown): void {
    if (isSignal(error)) this.stop();
  }

  /** In the `catch` round a statement that may fail for want of a value. The program's own errors go on. */
  missed(error: unknown): void {
    if (error === ABANDONED) takeAbandonment();
    else if (!(error instanceof NotKnown)) throw error;
  }

  /** At the top of the program's own `catch`, which must not take the scout's signals for errors. */
  pass(error: unknown): void {
    if (isSignal(error)) throw error;
  }

  /** Makes what lies at `keys` below `root` unknown, and gives the new value of `root`. */
  invalidate(root: unknown, keys: readonly string[]): unknown {
    const value = Future.peek(root);
    if ((!isObject(value) && typeof value !== 'function') || Future.is(value)) return UNKNOWN;
    // A call that reads what has changed in a table is caught at retirement, and the others need not wait.
    if (this.tables?.has(value)) return value;
    const [key, ...rest] = keys;
    const property =
      key === ANY_KEY || key === ANY_DEPTH ? undefined : Object.getOwnPropertyDescriptor(value, key);
    if (property?.writable)
      Reflect.set(value, key, rest.length > 0 ? this.invalidate(property.value, rest) : UNKNOWN);
    else this.epoch.lose(value);
    return property?.writable || (key !== ANY_KEY && key !== ANY_DEPTH) ? value : UNKNOWN;
  }

  /** The main program writes something unknown to the file that `path` gives. */
  invalidateFile(path: () => unknown): void {
    try {
      this.epoch.files.forget(String(valueOf(path())));
    } catch {
      // Then a task that reads it is caught at retirement.
    }
  }

  /** A run of calls starts here. It is quiet if it is not seen to change any object that calls need. */
  recheck(isQuiet: boolean): void {
    this.epoch.writers.doubts++;
    this.epoch.writers.isQuiet = isQuiet;
  }

  /** Code that the scout passes over here may call tasks. */
  gap(): void {
    this.epoch.afterGap = true;
  }

  stop(): never {
    return this.epoch.stop();
  }

  /** Lets the main program pass this statement first. A new epoch is cheaper, unless it would lose state. */
  yieldToMain(): void {
    if (!this.epoch.holdsOwnState || this.epoch.isNested) this.stop();
    this.epoch.awaitMain();
  }

  workList(isStack: boolean): WorkList {
    return new WorkList(this.epoch, isStack);
  }

  enterTry(bit: number): void {
    this.epoch.enterTry(bit);
  }

  leaveTry(bit: number): void {
    this.epoch.leaveTry(bit);
  }

  /** The elements of `iterable` from the `skip`th on, for a loop that the main program is in. */
  *resume(iterable: () => unknown, skip: number): Iterable<unknown> {
    // The round that is under way comes first; its variables have been sent.
    yield undefined;
    const known = valueOf(iterable()) as Iterable<unknown>;
    if (Array.isArray(known)) {
      for (let index = skip; index < known.length; index++) yield known[index];
    } else {
      for (const element of known) if (skip-- <= 0) yield element;
    }
  }

  /**
   * A short call that updates a file after the main program, as with a log, has to wait for it in any case. It runs
   * in place, and need not hold up the others.
   */
  #canPassOver(task: number, declared: readonly Declared[]): boolean {
    const { tasks } = this.#board.setup.manifest;
    const isPlain = tasks[task].writes.length === 0 && !tasks[task].isAsync && !needsWorker(tasks[task]);
    const updatesFile = declared.some(({ direction }) => direction === 'inout');
    return isPlain && updatesFile && !this.epoch.afterGap && this.#board.program.worthWaitingFor[task] === 0;
  }

  #defer(error: unknown, attempt: () => unknown[]): Producer {
    this.missed(error);
    const blocker = error instanceof NotKnown ? error.step : LOST;
    return blocker.stage === 'failed' ? LOST : this.epoch.defer(attempt, blocker);
  }

  /** A long loop without calls must still hear that it has been called back, and be seen to be busy. */
  #step(): void {
    if (++this.#steps < STEPS_PER_TICK) return;
    this.#steps = 0;
    this.epoch.flush();
    this.#board.scout.loopTicks.add(1);
    if (this.#board.program.starves.get() > 0) this.#board.futexes.main.wake();
    if (this.epoch.isCancelled || this.#board.signals.turn.get() > 0) this.stop();
  }

  #contextBytes(): Buffer {
    const of = currentContext();
    const { setUp } = this;
    if (this.#context?.of !== of || this.#context.setUp !== setUp) {
      this.#context = { of, setUp, bytes: Buffer.from(contextText({ ...of, setUp })) };
    }
    return this.#context.bytes;
  }
}

/** Replaces the futures that `container` holds with their values. */
function fillIn(container: object): void {
  if (container instanceof Map) {
    for (const [key, value] of container) container.set(key, valueOf(value));
  } else if (container instanceof Set) {
    const values = [...container].map(valueOf);
    container.clear();
    for (const value of values) container.add(value);
  }
  for (const [key, value] of Object.entries(container)) Reflect.set(container, key, valueOf(value));
}
