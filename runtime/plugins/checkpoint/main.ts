// The main thread's side of a checkpoint: the lock, the records at the start, and what must be done at the end.

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { bypassingView, codeOf } from '../../effects/files/store/disk.js';
import type { Completion } from '../../main/commit.js';
import type { Plugin } from '../../main/events.js';
import type { Members } from '../../main/frame.js';
import type { Pool } from '../../main/pool.js';
import { pathsOf } from '../../paths.js';
import type { ActualCall } from '../../main/program.js';
import type { Slots } from '../../shared/slots.js';
import type { Setup } from '../../shared/board.js';
import type { Options } from '../../options.js';
import { decodeQueries } from './calls/body.js';
import { interrupt, onEnd } from './ending.js';
import { describeEngine } from './engine.js';
import { Ledger, NOT_RECORDED, receiptsOf, RECORDED, Trouble, type CheckpointSetup } from './shared.js';
import { formatSize } from './sizes.js';
import { Catalogue } from './store/catalogue.js';
import { Folder, markFinished } from './store/folder.js';
import { describeRival, isOwnLineage, takeLock } from './store/lock.js';
import { BodyReader, Head, OpenSegments, writeUse, type Listed } from './store/segment.js';
import { logFile } from './undo/format.js';
import { InputLog } from './undo/inputs.js';
import { UndoLog } from './undo/log.js';
import { beginRun, finishRun, undoFolderOf, type RunCommand } from './undo/resume.js';
import { modulesFrom } from './undo/sources.js';
import { Watch } from './undo/watch.js';

const DEFAULT_LIMIT = 10e9;

function warn(message: string): void {
  try {
    fs.writeSync(2, `superscalar: ${message}\n`);
  } catch {
    // Nobody is listening.
  }
}

function refuse(message: string): never {
  warn(message);
  process.exit(2);
}

export class Checkpoint implements Plugin {
  readonly setup: CheckpointSetup;
  readonly #ledger: Ledger;
  readonly #segments: OpenSegments;
  readonly #hasReleasedRecords: boolean;
  readonly #watch: Watch | undefined;
  readonly #counts = { replayed: 0, recorded: 0, 'not recorded': 0 };
  /** The receipts of the frames that have members left. */
  readonly #frames = new Map<Members, Int32Array>();
  #slots!: Slots;
  #warned = 0;
  #records = true;

