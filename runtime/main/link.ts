import type { Checkpoint } from '../checkpoint/main.js';
import type { ClusterSettings } from '../cluster/settings.js';
import { canReplayOutput, replayOutput, type Output } from '../io/output.js';
import { countWrites } from '../io/transcript.js';
import { needsWorker, type Manifest, type TaskInfo } from '../manifest.js';
import type { Apart } from '../memory/codec/index.js';
import { mayBeBulky } from '../memory/shipment.js';
import type { Recorder } from '../monitor/record/recorder.js';
import { now } from '../threads/board.js';
import { Field, Payload, State } from '../threads/slots.js';
import { commit, commitLate, spansMatch, TOO_EARLY, UNFORESEEN, type Ending } from './commit.js';
import { Governor } from './governor.js';
import type { Journal } from './journal.js';
import { handOver, readVariables } from './launch.js';
import { LiveOutput } from './live.js';
import { Pool, type Places } from './pool.js';
import { Predictions } from './predictions.js';
import { Reruns } from './reruns.js';
import { pathsOf, ProgramState, type Input, type Site, type Surroundings } from './site.js';
import { completeStack } from './stack.js';
import { SteadyInputs } from './steady.js';
import { awaitOutcome, awaitRest, IdleWatch } from './waiting.js';

/** What a wrong prediction is reckoned to cost: workers that must be stopped and started again. */
const MISPREDICTION_MS = 5;

export interface LinkOptions {
  readonly workers: number;
  readonly cluster?: ClusterSettings | undefined;
  /** False sends even the smallest calls to workers. */
  readonly inlines: boolean;
  readonly journal: Journal;
  /** Only workers record and replay, so with one, every call insists on a worker. */
  readonly checkpoint?: Checkpoint | undefined;
}

/** Called when the rest of an async call is over. It gives true if the call has retired, with its `result`. */
type Resumption = () => boolean;

function whyPassedOver(site: Site): string {
  const updatesFile = pathsOf(site).some(({ direction }) => direction === 'inout');
  return `${updatesFile ? 'updates a file after the main program, or ' : ''}is called only if an earlier result says so`;
}

/** What the edited program calls `$ss`. */
export class Link extends ProgramState {
  /** Whether a task's first line needs to ask for its call. */
  active: boolean;
  readonly watch: Recorder | undefined;
  readonly #manifest: Manifest;
  readonly #journal: Journal;
  readonly #checkpoint: Checkpoint | undefined;
  readonly #inlines: boolean;
  readonly #asksAlways: boolean;
  readonly #governor: Governor;
  readonly #steady: SteadyInputs;
  readonly #reruns = new Reruns();
  readonly #idleWatch = new IdleWatch();
  readonly #places: Places;
  /** False if every call runs in place, from the start or from now on. */
  #hasWorkers: boolean;
  #pool: Pool | undefined;
  #flight: Predictions | undefined;
  /** A flight that is over, but whose async calls are not. No other can start before they are. */
  #landing: Predictions | undefined;
  #asyncCalls: Promise<unknown> = Promise.resolve();
  #result: unknown;

