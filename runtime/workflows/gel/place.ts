// Where one thread runs its jobs: a stage, and the files that take their output.
import fs from 'node:fs';
import path from 'node:path';
import { isWithin } from '../../effects/files/store/disk.js';
import { launch, type ProgramCommand } from '../../effects/sandbox/launcher.js';
import { inEnvironment } from '../environments.js';
import { launchWatched, type Use, type Uses, type WatchedEnding } from '../reads/index.js';
import { FAILED_REMOTELY, type Remote, remoteWorker } from '../remote.js';
import { threadVariables } from '../resources.js';
import type { Call, JobFailure } from './call.js';
import { type ContentStore, keep, piecesOf, readEntry, withFile, writeEntry } from './contents.js';
import { entriesOf, type Files, type LayerEntry, toLayer } from './directory.js';
import { problem } from './errors.js';
import { factsAbout } from './inputs.js';
import type { JobOutcome } from './records.js';
import { NOWHERE } from './settings.js';
import { Stage } from './stage.js';
import { namesMatchedBy } from './wildcards.js';

export type JobEnding =
  | { readonly outcome: JobOutcome; readonly uses: Uses | undefined; readonly more: readonly string[] }
  | { readonly failure: JobFailure; readonly stdout: LayerEntry };

const TAIL_LINES = 20;
const TAIL_BYTES = 8192;
const NOTHING: LayerEntry = { kind: 'file', content: '', mode: 0o644 };

/** Taken while a job runs, so that a stage in an unknown state is never used again. */
let idle: JobPlace | undefined;

export function withPlace<Result>(store: ContentStore, use: (place: JobPlace) => Result): Result {
  const remote = remoteWorker();
  const folder = remote?.folder ?? store.stages;
  // A warm worker may have the stage of an earlier run, which is gone.
  const place = idle?.parent === folder ? idle : new JobPlace(folder);
  idle = undefined;
  try {
    return use(place);
  } catch (error) {
    if (remote && 'syscall' in Object(error))
      remote.leaveToMaster(`fails on a worker (${(error as Error).message})`);
    throw error;
  } finally {
    if (place.isInOrder) idle = place;
  }
}

export class JobPlace {
  /** Whether the stage holds what it is thought to. */
  isInOrder = true;
  readonly #stage: Stage;
  readonly #stdout: string;
  readonly #stderr: string;
  readonly #spare: string;
  /** The latest job's long streams, by their sources. */
  readonly #printed = new Map<string, string>();

  constructor(readonly parent: string) {
    const home = fs.realpathSync(fs.mkdtempSync(path.join(parent, 'thread-')));
    [this.#stdout, this.#stderr, this.#spare] = ['stdout', 'stderr', 'printed'].map((name) =>
      path.join(home, name),
    );
    this.#stage = new Stage(home);
  }

