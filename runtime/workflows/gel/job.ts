import fs from 'node:fs';
import path from 'node:path';
import {
  type Circumstances,
  type ProgramEnding,
  type ProgramCommand,
  launch,
} from '../../effects/sandbox/launcher.js';
import { outsideView } from '../outside-view.js';
import { FAILED_REMOTELY, type Remote, remoteWorker } from '../remote.js';
import { isUntouched, piecesOf, type ContentStore } from './contents.js';
import {
  type Directory,
  type Entries,
  type LayerEntry,
  entriesOf,
  flatten,
  isSame,
  type Layer,
  sourcesOf,
  withChanges,
} from './directory.js';
import { problem } from './errors.js';
import { Stage } from './stage.js';

/** One run of a job. With its input directory, it is all that the result depends on. */
export interface Call extends ProgramCommand {
  /** As the workflow calls it, such as `search("a.fa")`. */
  readonly label: string;
  /** The values of its parameters, for the monitor. */
  readonly given: readonly string[];
  readonly isOnPath: boolean;
  /** Whether it has `requires`, so that the master may be unable to run it. */
  readonly isChoosy: boolean;
  /** The workflow's folder. */
  readonly home: string;
  /** What `ipdir` adds, and what `cmdir` lends. */
  readonly added: Layer | undefined;
  readonly shared: Layer | undefined;
  /** Changes with the program and with the shared data, so that a checkpoint notices. */
  readonly version: string;
  readonly isTest: boolean;
  /** The number of parallel branches that it lies within. */
  readonly depth: number;
  readonly store: ContentStore;
  /** The folders in which remote jobs leave files. Declaring them shows it those that have not retired. */
  readonly inherits: string[];
}

/** Where one thread runs jobs. The descriptors are of files that take their output. */
interface JobPlace {
  readonly stage: Stage;
  readonly streams: Circumstances['streams'];
  readonly stdout: number;
  readonly stderr: number;
}

const STREAMS = ['stdout', 'stderr'];
const TAIL_LINES = 20;
const TAIL_BYTES = 8192;

/** Taken while a job runs, so that a stage in an unknown state is never used again. */
let idle: JobPlace | undefined;

/** The folder of this process's stages. It is on the store's file system, so that files can be moved there. */
export function stagesOf({ folder }: ContentStore): string {
  return path.join(folder, `stages-${process.pid}`);
}

/**
 * Stages the input, runs the program in it, and gives the directory that it leaves. A job changes only its own
 * stage, and adds files to the store that nobody knows of before it retires, so on the master it needs no
 * file view.
 */
export function runJob(input: Directory, call: Call): Directory {
  const { store } = call;
  const remote = remoteWorker();
  const { printed, changes } = outsideView((marker = path.join(stagesOf(store), 'main')) => {
    const place = idle ?? makePlace(remote?.folder ?? stagesOf(store));
    idle = undefined;
    try {
      const outcome = runIn(place, input, call, marker);
      idle = place;
      return outcome;
    } catch (error) {
      if (!remote) throw error;
      // The run goes on, so the stage is needed again.
      place.stage.collect();
      idle = place;
      if ('syscall' in Object(error)) remote.leaveToMaster(`fails on a worker (${(error as Error).message})`);
      throw error;
    }
  });
  if (call.isTest) return { layers: [], clock: 0, obsolete: [], printed };
  // Seen through the view, these become conditions for replaying the call from a checkpoint.
  for (const source of store.lasts && !remote ? sourcesOf(changes.values()) : []) {
    if (path.dirname(source) === store.folder && !isUntouched(source))
      throw problem(`${source} changed while the workflow ran.`, 'Run it again.');
  }
  return withChanges({ layers: input.layers, clock: input.clock + 1 }, call.depth, changes);
}

function makePlace(folder: string): JobPlace {
  const home = fs.mkdtempSync(path.join(folder, 'thread-'));
  const [outFile, errorFile] = STREAMS.map((name) => path.join(home, name));
  const [stdout, stderr] = [outFile, errorFile].map((file) => fs.openSync(file, 'a+'));
  return { stage: new Stage(home), streams: [undefined, outFile, errorFile], stdout, stderr };
}