  constructor(manifest: Manifest, { workers, cluster, inlines, journal, checkpoint }: LinkOptions) {
    super();
    this.#manifest = manifest;
    this.viewsAreBare = manifest.viewsAreBare;
    this.#places = {
      workers: checkpoint && !cluster ? Math.max(1, workers) : workers,
      cluster,
      checkpoint: checkpoint?.setup,
    };
    this.#hasWorkers = this.#places.workers > 0 || cluster !== undefined;
    this.#inlines = inlines;
    this.#checkpoint = checkpoint;
    this.#journal = journal;
    this.#steady = new SteadyInputs(manifest, this);
    this.watch = journal.session?.recorder;
    this.#governor = new Governor(manifest, inlines && !checkpoint, cluster !== undefined, () =>
      this.#endFlight(),
    );
    this.#asksAlways =
      journal.wantsEveryCall ||
      checkpoint !== undefined ||
      (cluster !== undefined && manifest.tasks.some(({ requires }) => requires));
    this.active = this.#asksAlways;
  }

  /** The value of the call that has just retired. */
  get result(): unknown {
    const result = this.#result;
    this.#result = undefined;
    return result;
  }

  set result(value: unknown) {
    this.#result = value;
  }

  /** Whether the scout should be launched before this statement. */
  due(point: number, isLoop = false): boolean {
    this.#governor.point = point;
    // The main program has the same work to do as the scout before the next call, so it need not wait yet.
    if (isLoop && this.#flight?.findsScoutStriding()) return false;
    if (this.#flight) this.#governor.judgeGapCall(this.#flight, this.#pool!);
    const flight = this.#flight;
    if (flight) {
      if (flight.peek() !== undefined || flight.hasStragglers) return false;
      if (flight.hasStalled && !flight.isOutrun)
        this.#governor.judgeStall(point, flight.takeStarvedMs(), this.#pool!);
      this.#endFlight();
    }
    if (this.#governor.rests(point, this.#pool)) return false;
    return this.#hasWorkers && this.#landing === undefined;
  }

  /** `locals` is `this`, then the variables of the function. Gives a token for `leave`. */
  launch(point: number, locals: unknown[]): Predictions | undefined {
    this.#launch(point, [...locals, ...readVariables(this, this.#manifest.points[point].variables)]);
    if (this.#manifest.scoutUsesFiles) this.#flight?.letScoutLead();
    return this.#flight;
  }

  /** The function that launched this flight is over, so the calls that are left will not be made. */
  leave(flight: Predictions | undefined): void {
    if (flight === this.#flight) this.#endFlight();
  }

  /** Whether to `survey` the stretch that the program is about to enter. */
  surveys(stretch: number): boolean {
    return this.#flight !== undefined && this.#steady.wants(stretch, this.#pool!.board, this.#flight);
  }

  survey(stretch: number, locals: unknown[]): void {
    this.#steady.enter(stretch, locals);
  }

  /** The program has left the stretch, in whatever way. */
  past(stretch: number): void {
    const lostMs = this.#steady.leave(stretch);
    if (lostMs > 0) this.#governor.pace.spend(lostMs);
  }

  /** For a stretch that is an expression, which the program evaluates between this iterator's first step and its end. */
  *within(stretch: number): Iterable<undefined> {
    try {
      yield;
    } finally {
      this.past(stretch);
    }
  }

  /** The program has left a `@speculate` loop, beyond which the scout never goes. */
  land(): void {
    this.#endFlight();
  }

  /** The program has caught an error, so the rest of that `try` will not run. */
  caught(bit: number): void {
    if (this.#flight?.leaveTry(bit) === false) this.#endFlight();
  }

  /**
   * The first line of a task. It gives true if a worker has done the call, false if the body must run, or
   * for an async task a promise of what to do next. It throws what the task threw.
   */
  retire(id: number, args: unknown[], surroundings?: Surroundings): boolean | Promise<Resumption> {
    const site: Site = { id, task: this.#manifest.tasks[id], args, surroundings };
    const { task } = site;
    this.watch?.arrive(site, this);
    this.#reruns.noticeCall(RETIRE);
    if (this.#flight) this.#governor.judgeGapCall(this.#flight, this.#pool!);
    for (let isFirstTry = true; ; isFirstTry = false) {
      const insists = this.#needsWorker(task) && this.#hasWorkers && this.#landing === undefined;
      const start = now();
      const slept = this.#pool?.sleptMs ?? 0;
      let input = this.#flight || insists ? this.encode(site, this.#bulkIn) : undefined;
      if (this.#inlines && this.#flight && !insists) this.#pool!.withdrawLoneCall(id);
      let call = this.#find(id, input);
      if (call === undefined && insists && typeof input === 'object') {
        this.#endFlight();
        this.#launch(id, this.inputsOf(site), site);
        input = this.encode(site, this.#bulkIn);
        call = this.#find(id, input);
      }
      if (call === undefined) return this.#miss(site, input);

      const [flight, pool] = [this.#flight!, this.#pool!];
      const { slots } = pool.board;
      this.#governor.leaveGap();
      flight.take(call);
      this.watch?.match(call, input);
      const live = new LiveOutput(pool.board, call, input as Input);
      const ending = typeof input === 'string' ? input : this.#await(call, site, input!, live);
      if (ending instanceof Promise) return ending;
      // Alone and in its turn it cannot be wrong again. In place it would not be recorded, or have the host that it needs.
      const wasEarly = ending === UNFORESEEN || ending === TOO_EARLY;
      if (this.#shunsMain(task) && wasEarly && isFirstTry && live.printed === 0 && !flight.holdsCalls) {
        flight.release(call, now(), true);
        this.#endFlight();
        continue;
      }
      const workMs = typeof ending === 'string' ? 0 : slots.ended(call) - slots.started(call);
      const end = now();
      const sleptMs = pool.sleptMs - slept;
      const busyMs = end - start - sleptMs - this.#steady.takeInvestedMs();
      this.#governor.pace.record(id, workMs, busyMs + flight.takeStarvedMs(), sleptMs);
      this.#release(flight, call, site, ending, end);
      if (this.#manifest.scoutUsesFiles) flight.letScoutLead();
      this.#governor.cutLosses(id, pool);
      if (typeof ending === 'string') this.#runInPlace(task, ending, live.printed, RETIRE);
      return this.#deliver(ending, RETIRE);
    }
  }

  readonly #bulkIn = (site: Site, inputs: readonly unknown[]): Apart | undefined => {
    const next = inputs.some(mayBeBulky) ? this.#flight?.peek() : undefined;
    return next === undefined ? undefined : this.#steady.bulkFor(this.#pool!.board, next, site, inputs);
  };

  #needsWorker(task: TaskInfo): boolean {
    return this.#shunsMain(task) ? task.mainOnly === undefined : needsWorker(task);
  }

  #shunsMain(task: TaskInfo): boolean {
    return (
      this.#checkpoint !== undefined || (this.#places.cluster !== undefined && task.requires !== undefined)
    );
  }

  #launch(point: number, state: unknown[], lone?: Site): void {
    if (this.#landing) return;
    if (this.isPatched) {
      this.#hasWorkers = false;
      for (const task of this.#manifest.tasks)
        this.#journal.fellBack(task, 'may use a class whose methods the program has changed');
      return;
    }
    const start = now();
    if (this.#pool?.isFit() === false) {
      this.#pool.destroy();
      this.#pool = undefined;
    }
    const pool = this.#startPool();
    const isFirst = !pool.hasFlown;
    const sent = handOver(pool.board, this, point, state, lone);
    if (sent) {
      this.#steady.noticeLaunch(sent);
      const sentMs = now() - start;
      const id = pool.launch();
      // No later flight could make the values that such a one has made for itself.
      const mustLast = lone !== undefined || this.#manifest.points[point].tasks.length === 0;
      const patience = (): number => (mustLast ? Infinity : this.#governor.stridePatience());
      if (id > 0) this.#flight = new Predictions(pool, id, isFirst ? sentMs : now() - start, patience);
      else this.#hasWorkers = false;
      this.active ||= id > 0;
    }
    if (!isFirst) this.#governor.pace.spend(now() - start);
  }

  #startPool(): Pool {
    return (this.#pool ??= new Pool(this.#manifest, this.#places, this.#journal, () => {
      this.#hasWorkers = false;
      this.#endFlight();
    }));
  }

  #endFlight(): void {
    const flight = this.#flight;
    this.#flight = undefined;
    this.#governor.leaveGap();
    this.#steady.forget();
    if (flight?.isOutrun) this.#governor.judgeOutrun(flight, this.#pool!);
    this.active = this.#asksAlways || this.#reruns.isEchoing;
    if (flight?.holdsCalls) this.#landing = flight;
    else flight?.cancel();
  }

  #find(id: number, input: Input | string | undefined): number | undefined {
    return this.#flight?.find(id, typeof input === 'object' ? input : undefined);
  }

  /** The scout has not predicted this call. */
  #miss(site: Site, input: Input | string | undefined): false {
    const { id, task } = site;
    this.#steady.runsInPlace();
    this.#checkpoint?.passedOver(pathsOf(site));
    const failure = this.#hasWorkers && this.#pool?.failure;
    if (failure) {
      this.#journal.fellBack(task, failure);
      this.#runInPlace(task, failure, 0, RETIRE);
      return false;
    }
    const next = this.#flight?.peek();
    const inGap = next !== undefined && this.#pool!.board.slots.get(next, Field.AfterGap) === 1;
    if (typeof input === 'string') this.#journal.fellBack(task, input);
    else if (inGap) this.#journal.ranInPlace(task, whyPassedOver(site));
    else if (next !== undefined) this.#journal.fellBack(task, UNFORESEEN);
    else this.#journal.ranInPlace(task, 'has nothing to run beside, or is too small to gain');
    if (this.#flight === undefined) return false;
    if (inGap && this.#governor.admitGapCall(id)) return false;
    this.#governor.pace.record(id, 0, next === undefined ? 0 : MISPREDICTION_MS, 0);
    this.#endFlight();
    this.#governor.cutLosses(id, this.#pool!);
    return false;
  }

  #await(call: number, site: Site, input: Input, live: LiveOutput): Ending | string | Promise<Resumption> {
    const pool = this.#pool!;
    const { board } = pool;
    // The scout lacked something that the main program has.
    if (!board.slots.has(call, Payload.Input)) return UNFORESEEN;
    const queued = this.#flight!.holdsCalls && board.slots.state(call) === State.Ready;
    if (queued && !this.#needsWorker(site.task) && !this.#idleWatch.awaitStart(pool, call)) {
      return 'mostly waits, while every worker is held by such a call';
    }
    if (!awaitOutcome(pool, call, site.task, this.#governor.pace.workMs(site.id), live))
      return this.#timeOut(call, site);
    const suspended = site.task.isAsync && board.slots.state(call) !== State.Abandoned;
    if (suspended && board.slots.has(call, Payload.EarlyOutput)) return this.#suspend(call, site, input);
    // Compared last, so that a task which has changed shared input is caught too.
    const isForeseen =
      board.slots.state(call) === State.Abandoned || this.#steady.spansMatch(board, call, input);
    const ending = isForeseen ? commit(board, call, site, input, this, live.printed) : UNFORESEEN;
    if (typeof ending !== 'string') this.#steady.committed(board, call, input);
    return ending;
  }

  /** Prints what the call printed before its first `await`. The rest retires later, in the order of the calls. */
  #suspend(call: number, site: Site, input: Input): string | Promise<Resumption> {
    const flight = this.#flight!;
    const { board } = this.#pool!;
    if (!spansMatch(board, call, input)) return UNFORESEEN;
    const { output } = board.slots.readData<{ output?: Output }>(call, Payload.EarlyOutput)!;
    if (output && !canReplayOutput(output)) return 'prints through a console that the program has changed';
    if (output) replayOutput(output);
    flight.hold(call);
    const over = this.#asyncCalls.then(() => awaitRest(board, call, site.task));
    this.#asyncCalls = over;
    const resume = (inTime: boolean): boolean => {
      const ending = inTime ? commitLate(board, call, site, input, this) : this.#timeOut(call, site);
      this.#release(flight, call, site, ending, now());
      if (this.#landing === flight && !flight.holdsCalls) {
        this.#landing = undefined;
        flight.cancel();
      }
      if (typeof ending === 'string')
        this.#runInPlace(site.task, ending, output ? countWrites(output) : 0, resume);
      return this.#deliver(ending, resume);
    };
    return over.then((inTime) => resume.bind(undefined, inTime));
  }

  #timeOut(call: number, { task }: Site): Ending | string {
    const { failure } = this.#pool!;
    if (failure) return failure;
    this.#pool!.board.doom(call);
    const error = new Error(
      `The task ${task.name} (${task.place}) ran for longer than ${task.timeoutMs} ms.`,
    );
    return { value: Object.assign(error, { name: 'TimeoutError', code: 'ETIMEDOUT' }), threw: true };
  }

  #release(flight: Predictions, call: number, site: Site, ending: Ending | string, time: number): void {
    const { task } = site;
    const { slots } = this.#pool!.board;
    this.watch?.settle(call, ending);
    if (typeof ending === 'string') this.#journal.fellBack(task, ending);
    else
      this.#journal.ranOnWorker(task, slots.get(call, Field.Worker), slots.started(call), slots.ended(call));
    if (typeof ending === 'string' || ending.threw) this.#checkpoint?.passedOver(pathsOf(site));
    else this.#checkpoint?.retired(call);
    flight.release(call, time, typeof ending === 'string');
    if (ending !== UNFORESEEN || flight !== this.#flight) return;
    this.#governor.pace.spend(MISPREDICTION_MS);
    this.#endFlight();
  }

  /** The body is about to run, after its worker has made `writes` writes to the standard streams. */
  #runInPlace(task: TaskInfo, reason: string, writes: number, entry: Function): void {
    const hasFailed = this.#pool!.failure !== undefined;
    this.#steady.runsInPlace();
    this.#reruns.warnIfLost(task, reason, hasFailed, entry);
    this.#reruns.begin(writes, entry);
    this.active ||= this.#reruns.isEchoing;
    if (!hasFailed) return;
    this.#hasWorkers = false;
    this.#endFlight();
  }

  #deliver(ending: Ending | string, entry: Function): boolean {
    if (typeof ending === 'string') return false;
    if (ending.threw) throw completeStack(ending.value, entry);
    this.#result = ending.value;
    return true;
  }
}

/** Where the user's frames end on the stack. */
const RETIRE = Reflect.get(Link.prototype, 'retire');
