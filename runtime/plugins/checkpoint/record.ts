import { threadId } from 'node:worker_threads';
import { codeOf } from '../../effects/files/store/disk.js';
import type { FileRecord, Observation } from '../../effects/files/types.js';
import type { ProcessContext, TaskInfo } from '../../manifest.js';
import type { Board } from '../../shared/board.js';
import { Field, Payload } from '../../shared/slots.js';
import { AmbientReads, dayOf, type AmbientRead } from './calls/ambient.js';
import { encodeBody, plainBodies } from './calls/body.js';
import { arrayBytesOf, Identity } from './calls/identity.js';
import { describeLogin, ProcessReads, queriesFor } from './calls/process-reads.js';
import { filesSeenIn, TAKES_CONTENTS, queriesOf, type RecordQuery } from './calls/queries.js';
import { recordFrame, type FormOf, type RecordForm } from './frames.js';
import { Ledger, Trouble, type CheckpointSetup } from './shared.js';
import { CHECKSUM_BYTES, Head, SegmentWriter, type SmallRecord, UNUSABLE } from './store/segment.js';
import type { RemoteConditions } from './witness.js';
import { isColoured } from './calls/colours.js';
import type { WorkerState } from './worker-state.js';
/** A call that is over sooner than this, and reads more of typed arrays than this, costs much to store and little to repeat. */
const BULKY_MS = 10;
const BULKY_BYTES = 32 << 10;
/** How much of such calls a worker records in a run all the same. */
const BULKY_ALLOWANCE = 16 << 20;

/** A call's report may take this long to get here. */
const REPORT_MS = 10_000;

const DISK_FULL = new Set(['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS', 'EACCES', 'EIO']);

/** What calls that ran on other machines have read of the environment. */
export interface OutsideReads {
  readonly variables: readonly string[];
  readonly hasListed: boolean;
  /** The files of the packages that were sent to them, if these have not been named before. */
  readonly sent?: readonly string[] | undefined;
}

/** Writes a record of each call that has run and returned. */
export class Records {
  readonly #shared: WorkerState;
  readonly #board: Board;
  readonly #setup: CheckpointSetup;
  readonly #ledger: Ledger;
  readonly #reads: ProcessReads;
  readonly #ambient: AmbientReads;
  readonly #plainForms = new Map<TaskInfo, RecordForm>();
  #writer: SegmentWriter | undefined;
  #bulkyBytes = 0;

  constructor(shared: WorkerState) {
    const { host } = shared;
    this.#shared = shared;
    this.#board = shared.board;
    this.#setup = shared.setup;
    this.#ledger = shared.ledger;
    this.#reads = new ProcessReads(() => host.isInTask());
    this.#ambient = new AmbientReads(() => host.isInTask() && !host.isBypassing());
  }

  /** For a call that is about to run on this thread. */
  watch(call: number): void {
    this.#ledger.setStage(call, 'running');
    this.#reads.beginCall(this.#shared.taskOf(call).code?.keepsState ?? true);
    this.#ambient.take();
  }

