import process from 'node:process';
import { apartFromTask } from '../io/leftovers.js';
import { setNativeFileView, type NativeCall } from '../io/native.js';
import { admitAddOns } from './add-ons.js';
import { patchFileSystem } from './calls/patch.js';
import { currentScope, Scope, type ScopeSource, scopeSource, setScopeSource } from './calls/scope.js';
import { setStreamWriter, type StreamWriter } from './calls/standard-streams.js';
import { copyVersion } from './copies.js';
import { observingCalls } from './hook.js';
import { NativeFiles } from './native-files.js';
import { overhead } from '../sandbox/overhead.js';
import { stopPrograms } from '../sandbox/processes.js';
import { bypassingView } from './store/disk.js';
import { foldFolders } from './store/folders.js';
import { lowerLayerOver, type LowerLayerMaker, overlayOf } from './store/lower-layer.js';
import type { MemoryStaging } from './store/memory-staging.js';
import { removeFolder } from './store/staging.js';
import { Transaction, wallClock } from './store/transaction.js';
import type { Declared, FileRecord, Inherited, InheritedEntries } from './types.js';

export { bypassingView };
export type { Declared, FileRecord, Inherited };

export interface TransactionOptions {
  /** A private staging path directly beneath the staging root. Neither need exist. */
  folder: string;
  cwd: string;
  declared: readonly Declared[];
  inherited: InheritedEntries | undefined;
  /** By default, the real disk behind `inherited`. */
  lower?: LowerLayerMaker | undefined;
  /** Without one, all but the smallest versions are staged as files. */
  inMemory?: MemoryStaging | undefined;
  /** The task's number, if its calls may be left to the main thread for being short. */
  task?: number | undefined;
}

class CallFiles implements ScopeSource {
  scope: Scope | undefined;
  hasAdmittedAddOns = false;
  native: NativeFiles | undefined;
  readonly beganMs = wallClock();

  constructor(
    readonly options: TransactionOptions,
    /** The timeline, on a thread that also serves as the scout. */
    readonly outer: ScopeSource | undefined,
  ) {}

  createScope(): Scope {
    const { folder, cwd, declared, inherited, lower, inMemory, task } = this.options;
    const transaction = new Transaction(
      folder,
      lower ?? lowerLayerOver(overlayOf(inherited)),
      undefined,
      inMemory,
    );
    transaction.lastWriteMs = this.beganMs;
    return new Scope({ transaction: () => transaction, cwd: () => cwd, declared, task, forecasts: false });
  }

  isOverlaid(path: string): boolean {
    return (
      this.scope?.files.own(path) !== undefined || overlayOf(this.options.inherited).get(path) !== undefined
    );
  }
}

let isInstalled = false;
let call: CallFiles | undefined;

function checkAddOns(): void {
  if (call === undefined || call.hasAdmittedAddOns) return;
  admitAddOns(currentScope()!);
  call.hasAdmittedAddOns = true;
}

function runAddOn(native: NativeCall): { result: unknown } | undefined {
  if (call === undefined || (call.options.declared.length === 0 && !native.addOn.known?.pathsOf))
    return undefined;
  return (call.native ??= new NativeFiles(currentScope()!)).run(native);
}

/**
 * For the support of workflows, which is loaded apart from us and stages its own files. A program that has the
 * given path in its `MARKER` variable is stopped with the call.
 */
function outsideView<Result>(action: (marker?: string) => Result): Result {
  const marker = call && currentScope()?.files.staging.newPath();
  return apartFromTask(() => bypassingView(() => action(marker)));
}

/** Retirement checks the umask that a call has relied on. */
function patchUmask(): void {
  const umask = process.umask.bind(process);
  process.umask = (mask?: string | number): number => {
    const scope = call && mask === undefined ? currentScope() : undefined;
    return scope ? scope.guarded(() => scope.files.staging.currentUmask()) : umask(mask!);
  };
}

/** Puts the view in front of `node:fs` on this thread. Call it before user code loads. */
export function installFileView(options: { writeStandardStream: StreamWriter }): void {
  setStreamWriter(options.writeStandardStream);
  if (isInstalled) return;
  isInstalled = true;
  patchUmask();
  patchFileSystem();
  Reflect.set(globalThis, Symbol.for('superscalar.outsideView'), outsideView);
  Reflect.set(globalThis, Symbol.for('superscalar.observingCalls'), observingCalls);
  Reflect.set(globalThis, Symbol.for('superscalar.copyVersion'), copyVersion);
  setNativeFileView({ admit: checkAddOns, run: runAddOn });
}

export function beginTransaction(options: TransactionOptions): void {
  call = new CallFiles(options, call ? call.outer : scopeSource());
  setScopeSource(call);
}

/** Never throws. It abandons a call that has left a descriptor open or work pending, so ask for the reason afterwards. */
export function endTransaction(): FileRecord | undefined {
  if (call === undefined) return undefined;
  call.native?.finish();
  const { scope, outer, options, beganMs } = call;
  call = undefined;
  setScopeSource(outer);
  if (scope === undefined) return undefined;

  overhead.judge(options.task, wallClock() - beganMs);
  if (scope.descriptors.count > 0) scope.giveUpQuietly('leaves a file open');
  if (scope.pending > 0) scope.giveUpQuietly('returns before its work on files, or a program, has finished');
  try {
    const record = scope.gaveUp ? undefined : scope.files.toRecord(true);
    // Checkpoints and other machines, which have no staging in memory, know only the plain questions.
    if (record)
      return options.inMemory ? { ...record, observations: foldFolders(record.observations) } : record;
  } catch {
    scope.giveUpQuietly('could not stage its files');
  }
  scope.descriptors.discard();
  if (scope.pending > 0) stopPrograms(options.folder);
  removeFolder(options.folder);
  return { ...scope.files.toRecord(false), observations: [], stagedBytes: undefined };
}