  /** Stages the files, runs the program among them, and takes what it has changed. */
  run(call: Call, files: Files, marker: string): JobEnding {
    const { store, isTest } = call;
    const remote = remoteWorker();
    const stage = this.#stage;
    this.isInOrder = false;
    const ending = remote
      ? this.#launchRemotely(remote, call, files, marker)
      : this.#launch(call, files, marker, call, {});
    const hasSucceeded = ending.status === 0;
    const isMerged = call.stderr !== undefined && call.stderr === call.stdout;
    const tail = hasSucceeded ? '' : tailOf(isMerged ? this.#stdout : this.#stderr);
    const { uses: inside, more } = this.#usesOfFiles(call);
    const keeper = store.lasts || !hasSucceeded ? store : undefined;
    this.#printed.clear();
    const streams = [
      this.#takeStream(this.#stdout, call.stdout, keeper),
      this.#takeStream(this.#stderr, isMerged ? NOWHERE : call.stderr, keeper),
    ] as const;
    const missing = hasSucceeded ? this.#findMissing(call.makes) : undefined;
    const how =
      missing === undefined ? describeEnding(ending, call) : `has not made ${JSON.stringify(missing)}`;

    const used = ending.uses && !ending.uses.isPartial ? [...ending.uses.inside, ...inside] : undefined;
    const found = stage.collect(
      isTest && how === undefined ? undefined : store,
      how === undefined ? used : undefined,
    );
    this.isInOrder = true;
    if (how !== undefined)
      return {
        failure: { how, tail, stderr: streams[1], files: toLayer(files.with(found).all) },
        stdout: streams[0],
      };

    const shared = entriesOf(call.shared);
    const changes = [...found].filter(([name, entry]) => {
      if (entry.kind !== 'removed' && entry.source === undefined) remote?.inspect(`${stage.folder}/${name}`);
      if (!shared.has(name.split('/', 1)[0])) return !isTest;
      if (entry.kind === 'removed') return false;
      throw problem(
        `Job ${call.label} changed ${JSON.stringify(name)}, which is read-only data from its cmdir.`,
        'Write to another name, or stage the file with ipdir.',
      );
    });
    return {
      outcome: { inputs: store.lasts ? factsAbout(files, used, namesMatchedBy(call)) : [], changes, streams },
      uses: ending.uses,
      more,
    };
  }

  /** Prints what a job has written on one of its streams. */
  print(entry: LayerEntry, stream: NodeJS.WriteStream): void {
    const { content, source } = entry;
    if (content === '') return;
    if (source === undefined) return void stream.write(Buffer.from(content, 'base64'));
    // A remote worker cannot fetch what it has only just delivered.
    const file = this.#printed.get(source) ?? this.#spare;
    this.#printed.delete(source);
    if (file === this.#spare) writeEntry(file, entry);
    withFile(file, 'r', (fd) => {
      for (const piece of piecesOf(fd)) stream.write(Buffer.from(piece));
    });
    fs.unlinkSync(file);
  }

  /** `command` and `variables` are the job's as this host has them. */
  #launch(
    call: Call,
    files: Files,
    marker: string,
    command: ProgramCommand,
    variables: Readonly<Record<string, string>>,
  ): WatchedEnding {
    const { folder } = this.#stage;
    const { home, environment, resources, timeoutSeconds, sharedFolder } = call;
    this.#stage.arrange(files);
    for (const file of [this.#stdout, this.#stderr]) fs.writeFileSync(file, '');
    const missing = this.#findMissing([...call.needs, ...(call.stdin === undefined ? [] : [call.stdin])]);
    if (missing !== undefined)
      return { status: null, signal: null, error: `there is no ${JSON.stringify(missing)}`, uses: undefined };

    const env = { ...(resources.cores && threadVariables(resources.cores)), ...call.env, ...variables };
    const target = (name: string | undefined, file: string): string => (name === NOWHERE ? name : file);
    const stdout = target(call.stdout, this.#stdout);
    const stderr = call.stderr !== undefined && call.stderr === call.stdout ? stdout : this.#stderr;
    const streams = [call.stdin && path.resolve(folder, call.stdin), stdout, stderr] as const;
    const job = inEnvironment(environment, command, {
      folder,
      home,
      env,
      shared: sharedFolder ? [sharedFolder] : [],
    });
    const circumstances = {
      folder,
      streams,
      marker,
      env,
      timeoutMs: timeoutSeconds && Math.ceil(timeoutSeconds * 1000),
    };
    return call.store.lasts
      ? launchWatched(job, circumstances)
      : { ...launch(job, circumstances), uses: undefined };
  }

  /** Links that lead to the master's files, such as those of `cmdir`, lead to the worker's copies. */
  #launchRemotely(remote: Remote, call: Call, files: Files, marker: string): WatchedEnding {
    const { home, exec, args, env, stdin } = call;
    if (stdin?.startsWith('/')) remote.leaveToMaster(`starts a program that reads ${stdin}`);
    const links = [...files.all].filter(
      ([, { kind, content }]) => kind === 'link' && path.isAbsolute(content),
    );
    const command = { program: call.isOnPath ? exec : call.program, exec, args };
    let ending: WatchedEnding | undefined;
    try {
      remote.run({ home, command, env, paths: links.map(([, { content }]) => content) }, (job) => {
        if (ending) this.#stage.collect();
        const relinked = links.map(
          ([name, entry], i) => [name, { ...entry, content: job.paths[i] }] as const,
        );
        return (ending = this.#launch(call, files.with(new Map(relinked)), marker, job.command, job.env));
      });
      // The worker may lack something that the master has.
      if (ending!.status !== 0 && ending!.error !== 'ETIMEDOUT' && !call.isChoosy)
        remote.leaveToMaster(FAILED_REMOTELY);
      if (ending!.status === 0) for (const file of [this.#stdout, this.#stderr]) remote.inspect(file);
      return ending!;
    } catch (error) {
      // The run goes on, so the stage is needed again.
      this.#stage.collect();
      this.isInOrder = true;
      throw error;
    }
  }

  #findMissing(names: readonly string[]): string | undefined {
    return names.find((name) => !fs.existsSync(path.resolve(this.#stage.folder, name)));
  }

  /** No trace shows the files that we open or look for in the job's stead. */
  #usesOfFiles({ stdin, stdout, stderr, needs, makes }: Call): { uses: Use[]; more: string[] } {
    const { folder } = this.#stage;
    const files = [stdin, stdout, stderr, ...needs, ...makes].flatMap((name) =>
      name === undefined ? [] : path.resolve(folder, name),
    );
    const input = stdin && path.resolve(folder, stdin);
    const real = input && fs.existsSync(input) ? [fs.realpathSync(input)] : [];
    const inside = [...files, ...real].filter((file) => isWithin(file, folder));
    return {
      uses: inside.map((file) => ({ aspect: 'entry', path: path.relative(folder, file) })),
      more: real.filter((file) => !isWithin(file, folder)),
    };
  }

  /** Gives what is to be printed. A redirected stream comes into the directory only now, so it may replace an input. */
  #takeStream(file: string, name: string | undefined, store: ContentStore | undefined): LayerEntry {
    if (name === NOWHERE) return NOTHING;
    if (name !== undefined) {
      const target = path.join(this.#stage.folder, name);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.renameSync(file, target);
      return NOTHING;
    }
    const stats = fs.statSync(file);
    const entry = stats.size === 0 ? NOTHING : readEntry(file, stats);
    if (entry.source === undefined) return entry;
    if (store) fs.copyFileSync(file, this.#spare, fs.constants.COPYFILE_FICLONE);
    const source = store ? keep(store, this.#spare, stats, entry.content) : file;
    this.#printed.set(source, file);
    return { ...entry, source };
  }
}

function tailOf(file: string): string {
  const text = withFile(file, 'r', (fd) => {
    const [end] = piecesOf(fd, Math.max(0, fs.fstatSync(fd).size - TAIL_BYTES));
    return end?.toString().trimEnd();
  });
  return (text ? text.split(/\r?\n/).slice(-TAIL_LINES) : []).join('\n');
}

/** Undefined if it has succeeded. */
function describeEnding({ status, signal, error }: WatchedEnding, call: Call): string | undefined {
  if (error === 'ETIMEDOUT') return `was stopped after ${call.timeoutSeconds} s, its timeout`;
  if (error) return `could not be started (${whyNotStarted(error, call)})`;
  if (signal) return `was killed by ${signal}`;
  return status === 0 ? undefined : `failed with exit status ${status}`;
}

function whyNotStarted(code: string, { isOnPath, isChoosy }: Call): string {
  if (code === 'E2BIG') return 'its arguments are too long';
  if (code !== 'ENOENT') return code;
  if (isOnPath && isChoosy) return 'it, or the program in its #! line, is not installed on that host';
  return 'its #! line names no program; a script with CRLF line ends does that';
}