function runIn(
  place: JobPlace,
  input: Directory,
  call: Call,
  marker: string,
): { printed: boolean; changes: Map<string, LayerEntry> } {
  const { stage, streams, stdout, stderr } = place;
  const remote = remoteWorker();
  const files = flatten(input.layers);
  const added = addFiles(files, call, input.clock);
  const shared = entriesOf(call.shared);
  for (const [name, entry] of shared) {
    if (files.has(name)) {
      throw problem(
        `Job ${call.label} has ${JSON.stringify(name)} both in its input and in its cmdir.`,
        'Rename one of them.',
      );
    }
    files.set(name, entry);
  }

  if (!remote) stage.arrange(files);
  const { status, signal, error } = remote
    ? launchRemotely(remote, place, files, call, marker)
    : launch(call, { folder: stage.folder, streams, marker });
  const printed = drain(stdout, call.isTest ? undefined : process.stdout);
  if (error) throw failure(call, `could not be started (${whyNotStarted(error, call)})`, '');
  if (status !== 0)
    throw failure(
      call,
      signal ? `was killed by ${signal}` : `failed with exit status ${status}`,
      tail(stderr),
    );
  drain(stderr, process.stderr);

  const changes = added;
  for (const [name, entry] of stage.collect(call.isTest ? undefined : call.store)) {
    if (entry.kind !== 'removed' && entry.source === undefined) remote?.inspect(`${stage.folder}/${name}`);
    if (!shared.has(name.split('/', 1)[0]))
      changes.set(name, { ...entry, by: call.label, time: input.clock + 1 });
    else if (entry.kind !== 'removed') {
      throw problem(
        `Job ${call.label} changed ${JSON.stringify(name)}, which is read-only data from its cmdir.`,
        'Write to another name, or stage the file with ipdir.',
      );
    }
  }
  return { printed, changes };
}

/** Links that lead to the master's files, such as those of `cmdir`, lead to the worker's copies. */
function launchRemotely(
  remote: Remote,
  place: JobPlace,
  files: Entries,
  call: Call,
  marker: string,
): ProgramEnding {
  const { stage, streams, stdout, stderr } = place;
  const { home, exec, args } = call;
  const links = [...files].filter(([, { kind, content }]) => kind === 'link' && path.isAbsolute(content));
  const command = { program: call.isOnPath ? exec : call.program, exec, args };
  let isFirst = true;
  const ending = remote.run({ home, command, paths: links.map(([, { content }]) => content) }, (job) => {
    if (!isFirst) stage.collect();
    isFirst = false;
    for (const output of [stdout, stderr]) fs.ftruncateSync(output);
    const relinked = links.map(([name, entry], i) => [name, { ...entry, content: job.paths[i] }] as const);
    stage.arrange(new Map([...files, ...relinked]));
    return launch(job.command, { folder: stage.folder, streams, marker, env: job.env });
  });
  // The worker may lack something that the master has.
  if (ending.status !== 0 && !call.isChoosy) remote.leaveToMaster(FAILED_REMOTELY);
  if (ending.status === 0) for (const name of STREAMS) remote.inspect(path.join(stage.folder, '..', name));
  return ending;
}

/** Lays the files of `ipdir` over the input, and gives them as changes. */
function addFiles(
  files: Map<string, LayerEntry>,
  { added, label }: Call,
  time: number,
): Map<string, LayerEntry> {
  const changes = new Map<string, LayerEntry>();
  for (const [name, entry] of entriesOf(added)) {
    const old = files.get(name);
    if (old && (old.kind === 'folder') !== (entry.kind === 'folder')) {
      throw problem(
        `Job ${label} has ${JSON.stringify(name)} in its input and in its ipdir, once as a folder and once as a file.`,
        'Rename one of them.',
      );
    }
    if (isSame(old, entry)) continue;
    const copy = { ...entry, by: label, isCopy: true, time };
    files.set(name, copy);
    changes.set(name, copy);
  }
  return changes;
}

/** Empties a file of output, and says whether there was any. */
function drain(fd: number, stream: NodeJS.WriteStream | undefined): boolean {
  let printed = false;
  for (const piece of piecesOf(fd)) {
    printed = true;
    if (!stream) break;
    stream.write(Buffer.from(piece));
  }
  if (printed) fs.ftruncateSync(fd);
  return printed;
}

function tail(fd: number): string {
  const [end] = piecesOf(fd, Math.max(0, fs.fstatSync(fd).size - TAIL_BYTES));
  const text = end?.toString().trimEnd();
  const lines = text ? text.split(/\r?\n/).slice(-TAIL_LINES) : [];
  return lines.map((line) => `\n    ${line}`).join('');
}

function whyNotStarted(code: string, { isOnPath, isChoosy }: Call): string {
  if (code === 'E2BIG') return 'its arguments are too long';
  if (code !== 'ENOENT') return code;
  if (isOnPath && isChoosy) return 'it, or the program in its #! line, is not installed on that host';
  return 'its #! line names no program; a script with CRLF line ends does that';
}

function failure({ label, exec, args }: Call, how: string, stderr: string): Error {
  const quote = (word: string): string =>
    /^[\w./=:,@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const command = [exec, ...args].map(quote).join(' ');
  return problem(`Job ${label} ${how}.\n  command: ${command}${stderr && `\n  end of its stderr:${stderr}`}`);
}
