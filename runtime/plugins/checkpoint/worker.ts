// A worker's side of a checkpoint. A replayed call fills its slot as a run would, so it retires through the same checks.

import { threadId } from 'node:worker_threads';
import { codeOf } from '../../effects/files/store/disk.js';
import { LowerLayer, overlayOf } from '../../effects/files/store/lower-layer.js';
import { Observer } from '../../effects/files/store/observer.js';
import { removeFolder, Staging } from '../../effects/files/store/staging.js';
import type { FileRecord, Inherited, Observation } from '../../effects/files/types.js';
import { SHOWS_VALUES } from '../../effects/io/transcript.js';
import type { ProcessContext, TaskInfo } from '../../manifest.js';
import { passGuards } from '../../values/codec/layout.js';
import type { Realm } from '../../values/realm.js';
import type { Board } from '../../shared/board.js';
import { now } from '../../shared/clock.js';
import { Field, Payload } from '../../shared/slots.js';
import { AmbientReads, dayOf, type AmbientRead } from './calls/ambient.js';
import { decodeBody, decodeQueries, encodeBody, type Effects } from './calls/body.js';
import { arrayBytesOf, digestOfCode, Identity } from './calls/identity.js';
import type { LoadLists } from './calls/load-lists.js';
import type { LoadHost, Loads } from './calls/loads.js';
import type { Packages } from './calls/packages.js';
import { describeLogin, ProcessReads, queriesFor } from './calls/process-reads.js';
import { Answers, filesSeenIn, queriesOf, type FileAnswers, type Query } from './calls/queries.js';
import { Search } from './calls/search.js';
import { awaitEarlierSearches, awaitTurn } from './calls/turns.js';
import { recordFrame, replayFrame, type AskOf, type FindRecord, type FrameContext } from './frames.js';
import { Ledger, Trouble, type CheckpointSetup } from './shared.js';
import { Catalogue } from './store/catalogue.js';
import {
  BodyReader,
  CHECKSUM_BYTES,
  Damaged,
  Head,
  OpenSegments,
  SegmentWriter,
  type SmallRecord,
  UNUSABLE,
  writeUse,
} from './store/segment.js';
import { InputLog } from './undo/inputs.js';
import type { RemoteConditions } from './witness.js';

/** A call that is over sooner than this, and reads more of typed arrays than this, costs much to store and little to repeat. */
const BULKY_MS = 10;
const BULKY_BYTES = 32 << 10;
/** How much of such calls a worker records in a run all the same. */
const BULKY_ALLOWANCE = 16 << 20;

/** A call's report may take this long to get here. */
const REPORT_MS = 10_000;

const ESCAPE = '\x1b[';
const TAKES_CONTENTS = new Set(['content', 'stamp', 'digest', 'listing']);
const DISK_FULL = new Set(['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS', 'EACCES', 'EIO']);

/** This module is a bundle of its own, so it is handed the parts of the worker that hold state. */
export interface RecorderHost extends LoadHost {
  readonly realm: Realm;
  readonly unguarded: Parameters<typeof passGuards>[0];
}

/** What only a program with packages or `@local` variables needs. */
interface Kept {
  readonly packages: Packages;
  readonly lists: LoadLists;
  readonly loads: Loads;
}

export type ReplayFinding = 'replayed' | 'other files' | 'nothing';

/** What calls that ran on other machines have read of the environment. */
export interface OutsideReads {
  readonly variables: readonly string[];
  readonly hasListed: boolean;
  /** The files of the packages that were sent to them, if these have not been named before. */
  readonly sent?: readonly string[] | undefined;
}

export class Recorder {
  readonly #board: Board;
  readonly #setup: CheckpointSetup;
  readonly #host: RecorderHost;
  readonly #catalogue: Catalogue;
  readonly #ledger: Ledger;
  readonly #search: Search;
  readonly #segments: OpenSegments;
  readonly #reads: ProcessReads;
  readonly #ambient: AmbientReads;
  readonly #answers: Answers;
  readonly #inputs: InputLog;
  readonly #kept: Kept | undefined;
  readonly #codes: readonly (string | undefined)[];
  #writer: SegmentWriter | undefined;
  /** Of the present call, once it is needed. */
  #identity: Identity | undefined;
  #isLoaded = false;
  #lookUps = 0;
  #bulkyBytes = 0;

