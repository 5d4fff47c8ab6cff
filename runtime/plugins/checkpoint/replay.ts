// A replayed call fills its slot as a run would, so it retires through the same checks.

import { threadId } from 'node:worker_threads';
import { LowerLayer, overlayOf } from '../../effects/files/store/lower-layer.js';
import { Observer } from '../../effects/files/store/observer.js';
import { removeFolder, Staging } from '../../effects/files/store/staging.js';
import type { FileRecord, Inherited } from '../../effects/files/types.js';
import type { TaskInfo } from '../../manifest.js';
import type { Board } from '../../shared/board.js';
import { now } from '../../shared/clock.js';
import { Field, Payload } from '../../shared/slots.js';
import { decodeBody, decodeQueries, type Effects } from './calls/body.js';
import { TAKES_CONTENTS, type FileAnswers, type RecordQuery } from './calls/queries.js';
import { Search } from './calls/search.js';
import { awaitEarlierSearches } from './calls/turns.js';
import { replayFrame, type FindRecord } from './frames.js';
import { Ledger, Trouble, type CheckpointSetup } from './shared.js';
import { Catalogue } from './store/catalogue.js';
import { BodyReader, Damaged, Head, OpenSegments, UNUSABLE, writeUse } from './store/segment.js';
import type { RemoteConditions } from './witness.js';
import { lacksColours } from './calls/colours.js';
import type { WorkerState } from './worker-state.js';
export type ReplayFinding = 'replayed' | 'other files' | 'nothing';

/** Looks calls up among the records of earlier runs. */
export class Replays {
  readonly #shared: WorkerState;
  readonly #board: Board;
  readonly #setup: CheckpointSetup;
  readonly #ledger: Ledger;
  readonly #catalogue: Catalogue;
  readonly #search: Search;
  readonly #segments: OpenSegments;
  #lookUps = 0;

  constructor(shared: WorkerState) {
    this.#shared = shared;
    this.#board = shared.board;
    this.#setup = shared.setup;
    this.#ledger = shared.ledger;
    this.#catalogue = new Catalogue(shared.setup.catalogue);
    this.#search = new Search(this.#catalogue, this.#ledger);
    this.#segments = new OpenSegments(shared.setup.folder);
  }