  /** For a call that has just run and returned: on this thread, or with `reads`, on another machine. */
  record(call: number, reads?: OutsideReads): void {
    if (reads) this.#shared.begin(call);
    const files = this.#board.slots.readData<FileRecord>(call, Payload.FileRecord);
    this.#noteReads(files?.observations ?? []);
    if (files?.programs?.length) this.#shared.attempt(() => this.#shared.inputs.noteProgram());
    for (const path of reads?.sent ?? []) this.#shared.kept?.loads.note(['content', path]);
    const canWrite = (this.#ledger.troubles & Trouble.unwritable) === 0;
    if (canWrite && this.#board.slots.get(call, Field.Members) > 0)
      this.#shared.attempt(() => this.#recordFrame(call, reads));
    else if (canWrite && !this.#isTooBulky(call))
      this.#shared.attempt(() => this.#record(call, this.#shared.identityOf(call), files, reads));
  }

  #noteReads(observations: readonly Observation[]): void {
    for (const { question, path } of observations) {
      if (!TAKES_CONTENTS.has(question)) continue;
      this.#shared.attempt(() => this.#shared.inputs.note(path));
      this.#shared.kept?.loads.noteCallRead(path);
    }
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
    const hasColours = isColoured(this.#board.setup.terminal, this.#shared.taskOf(call), printed);
    const ambient = this.#ambientQueries(call, files, reads);
    if (ambient === undefined) return;
    const queries: RecordQuery[] = [
      ['engine'],
      ...this.#processQueries(this.#shared.taskOf(call), identity.context, hasColours, reads),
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
    const late = this.#shared.kept?.loads.late;
    const answers = this.#shared.answers.digest(queries, {
      context: identity.context,
      terminal: setup.terminal,
      files: {
        ...seen,
        content: (path) =>
          late?.has(path) ? { stamp: undefined, digest: late.get(path) } : seen.content(path),
      },
      loads: (list) => this.#shared.kept!.lists.ownAnswer(list),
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

  #recordFrame(call: number, reads: OutsideReads | undefined): void {
    const ambient = this.#ambientQueries(call, undefined, reads);
    if (ambient === undefined) return;
    // Those that have read nothing of the moment or the machine are the same for the whole run.
    const silent = ambient.length === 0 ? this.#plainForms : new Map<TaskInfo, RecordForm>();
    const formOf: FormOf = (task, output) => {
      if (output) return this.#formOf(task, ambient, Buffer.from(output));
      if (!silent.has(task)) silent.set(task, this.#formOf(task, ambient, undefined));
      return silent.get(task)!;
    };
    const append = (records: readonly SmallRecord[]): boolean => {
      const size = records.reduce((sum, { body }) => sum + Head.end + body.length + CHECKSUM_BYTES, 0);
      return this.#append(size, (writer) => writer.appendAll(records, this.#setup.run, size));
    };
    recordFrame(this.#shared.frameContext, call, formOf, append);
  }

  #formOf(task: TaskInfo, ambient: readonly RecordQuery[], output: Buffer | undefined): RecordForm {
    const hasColours = isColoured(this.#board.setup.terminal, task, [output]);
    const queries: RecordQuery[] = [
      ['engine'],
      ...this.#processQueries(task, undefined, hasColours),
      ...ambient,
    ];
    const bodies = plainBodies(queries);
    return { bodies, seen: Buffer.concat([bodies.questions, this.#shared.answerForMember(queries)]) };
  }

  /** Undefined if the call has read a date that may be over. */
  #ambientQueries(
    call: number,
    files: FileRecord | undefined,
    reads: OutsideReads | undefined,
  ): RecordQuery[] | undefined {
    const { slots } = this.#board;
    const ambient = reads
      ? [...(slots.readData<RemoteConditions>(call, Payload.Conditions)?.ambient ?? [])]
      : this.#ambient.take();
    // The tools that it ran are those of another machine.
    if (reads && files?.programs?.length) ambient.push('moment');
    if (files?.programs?.length && files.observations.some(({ path }) => path.endsWith('/bin/date')))
      ambient.push('date');
    if (ambient.length === 0) return [];
    const day = dayOf(Date.now());
    if (ambient.includes('date') && dayOf(Date.now() - slots.tookMs(call) - REPORT_MS) !== day)
      return undefined;
    return ambient.flatMap((read) => queriesOfAmbient(read, day));
  }

  #processQueries(
    task: TaskInfo,
    context: ProcessContext | undefined,
    hasColours: boolean,
    reads?: OutsideReads,
  ): RecordQuery[] {
    const { namesArguments, namesTerminal, packages } = task.code!;
    const queries = context ? (reads ? queriesFor(reads, context.env) : this.#reads.queries()) : [];
    if (context && (namesArguments || (reads && packages.length > 0))) queries.push(['arguments']);
    if (context) queries.push(['zone']);
    if (queries.some(([kind]) => kind === 'variables'))
      queries.push(['login', this.#setup.runId, describeLogin(context!.env)]);
    if (hasColours || namesTerminal) queries.push(['terminal']);
    return queries;
  }

  #loadQueries(call: number): RecordQuery[] {
    if (!this.#shared.taskOf(call).code!.keepsState) return [];
    const { loads } = this.#shared.kept!;
    loads.hearImports(true);
    return [
      ['loads', loads.save()],
      ...[...loads.late.keys()].map((path): RecordQuery => ['file', 'content', path]),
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

function queriesOfAmbient(read: AmbientRead, day: string): RecordQuery[] {
  if (read === 'date') return [['run'], ['day', day]];
  return read === 'moment' ? [['run']] : [['machine', read]];
}