  /** It must be made before the tasks' packages load. */
  static async create(board: Board, setup: CheckpointSetup, host: RecorderHost): Promise<Recorder> {
    passGuards(host.unguarded);
    const { tasks, taskModule } = board.setup.manifest;
    if (!tasks.some(({ code }) => code?.keepsState)) return new Recorder(board, setup, host, undefined);
    const packages = new (await import('./calls/packages.js')).Packages(taskModule);
    const lists = new (await import('./calls/load-lists.js')).LoadLists(setup.folder);
    const loads = new (await import('./calls/loads.js')).Loads(lists, host, taskModule);
    return new Recorder(board, setup, host, { packages, lists, loads });
  }

  private constructor(board: Board, setup: CheckpointSetup, host: RecorderHost, kept: Kept | undefined) {
    const { tasks, taskModule } = board.setup.manifest;
    this.#board = board;
    this.#setup = setup;
    this.#host = host;
    this.#catalogue = new Catalogue(setup.catalogue);
    this.#ledger = new Ledger(setup.ledger);
    this.#search = new Search(this.#catalogue, this.#ledger);
    this.#segments = new OpenSegments(setup.folder);
    this.#codes = tasks.map(({ code }) =>
      this.#attempt(() => code && digestOfCode(code, taskModule, kept?.packages)),
    );
    this.#kept = kept;
    this.#answers = new Answers(setup);
    this.#inputs = new InputLog(setup.inputs);
    this.#reads = new ProcessReads(() => host.isInTask());
    this.#ambient = new AmbientReads(() => host.isInTask() && !host.isBypassing());
  }

  /** Gives true if the call's slot now holds what an earlier run has recorded. */
  replay(call: number): boolean {
    let found = this.lookUp(call, false);
    if (found === 'other files' && awaitTurn(this.#board, this.#ledger, call))
      found = this.lookUp(call, true);
    if (found === 'replayed') return true;
    this.#ledger.setStage(call, 'running');
    this.#reads.beginCall(this.#taskOf(call).code?.keepsState ?? true);
    this.#ambient.take();
    return false;
  }

  /** One search, which never waits for the call's turn. In its turn, the real disk has all that precedes it. */
  lookUp(call: number, isInTurn: boolean): ReplayFinding {
    const { slots } = this.#board;
    const start = now();
    this.#begin(call);
    if (this.#catalogue.count === 0) return 'nothing';
    const inherited = (): Inherited | undefined =>
      isInTurn ? undefined : slots.readData<Inherited>(call, Payload.Inherited);
    const isFrame = slots.get(call, Field.Members) > 0;
    const found =
      this.#attempt(() => (isFrame ? this.#lookUpFrame(call) : this.#lookUp(call, inherited))) ?? 'nothing';
    if (found === 'replayed') slots.setTimes(call, start, now());
    return found;
  }

  /** For a call that has just run and returned: on this thread, or with `reads`, on another machine. */
  record(call: number, reads?: OutsideReads): void {
    if (reads) this.#begin(call);
    const files = this.#board.slots.readData<FileRecord>(call, Payload.FileRecord);
    this.#noteReads(files?.observations ?? []);
    if (files?.programs?.length) this.#attempt(() => this.#inputs.noteProgram());
    for (const path of reads?.sent ?? []) this.#kept?.loads.note(['content', path]);
    const canWrite = (this.#ledger.troubles & Trouble.unwritable) === 0;
    if (canWrite && this.#board.slots.get(call, Field.Members) > 0)
      this.#attempt(() => this.#recordFrame(call, reads));
    else if (canWrite && !this.#isTooBulky(call))
      this.#attempt(() => this.#record(call, this.#identityOf(call), files, reads));
  }

  #begin(call: number): void {
    this.#ledger.setReceipt(call, { kind: 'none' });
    this.#identity = undefined;
    this.#kept?.loads.hearImports(this.#isLoaded);
    this.#isLoaded = true;
  }

  #noteReads(observations: readonly Observation[]): void {
    for (const { question, path } of observations) {
      if (!TAKES_CONTENTS.has(question)) continue;
      this.#attempt(() => this.#inputs.note(path));
      this.#kept?.loads.noteCallRead(path);
    }
  }

  /** The first release saw neither clocks, servers and tools nor Node's flags. It asked nothing about the engine. */
  #mayBeStale(task: TaskInfo, queries: readonly Query[]): boolean {
    if (queries[0]?.[0] === 'engine') return false;
    return !task.code!.isSelfContained || this.#setup.engine.flags.length > 0;
  }

  /** On a terminal the console colours the values that it is given, and a package may colour what it returns. */
  #mayColour(task: TaskInfo, printed: readonly (Uint8Array | undefined)[]): boolean {
    const { stdout, stderr } = this.#board.setup.terminal;
    if (!stdout && !stderr) return false;
    const shows = (screen: unknown, mark: string): boolean =>
      screen !== undefined && printed.some((bytes) => bytes && Buffer.from(bytes).includes(mark));
    return (
      (stdout !== undefined && task.code!.packages.length > 0) ||
      shows(stdout, SHOWS_VALUES.stdout) ||
      shows(stderr, SHOWS_VALUES.stderr)
    );
  }

  #isColoured(task: TaskInfo, printed: readonly (Buffer | undefined)[]): boolean {
    return printed.some((bytes) => bytes && hasEscape(bytes)) || this.#mayColour(task, printed);
  }

  /** Whether a record that was made through a pipe would now be wrong. The first release did not mark values. */
  #lacksColours(task: TaskInfo, queries: readonly Query[], { output, earlyOutput }: Effects): boolean {
    if (queries.some(([kind]) => kind === 'terminal')) return false;
    const { stdout, stderr } = this.#board.setup.terminal;
    if (queries[0]?.[0] !== 'engine' && (output ?? earlyOutput) && (stdout ?? stderr)) return true;
    return this.#mayColour(task, [output, earlyOutput]);
  }

  #identityOf(call: number): Identity {
    const code = this.#codes[this.#board.slots.get(call, Field.Task)];
    if (code === undefined) throw new Error('Its packages cannot be read.');
    return (this.#identity ??= new Identity(this.#board, call, this.#taskOf(call), code, this.#host.realm));
  }

  /** Whatever goes wrong here, such as a file that changes under a squashed call, costs only a run of the call. */
  #attempt<Result>(action: () => Result): Result | undefined {
    try {
      return this.#host.bypassingView(action);
    } catch {
      return undefined;
    }
  }

  #taskOf(call: number): TaskInfo {
    return this.#board.setup.manifest.tasks[this.#board.slots.get(call, Field.Task)];
  }

  #lookUp(call: number, inherited: () => Inherited | undefined): ReplayFinding {
    const identity = this.#identityOf(call);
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
        if (queries === undefined || this.#mayBeStale(this.#taskOf(call), queries)) continue;
        if (queries.some(([kind]) => kind === 'file')) found = 'other files';
        const surroundings = {
          context: identity.context,
          terminal: board.setup.terminal,
          files: filesThrough(observer, staging),
          loads: (list: string) => this.#kept!.lists.answer(list),
        };
        const answers = this.#attempt(() => this.#answers.digest(queries, surroundings));
        for (const row of answers ? this.#claim(this.#search.matches(from, answers), call) : []) {
          const effects = this.#read(row, (reader) => decodeBody(reader, identity.targets, staging));
          if (effects === undefined || this.#lacksColours(this.#taskOf(call), queries, effects)) continue;
          this.#markUsed(row, this.#setup.run);
          this.#fill(call, effects, observer, staging);
          this.#restoreChannels(call, queries);
          this.#ledger.setReceipt(call, { kind: 'replayed', row });
          for (const { question, path } of observer.observations)
            if (TAKES_CONTENTS.has(question)) this.#inputs.note(path);
          if (queries.some(([kind]) => kind === 'tool')) this.#inputs.noteProgram();
          return (found = 'replayed');
        }
      }
      return found;
    } finally {
      if (found !== 'replayed' && staging.bytes !== undefined) removeFolder(staging.folder);
    }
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

  #queriesIn(from: number, to: number): Query[] | undefined {
    const questions = this.#catalogue.label(from, Head.answers).subarray(Head.questions);
    let queries: Query[] | undefined;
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

  #restoreChannels(call: number, queries: readonly Query[]): void {
    const { slots } = this.#board;
    const channels = queries.find((query) => query[0] === 'channels')?.[1];
    if (channels === undefined) return;
    const earlier = slots.readData<RemoteConditions>(call, Payload.Conditions);
    slots.putData(call, Payload.Conditions, { ...earlier, channels } satisfies RemoteConditions);
  }

  #isTooBulky(call: number): boolean {
    const { slots } = this.#board;
    const bytes = slots.ended(call) - slots.started(call) < BULKY_MS ? arrayBytesOf(slots, call) : 0;
    return bytes > BULKY_BYTES && (this.#bulkyBytes += bytes) > BULKY_ALLOWANCE;
  }

  #record(
    call: number,
    identity: Identity,
    files: FileRecord | undefined,
    reads: OutsideReads | undefined,
  ): void {
    const { slots, setup } = this.#board;
    const conditions = slots.readData<RemoteConditions>(call, Payload.Conditions);
    if (conditions?.hadOutsideEffect) return;
    // A failure may have had a cause that has gone, so it is tried again, as a throw is.
    if (files?.programs?.some(({ status }) => status !== 0)) return;
    const [output, earlyOutput] = [Payload.Output, Payload.EarlyOutput].map((payload) =>
      slots.has(call, payload) ? Buffer.from(slots.read(call, payload)) : undefined,
    );
    const printed = [output, earlyOutput];
    const isColoured = this.#isColoured(this.#taskOf(call), printed);
    const ambient = this.#ambientQueries(call, files, reads);
    if (ambient === undefined) return;
    const queries: Query[] = [
      ['engine'],
      ...this.#processQueries(this.#taskOf(call), identity.context, isColoured, reads),
      ...ambient,
      ...this.#loadQueries(call),
      ...(conditions?.channels ? [['channels', conditions.channels] as const] : []),
      ...(files ? queriesOf(files) : []),
    ];
    const written = files && { changes: files.changes, entries: files.entries };
    const outcome = slots.read(call, Payload.Outcome);
    const body = encodeBody(
      queries,
      { outcome, output, earlyOutput, written, state: conditions?.state },
      identity.targets,
    );
    const size = Head.end + body.length + CHECKSUM_BYTES;
    if (this.#ledger.addBytes(0) + size > this.#setup.limit) return this.#ledger.report(Trouble.full);
    const seen = filesSeenIn(files?.observations ?? [], files?.umask);
    const late = this.#kept?.loads.late;
    const answers = this.#answers.digest(queries, {
      context: identity.context,
      terminal: setup.terminal,
      files: {
        ...seen,
        content: (path) =>
          late?.has(path) ? { stamp: undefined, digest: late.get(path) } : seen.content(path),
      },
      loads: (list) => this.#kept!.lists.ownAnswer(list),
    });
    const label = Buffer.concat([identity.key(), body.questions, answers], Head.length);
    label.writeUInt32BE(call, Head.call);
    // Only retirement tells that no task has changed the shared arrays behind the key.
    const isPending = identity.hasArrays;
    this.#append(size, (writer) => {
      const offset = writer.append(label, isPending ? UNUSABLE : this.#setup.run, body.length, body.chunks());
      this.#ledger.setReceipt(
        call,
        isPending ? { kind: 'pending', thread: threadId, offset } : { kind: 'recorded' },
      );
    });
  }

  get #frameContext(): FrameContext {
    return { board: this.#board, realm: this.#host.realm, codes: this.#codes };
  }

  /** The queries of a member are about neither files nor its context. */
  #answerForMember(queries: readonly Query[]): Buffer {
    const { terminal } = this.#board.setup;
    const files = filesSeenIn([], undefined);
    return this.#answers.digest(queries, { context: undefined, terminal, files, loads: () => '' });
  }

  #lookUpFrame(call: number): ReplayFinding {
    const board = this.#board;
    const staging = new Staging(board.folderOf(call));
    const firstLive = Math.max(board.program.retired.get(), board.scout.firstCall.get());
    const cursors = new Map<number, number>();
    /** By the digests of questions and answers: those queries, if they still have those answers. */
    const verdicts = new Map<string, Query[] | undefined>();
    const queriesAt = (row: number): Query[] | undefined => {
      const label = this.#catalogue.label(row, Head.call);
      const seen = label.toString('latin1', Head.questions);
      if (!verdicts.has(seen)) {
        const queries = this.#queriesIn(row, row + 1);
        const answers = queries && this.#attempt(() => this.#answerForMember(queries));
        if (queries) verdicts.set(seen, answers?.equals(label.subarray(Head.answers)) ? queries : undefined);
      }
      return verdicts.get(seen);
    };
    let hasWaited = false;
    const find: FindRecord = (key, task) => {
      let queries: Query[] | undefined;
      const holds = (row: number): boolean =>
        (queries = queriesAt(row)) !== undefined && !this.#mayBeStale(task, queries);
      for (const [row, hasEquals] of this.#search.rowsOf(key, cursors, holds)) {
        if (hasEquals && !hasWaited) awaitEarlierSearches(board, this.#ledger, call);
        hasWaited ||= hasEquals;
        if (!this.#ledger.claim(row, call, firstLive)) continue;
        const effects = this.#read(row, (reader) => decodeBody(reader, [], staging));
        if (effects === undefined || this.#lacksColours(task, queries!, effects)) continue;
        this.#markUsed(row, this.#setup.run);
        return { row, effects };
      }
      return undefined;
    };
    const isWhole = replayFrame(this.#frameContext, call, find);
    this.#ledger.setStage(call, isWhole ? 'replaying' : 'running');
    return isWhole ? 'replayed' : 'nothing';
  }

  #recordFrame(call: number, reads: OutsideReads | undefined): void {
    const ambient = this.#ambientQueries(call, undefined, reads);
    if (ambient === undefined) return;
    const ask: AskOf = (task, output) => {
      const isColoured = this.#isColoured(task, [output && Buffer.from(output)]);
      const queries: Query[] = [['engine'], ...this.#processQueries(task, undefined, isColoured), ...ambient];
      return { queries, answers: this.#answerForMember(queries) };
    };
    const append = (records: readonly SmallRecord[]): boolean => {
      const size = records.reduce((sum, { body }) => sum + Head.end + body.length + CHECKSUM_BYTES, 0);
      return this.#append(size, (writer) => writer.appendAll(records, this.#setup.run, size));
    };
    recordFrame(this.#frameContext, call, ask, append);
  }

  /** Undefined if the call has read a date that may be over. */
  #ambientQueries(
    call: number,
    files: FileRecord | undefined,
    reads: OutsideReads | undefined,
  ): Query[] | undefined {
    const { slots } = this.#board;
    const ambient = reads
      ? [...(slots.readData<RemoteConditions>(call, Payload.Conditions)?.ambient ?? [])]
      : this.#ambient.take();
    // The tools that it ran are those of another machine.
    if (reads && files?.programs?.length) ambient.push('moment');
    if (files?.programs?.length && files.observations.some(({ path }) => path.endsWith('/bin/date')))
      ambient.push('date');
    const day = dayOf(Date.now());
    if (ambient.includes('date') && dayOf(Date.now() - slots.tookMs(call) - REPORT_MS) !== day)
      return undefined;
    return ambient.flatMap((read) => queriesOfAmbient(read, day));
  }

  #processQueries(
    task: TaskInfo,
    context: ProcessContext | undefined,
    isColoured: boolean,
    reads?: OutsideReads,
  ): Query[] {
    const { namesArguments, namesTerminal, packages } = task.code!;
    const queries = context ? (reads ? queriesFor(reads, context.env) : this.#reads.queries()) : [];
    if (context && (namesArguments || (reads && packages.length > 0))) queries.push(['arguments']);
    if (context) queries.push(['zone']);
    if (queries.some(([kind]) => kind === 'variables'))
      queries.push(['login', this.#setup.runId, describeLogin(context!.env)]);
    if (isColoured || namesTerminal) queries.push(['terminal']);
    return queries;
  }

  #loadQueries(call: number): Query[] {
    if (!this.#taskOf(call).code!.keepsState) return [];
    const { loads } = this.#kept!;
    loads.hearImports(true);
    return [
      ['loads', loads.save()],
      ...[...loads.late.keys()].map((path): Query => ['file', 'content', path]),
    ];
  }

  /** Gives false if there was no room for so many bytes. */
  #append(size: number, write: (writer: SegmentWriter) => void): boolean {
    const { folder, run, limit } = this.#setup;
    try {
      if (this.#ledger.addBytes(size) > limit) throw new RangeError('The checkpoint is full.');
      write((this.#writer ??= new SegmentWriter(folder, { run, thread: threadId })));
      return true;
    } catch (error) {
      this.#ledger.addBytes(-size);
      if (error instanceof RangeError) this.#ledger.report(Trouble.full);
      else if (!this.#writer || DISK_FULL.has(codeOf(error) ?? '')) this.#ledger.report(Trouble.unwritable);
      return false;
    }
  }
}

function queriesOfAmbient(read: AmbientRead, day: string): Query[] {
  if (read === 'date') return [['run'], ['day', day]];
  return read === 'moment' ? [['run']] : [['machine', read]];
}

/** Text is serialised with one byte to a character, or with two. */
function hasEscape(output: Buffer): boolean {
  return output.includes(ESCAPE, 0, 'latin1') || output.includes(Buffer.from(ESCAPE, 'utf16le'));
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