  constructor(path: string, undoFolder: string, command: RunCommand, options: Options, release: () => void) {
    const limit = options.checkpointLimit ?? DEFAULT_LIMIT;
    const folder = new Folder(path);
    if (folder.bytes > limit / 2) folder.prune();
    const records = folder.usable();
    const { isResumable = true } = command;
    const runId = isResumable ? beginRun(undoFolder, command, warn) : randomUUID();
    this.setup = {
      module: new URL('worker.js', import.meta.url).href,
      folder: path,
      run: folder.nextRun,
      runId,
      engine: describeEngine(),
      inputs: { folder: undoFolder, startMs: Date.now(), isOff: !isResumable },
      limit,
      catalogue: Catalogue.createBuffer(records),
      ledger: Ledger.createBuffer(records.length),
    };
    this.#ledger = new Ledger(this.setup.ledger);
    this.#ledger.addBytes(folder.bytes);
    this.#segments = new OpenSegments(path);
    this.#hasReleasedRecords = this.#isOfFirstRelease(records);
    if (folder.faults.has('damaged')) this.#ledger.report(Trouble.damaged);
    if (folder.faults.has('other format'))
      warn(`the checkpoint ${path} has records in the format of another version. Their calls run again.`);
    this.#warnOfTroubles();

    const undo = isResumable ? new UndoLog(undoFolder, limit, warn) : undefined;
    // For a study, which is loaded apart from us, and resumes from the files that it has left.
    Reflect.set(globalThis, Symbol.for('superscalar.keepChanges'), () => this.#keepChanges());
    // For a GEL workflow, which records what each job has read. It needs only the lock.
    Reflect.set(globalThis, Symbol.for('superscalar.keepOwnRecords'), () => {
      this.#records = false;
      this.#keepChanges();
    });
    this.#watch = undo && new Watch(undo, new InputLog(this.setup.inputs), path);
    this.#watchEnd(options.report, release);
  }

  share(): Partial<Setup> {
    return this.#records ? { checkpoint: this.setup, needsWholeInputs: this.#hasReleasedRecords } : {};
  }

  /** The first release asked nothing about the engine. Its records are the oldest, if there are any. */
  #isOfFirstRelease(records: readonly Listed[]): boolean {
    if (records.length === 0) return false;
    const oldest = records.reduce((one, other) => (other.run < one.run ? other : one));
    const questions = Buffer.from(oldest.label.slice(Head.questions, Head.answers), 'latin1');
    try {
      return (
        decodeQueries(new BodyReader(this.#segments.of(oldest), oldest.offset), questions)[0]?.[0] !==
        'engine'
      );
    } catch {
      // A worker that wants it will report the damage.
      return false;
    }
  }

  retired(call: number, site: ActualCall, { threw }: Completion): void {
    if (threw) return this.runsInPlace(site);
    const receipt = this.#ledger.receiptOf(call);
    const { run } = this.setup;
    if (this.#watch) this.#watch.declared = [];
    this.#ledger.setReceipt(call, { kind: 'none' });
    if (receipt.kind === 'replayed') this.#ledger.spend(receipt.row);
    try {
      if (receipt.kind === 'pending')
        bypassingView(() =>
          writeUse(this.#segments.of({ run, thread: receipt.thread }), receipt.offset, run),
        );
    } catch {
      this.#ledger.report(Trouble.unwritable);
    }
    this.#counts[
      receipt.kind === 'none' ? 'not recorded' : receipt.kind === 'replayed' ? 'replayed' : 'recorded'
    ]++;
    this.#warnOfTroubles();
  }

  poolStarted({ board }: Pool): void {
    this.#slots = board.slots;
  }

  /** Its slot is about to be released, after which an equal call could claim the same records. */
  frameOpened(members: Members): void {
    const receipts = receiptsOf(this.#slots, members.call);
    if (receipts === undefined) return;
    this.#frames.set(members, receipts);
    for (const row of receipts) if (row >= 0) this.#ledger.spend(row);
    this.#warnOfTroubles();
  }

  memberTaken(_: ActualCall, members: Members): void {
    const receipts = this.#frames.get(members);
    const receipt = receipts?.[members.index] ?? NOT_RECORDED;
    if (receipts) receipts[members.index] = NOT_RECORDED;
    if (members.left === 0) this.#frames.delete(members);
    if (this.#watch?.declared.length) this.#watch.declared = [];
    this.#counts[receipt >= 0 ? 'replayed' : receipt === RECORDED ? 'recorded' : 'not recorded']++;
  }

  epochEnded(): void {
    for (const receipts of this.#frames.values())
      for (const row of receipts) if (row >= 0) this.#ledger.free(row);
    this.#frames.clear();
  }

  runsInPlace(site: ActualCall): void {
    if (this.#watch) this.#watch.declared = pathsOf(site);
    this.#counts['not recorded']++;
  }

  /** The next run may resume this one. */
  interrupted(): void {
    interrupt();
  }

  #keepChanges(): void {
    this.#watch?.end();
    bypassingView(() => finishRun(this.setup.inputs.folder));
  }

  #warnOfTroubles(): void {
    const news = this.#ledger.troubles & ~this.#warned;
    const { folder, limit } = this.setup;
    this.#warned |= news;
    if (news & Trouble.damaged) warn(`the checkpoint ${folder} has damaged records. Their calls run again.`);
    if (news & Trouble.full) {
      const fix =
        'Raise --checkpoint-limit (SUPERSCALAR_CHECKPOINT_LIMIT), or run "superscalar prune" on it.';
      warn(
        `the checkpoint ${folder} has reached its limit of ${formatSize(limit)}, so some calls are not recorded. ${fix}`,
      );
    }
    if (news & Trouble.unwritable)
      warn(`the checkpoint ${folder} cannot be written, so later calls are not recorded. Is its disk full?`);
  }

  #watchEnd(report: boolean, release: () => void): void {
    onEnd((hasFinished, code) => {
      this.#warnOfTroubles();
      const counts = Object.entries(this.#counts).map(([what, count]) => `${count} ${what}`);
      if (report && this.#records) warn(`calls in the checkpoint: ${counts.join(', ')}.`);
      try {
        bypassingView(() => {
          if (hasFinished) this.#keepChanges();
          // A run that failed may not have reached the calls whose records pruning would then drop.
          if (code === 0) markFinished(this.setup.folder, this.setup.run, this.setup.inputs.startMs);
          release();
        });
      } catch {
        // The folder is gone or full, which must not change how the program ends.
      }
    });
  }
}

let opened: Checkpoint | undefined;
let isTaken = false;

/** Puts back the files of a run that was cut short, so it must come before any of the program's code. */
export function openCheckpoint(options: Options, command: RunCommand): void {
  const given = resolve(options.checkpoint!);
  try {
    fs.mkdirSync(given, { recursive: true, mode: 0o700 });
    const path = fs.realpathSync(given);
    const undoFolder = join(path, undoFolderOf(command.entry, process.cwd()));
    const lock = takeLock(path, [logFile(undoFolder)]);
    if (typeof lock === 'function') opened = new Checkpoint(path, undoFolder, command, options, lock);
    // A program that this one starts inherits the setting, and is part of the same run.
    else if (!isOwnLineage(lock))
      refuse(
        `the checkpoint ${path} is in use by ${describeRival(lock)}. Wait for it, or use another folder.`,
      );
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    refuse(
      `the checkpoint ${given} cannot be used (${(error as Error).message}). Name a folder that you can write to.`,
    );
  }
}

/** Calls are numbered by program, so of several that are loaded into one process only the first gets it. */
export function takeCheckpoint(options: Options): Checkpoint | undefined {
  if (isTaken) return undefined;
  isTaken = true;
  const [, entry = '', ...args] = process.argv;
  if (!opened) openCheckpoint(options, { entry, args, modules: modulesFrom(entry) });
  return opened;
}
