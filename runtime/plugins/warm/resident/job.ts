// What piscina runs on each thread of a resident process. It is a local worker that goes from one run to the next.
import { fileURLToPath } from 'node:url';
import { BroadcastChannel } from 'node:worker_threads';
import { setGate } from '../../../effects/files/calls/patch.js';
import { bypassingView, disk, isBypassing } from '../../../effects/files/store/disk.js';
import { enterContext } from '../../../effects/io/context.js';
import { isInTask } from '../../../effects/io/leftovers.js';
import { keepReaders } from '../../../effects/packages/threads.js';
import { prepareWorker } from '../../../effects/prepare.js';
import { Board, type Setup } from '../../../shared/board.js';
import { answerProbes } from '../../../shared/probe.js';
import { CallState, HANDOVER, Payload } from '../../../shared/slots.js';
import { type Executor, LocalExecutor } from '../../../worker/executor.js';
import { Worker } from '../../../worker/thread.js';
import { Loads } from '../../checkpoint/calls/loads.js';
import { ProcessReads } from '../../checkpoint/calls/process-reads.js';
import { withCheckpoint } from '../../checkpoint/join.js';
import { Witness } from '../../checkpoint/witness.js';
import { NEEDS_FRESH_PROCESS, type WarmRun } from '../messages.js';
import { ResidentApi } from './api.js';
import { BLANK_MANIFEST, type CallPlace } from './board.js';
import { hideOwnProcess, showIdentity } from './identity.js';
import { type PremiseNews, PREMISES_CHANNEL } from './premises.js';

/** All that the task module's scope is made from. It keeps the values that it imports, even those of `node:process`. */
function readCode({ manifest, pid, ppid }: WarmRun): string | undefined {
  try {
    const text = disk.readFileSync(fileURLToPath(manifest.taskModule), 'utf8');
    return JSON.stringify([manifest, text, /\bp?pid\b/.test(text) && [pid, ppid]]);
  } catch {
    return undefined;
  }
}

/** Keeps the task module for as long as runs bring the same one. Another gets a fresh scope, over the same packages. */
class ResidentExecutor implements Executor {
  readonly #board: Board;
  readonly #channel: BroadcastChannel;
  readonly #reads = new ProcessReads(isInTask);
  readonly #loads: Loads;
  #news: PremiseNews['loads'] = [];
  #toldReads = 0;
  #run = -1;
  #loaded: { code: string | undefined; api: ResidentApi; executor: Executor } | undefined;
  #taskModule = '';
  #packages: string[] = [];

  constructor(board: Board, channel: BroadcastChannel) {
    const add = (_: unknown, news: PremiseNews['loads']): string => {
      this.#news = news.filter(([[, path]]) => !path?.startsWith(this.#taskModule));
      return '';
    };
    this.#board = board;
    this.#channel = channel;
    this.#loads = new Loads({ add }, { bypassingView, isBypassing, isInTask, setGate }, import.meta.url);
  }

  async load(): Promise<void> {}

  execute(call: number): CallState | Promise<CallState> {
    const { run } = this.#board.slots.readData<CallPlace>(call, Payload.Hints)!;
    if (run === this.#run) return this.#execute(call);
    return this.#join(run).then((failure) => {
      if (failure === undefined) return this.#execute(call);
      this.#board.explain(call, failure);
      return CallState.Abandoned;
    });
  }

  #execute(call: number): CallState | Promise<CallState> {
    const end = (state: CallState): CallState => (this.#tell(), state);
    this.#reads.beginCall(true);
    const pending = this.#loaded!.executor.execute(call);
    return pending instanceof Promise ? pending.then(end) : end(pending);
  }

  /** Gives the reason if it cannot. */
  async #join(number: number): Promise<string | undefined> {
    const [latest, run] = this.#board.slots.readData<[number, WarmRun]>(HANDOVER, Payload.Hints)!;
    if (latest !== number) return 'belongs to a run that is over';
    const packages = run.manifest.tasks.flatMap(
      ({ code }) => code?.packages.map(({ specifier }) => specifier) ?? [],
    );
    // A package that the program no longer loads may have changed others, or the built-ins.
    if (!this.#packages.every((name) => packages.includes(name))) return NEEDS_FRESH_PROCESS;
    this.#packages = packages;
    this.#run = number;
    showIdentity(run);
    this.#loaded?.api.forgetRun();
    const code = readCode(run);
    if (code === undefined || code !== this.#loaded?.code) await this.#loadCode(run, code);
    return undefined;
  }

  async #loadCode(run: WarmRun, code: string | undefined): Promise<void> {
    const { manifest, context } = run;
    const api = new ResidentApi(manifest);
    const executor = new LocalExecutor(this.#board, api);
    // No add-on may load here: its state could not be compared, and its work is for the program's process.
    const tasks = manifest.tasks.map((task) => ({
      ...task,
      mainOnly: task.mainOnly ?? 'is not for this process',
      mayHandOnFiles: false,
    }));
    const taskModule = `${manifest.taskModule}?run=${this.#run}`;
    this.#taskModule = fileURLToPath(taskModule);
    Object.assign(this.#board.setup, { manifest: { ...manifest, tasks, taskModule } });
    enterContext(context);
    this.#reads.beginLoading();
    await executor.load();
    api.spareSettings();
    this.#loads.hearImports(false);
    this.#tell();
    // A build may have replaced the file meanwhile.
    this.#loaded = { code: readCode(run) === code ? code : undefined, api, executor };
  }

  #tell(): void {
    this.#news = [];
    this.#loads.hearImports(true);
    for (const path of this.#loads.late.keys()) this.#loads.note(['content', path]);
    this.#loads.save();
    const reads = this.#reads.queries();
    if (this.#news.length === 0 && reads.length === this.#toldReads) return;
    this.#toldReads = reads.length;
    this.#channel.postMessage({ loads: this.#news, reads } satisfies PremiseNews);
  }
}

export default function job({ setup, thread }: { setup: Setup; thread: number }): Promise<never> {
  const board = new Board({ ...setup, manifest: BLANK_MANIFEST }, thread);
  const worker = new Worker(board, thread);
  const channel = new BroadcastChannel(PREMISES_CHANNEL);
  // The run is on this machine, so a call stages its files where the run's own workers would.
  board.folderOf = (call) => board.slots.readData<CallPlace>(call, Payload.Hints)!.folder;
  answerProbes();
  prepareWorker(setup);
  hideOwnProcess();
  keepReaders();
  const executor = new ResidentExecutor(board, channel);
  const witness = setup.keepsOutcomes && new Witness(board.slots);
  return worker.run(witness ? withCheckpoint(executor, () => witness) : executor);
}