  /** One search, which never waits for the call's turn. In its turn, the real disk has all that precedes it. */
  lookUp(call: number, isInTurn: boolean): ReplayFinding {
    const { slots } = this.#board;
    const start = now();
    this.#shared.begin(call);
    if (this.#catalogue.count === 0) return 'nothing';
    const inherited = (): Inherited | undefined =>
      isInTurn ? undefined : slots.readData<Inherited>(call, Payload.Inherited);
    const isFrame = slots.get(call, Field.Members) > 0;
    const found =
      this.#shared.attempt(() => (isFrame ? this.#lookUpFrame(call) : this.#lookUp(call, inherited))) ??
      'nothing';
    if (found === 'replayed') slots.setTimes(call, start, now());
    return found;
  }

  #lookUp(call: number, inherited: () => Inherited | undefined): ReplayFinding {
    const identity = this.#shared.identityOf(call);
    const board = this.#board;
    const staging = new Staging(`${board.folderOf(call)}-${threadId}-${this.#lookUps++}`);
    let found: ReplayFinding = 'nothing';
    try {
      for (const [from, to] of this.#search.groups(identity)) {
        const observer = new Observer(
          new LowerLayer(overlayOf(inherited()), () => staging.currentUmask()),
          staging,
        );
        const queries = this.#queriesIn(from, to);
        if (queries === undefined || this.#mayBeStale(this.#shared.taskOf(call), queries)) continue;
        if (queries.some(([kind]) => kind === 'file')) found = 'other files';
        const surroundings = {
          context: identity.context,
          terminal: board.setup.terminal,
          files: filesThrough(observer, staging),
          loads: (list: string) => this.#shared.kept!.lists.answer(list),
        };
        const answers = this.#shared.attempt(() => this.#shared.answers.digest(queries, surroundings));
        for (const row of answers ? this.#claim(this.#search.matches(from, answers), call) : []) {
          const effects = this.#read(row, (reader) => decodeBody(reader, identity.targets, staging));
          if (
            effects === undefined ||
            lacksColours(this.#board.setup.terminal, this.#shared.taskOf(call), queries, effects)
          )
            continue;
          this.#markUsed(row, this.#setup.run);
          this.#fill(call, effects, observer, staging);
          this.#restoreChannels(call, queries);
          this.#ledger.setReceipt(call, { kind: 'replayed', row });
          for (const { question, path } of observer.observations)
            if (TAKES_CONTENTS.has(question)) this.#shared.inputs.note(path);
          if (queries.some(([kind]) => kind === 'tool')) this.#shared.inputs.noteProgram();
          return (found = 'replayed');
        }
      }
      return found;
    } finally {
      if (found !== 'replayed' && staging.bytes !== undefined) removeFolder(staging.folder);
    }
  }

  #lookUpFrame(call: number): ReplayFinding {
    const board = this.#board;
    const staging = new Staging(board.folderOf(call));
    const firstLive = Math.max(board.program.retired.get(), board.scout.firstCall.get());
    const cursors = new Map<number, number>();
    /** By the digests of questions and answers: those queries, if they still have those answers. */
    const verdicts = new Map<string, RecordQuery[] | undefined>();
    const queriesAt = (row: number): RecordQuery[] | undefined => {
      const label = this.#catalogue.label(row, Head.call);
      const seen = label.toString('latin1', Head.questions);
      if (!verdicts.has(seen)) {
        const queries = this.#queriesIn(row, row + 1);
        const answers = queries && this.#shared.attempt(() => this.#shared.answerForMember(queries));
        if (queries) verdicts.set(seen, answers?.equals(label.subarray(Head.answers)) ? queries : undefined);
      }
      return verdicts.get(seen);
    };
    let hasWaited = false;
    const find: FindRecord = (key, task) => {
      let queries: RecordQuery[] | undefined;
      const holds = (row: number): boolean =>
        (queries = queriesAt(row)) !== undefined && !this.#mayBeStale(task, queries);
      for (const [row, hasEquals] of this.#search.rowsOf(key, cursors, holds)) {
        if (hasEquals && !hasWaited) awaitEarlierSearches(board, this.#ledger, call);
        hasWaited ||= hasEquals;
        if (!this.#ledger.claim(row, call, firstLive)) continue;
        const effects = this.#read(row, (reader) => decodeBody(reader, [], staging));
        if (effects === undefined || lacksColours(this.#board.setup.terminal, task, queries!, effects))
          continue;
        this.#markUsed(row, this.#setup.run);
        return { row, effects };
      }
      return undefined;
    };
    const isWhole = replayFrame(this.#shared.frameContext, call, find);
    this.#ledger.setStage(call, isWhole ? 'replaying' : 'running');
    return isWhole ? 'replayed' : 'nothing';
  }

  /** The first release saw neither clocks, servers and tools nor Node's flags. It asked nothing about the engine. */
  #mayBeStale(task: TaskInfo, queries: readonly RecordQuery[]): boolean {
    if (queries[0]?.[0] === 'engine') return false;
    return !task.code!.isSelfContained || this.#setup.engine.flags.length > 0;
  }

  *#claim([from, to]: [number, number], call: number): Generator<number> {
    const board = this.#board;
    if (to - from > 1) awaitEarlierSearches(board, this.#ledger, call);
    const firstLive = Math.max(board.program.retired.get(), board.scout.firstCall.get());
    for (let row = from; row < to; row++) {
      if (!this.#ledger.claim(row, call, firstLive)) continue;
      this.#ledger.setStage(call, 'replaying');
      yield row;
    }
  }

  #queriesIn(from: number, to: number): RecordQuery[] | undefined {
    const questions = this.#catalogue.label(from, Head.answers).subarray(Head.questions);
    let queries: RecordQuery[] | undefined;
    for (let row = from; row < to && !queries; row++)
      queries = this.#read(row, (reader) => decodeQueries(reader, questions));
    return queries;
  }

  #read<Result>(row: number, decode: (reader: BodyReader) => Result): Result | undefined {
    const address = this.#catalogue.address(row);
    try {
      return decode(new BodyReader(this.#segments.of(address), address.offset));
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      this.#ledger.report(Trouble.damaged);
      this.#ledger.spend(row);
      this.#markUsed(row, UNUSABLE);
      return undefined;
    }
  }

  #markUsed(row: number, run: number): void {
    const address = this.#catalogue.address(row);
    writeUse(this.#segments.of(address), address.offset, run);
  }

  #fill(call: number, effects: Effects, { observations }: Observer, staging: Staging): void {
    const { slots } = this.#board;
    const { folder, umask, bytes: stagedBytes } = staging;
    const files: FileRecord | undefined = effects.written && {
      ...effects.written,
      complete: true,
      observations,
      umask,
      folder,
      stagedBytes,
    };
    const payloads = [Payload.FileRecord, Payload.Output, Payload.EarlyOutput, Payload.Conditions];
    try {
      slots.put(call, Payload.Outcome, effects.outcome);
      slots.putData(call, Payload.FileRecord, files);
      if (effects.state) slots.putData(call, Payload.Conditions, { state: effects.state });
      if (effects.output) slots.put(call, Payload.Output, effects.output);
      if (effects.earlyOutput) slots.put(call, Payload.EarlyOutput, effects.earlyOutput);
    } catch (error) {
      for (const payload of payloads) slots.discard(call, payload);
      throw error;
    }
  }

  #restoreChannels(call: number, queries: readonly RecordQuery[]): void {
    const { slots } = this.#board;
    const channels = queries.find((query) => query[0] === 'channels')?.[1];
    if (channels === undefined) return;
    const earlier = slots.readData<RemoteConditions>(call, Payload.Conditions);
    slots.putData(call, Payload.Conditions, { ...earlier, channels } satisfies RemoteConditions);
  }
}

/** The files before a call that is not run. The observer keeps what retirement must check. */
function filesThrough(observer: Observer, staging: Staging): FileAnswers {
  return {
    ask: (question, path) => observer.ask(question, path),
    content(path) {
      const content = observer.content(path);
      const isReal = content.some((piece) => 'file' in piece && piece.file === path);
      return isReal ? { stamp: observer.ask('stamp', path) } : content;
    },
    umask: () => staging.currentUmask(),
  };
}
