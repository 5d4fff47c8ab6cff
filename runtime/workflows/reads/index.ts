// What a job has read outside its own folder, and whether all of that is still as it was. All of it works on the real
// disk, on any thread.
import type { Stats } from 'node:fs';
import path from 'node:path';
import { isWithin, lstatIfPresent } from '../../effects/files/store/disk.js';
import { presentStamp, stampOf } from '../../effects/files/store/stamps.js';
import { assumeUses } from './assume.js';
import {
  ABSENT,
  answerOf,
  findTool,
  isInstalled,
  namesListed,
  statsOf,
  type WorkflowPlace,
} from './facts.js';
import type { Aspect, Use, Uses } from './uses.js';
import { digestVariables, isIncidental, isNamedIn, patternFor, type VariableDigests } from './variables.js';

export type { WorkflowPlace } from './facts.js';
export type { Use, Uses } from './uses.js';
export { launchWatched, type WatchedEnding } from './watch.js';

/** Three texts of JSON. Most jobs of a workflow have the same first two, so a store should keep each text once. */
export interface Reads {
  readonly variables: string;
  readonly installed: string;
  readonly files: string;
}

export interface JobContext extends WorkflowPlace {
  /** The program and its arguments, with absolute paths. It is empty for a function. */
  readonly command: readonly string[];
  /** The variables that the workflow sets for it. They are the caller's to compare. */
  readonly env?: Readonly<Record<string, string>> | undefined;
}

/** `tool` asks which file of that name comes first on the `PATH`. A null answer equals none. */
type Fact = readonly [question: Aspect | 'tool', subject: string, answer: string | null, stamp?: string];

interface StoredVariables {
  readonly digests: VariableDigests;
  /** Which of them count: those that its files name, all, or none. */
  readonly counted: 'named' | 'all' | 'none';
}

/** What is installed is taken to stand still while a workflow runs, so a thread looks at each part of it once. */
interface Installation {
  /** Those of the `PATH`. */
  readonly folders: ReadonlySet<string>;
  /** As JSON. */
  readonly facts: Map<string, string | undefined>;
  /** By the text of some facts: why they no longer hold. */
  readonly verdicts: Map<string, string | undefined>;
  /** By the same, and then by variable: whether one of those files names it. */
  readonly mentions: Map<string, Map<string, boolean>>;
}

const environment = { ...process.env };
const MOST_FACTS = 50_000;
const MOST_PARSED = 256;
const parsed = new Map<string, unknown>();
const changes = new Map<string, readonly string[]>();
const installations = new Map<string, Installation>();
let presentRun: string | undefined;
let presentDigests: VariableDigests | undefined;

function remember<Value>(
  known: Map<string, Value>,
  key: string,
  make: () => Value,
  most = MOST_PARSED,
): Value {
  if (known.has(key)) return known.get(key)!;
  if (known.size === most) known.clear();
  return known.set(key, make()).get(key)!;
}

function parse<Value>(text: string): Value {
  return remember(parsed, text, () => JSON.parse(text)) as Value;
}

function presentVariables(): VariableDigests {
  return (presentDigests ??= digestVariables(environment));
}

/** A warm worker outlives a run, and what was installed then may have changed. */
export function beginWorkFor(run: string): void {
  if (run !== presentRun) installations.clear();
  presentRun = run;
}

function installationFor(job: JobContext): Installation {
  const searchPath = searchPathOf(job);
  return remember(installations, `${job.home} ${searchPath}`, () => ({
    folders: new Set(searchPath.split(path.delimiter).map((folder) => path.resolve(folder))),
    facts: new Map(),
    verdicts: new Map(),
    mentions: new Map(),
  }));
}

function stored(file: string, { home }: WorkflowPlace): string {
  return isWithin(file, home) ? path.relative(home, file) || '.' : file;
}

function searchPathOf({ env }: JobContext): string {
  return env?.PATH ?? environment.PATH ?? '';
}

function toolAnswer(name: string, job: JobContext): string {
  const file = findTool(name, searchPathOf(job));
  return file === undefined ? ABSENT : stored(file, job);
}

function factOf({ aspect, path: file, wasAbsent, isChanged }: Use, startedMs: number, job: JobContext): Fact {
  const subject = stored(file, job);
  if (wasAbsent && aspect === 'entry' && !statsOf(file)?.isDirectory()) return [aspect, subject, ABSENT];
  const answer = answerOf(aspect, file, job);
  const isNewer = (stats: Stats | undefined): boolean =>
    stats !== undefined && stats.ctimeMs > startedMs + 1 && stats.ctimeMs <= Date.now() + 1;
  const stats = aspect === 'target' ? lstatIfPresent(file) : statsOf(file);
  const hasNewName = (): boolean =>
    (aspect === 'listing' || aspect === 'modules') &&
    namesListed(aspect, file, job).some((name) => isNewer(lstatIfPresent(path.join(file, name))));
  // Nobody knows which version the job has read.
  if (
    !isChanged &&
    isNewer(stats) &&
    (stats!.isDirectory() ? hasNewName() : stats!.isFile() || aspect === 'target')
  )
    return [aspect, subject, null];
  if (aspect !== 'entry' || !stats?.isFile()) return [aspect, subject, answer ?? null];
  // A stamp spares a later check the reading of a large file. That of a link would not vouch for its target.
  const stamp = stats.size > 1 << 20 && !isInstalled(file, job) ? stampOf(file) : undefined;
  return stamp?.startsWith(`${stats.dev},${stats.ino},`)
    ? [aspect, subject, answer ?? null, stamp]
    : [aspect, subject, answer ?? null];
}

function toReads(
  uses: readonly Use[],
  startedMs: number,
  counted: StoredVariables['counted'],
  job: JobContext,
): Reads {
  const { folders, facts } = installationFor(job);
  const addInstalled = (key: string, make: () => Fact | undefined): void => {
    const fact = remember(facts, key, () => JSON.stringify(make()), MOST_FACTS);
    if (fact !== undefined) installed.add(fact);
  };
  const [installed, files, tools] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const use of uses) {
    const name = path.basename(use.path);
    const isTool = use.aspect === 'entry' && folders.has(path.dirname(use.path));
    if (isTool) tools.add(name);
    const isSteady = isInstalled(use.path, job) || (isTool && use.wasAbsent && !isWithin(use.path, job.home));
    if (!isSteady || use.isChanged) files.add(JSON.stringify(factOf(use, startedMs, job)));
    else {
      // Where else a tool was looked for does not matter.
      addInstalled(`${use.aspect} ${use.wasAbsent} ${use.path}`, () =>
        isTool && isInstalled(use.path, job) && !statsOf(use.path) ? undefined : factOf(use, startedMs, job),
      );
    }
  }
  for (const name of tools) addInstalled(`tool ${name}`, () => ['tool', name, toolAnswer(name, job)]);
  const digests = counted === 'none' ? {} : presentVariables();
  const textOf = (all: Set<string>): string => `[${[...all].sort().join()}]`;
  return {
    variables: JSON.stringify({ digests, counted }),
    installed: textOf(installed),
    files: textOf(files),
  };
}

/**
 * For a job that has just ended, with the `uses` of `launchWatched`. Without them it assumes more. `more` are files
 * and folders that count in any case.
 */
export function recordReads(job: JobContext, uses: Uses | undefined, more: readonly string[] = []): Reads {
  const isWhole = uses !== undefined && !uses.isPartial;
  const variables = { ...environment, ...job.env };
  const assumed = isWhole
    ? []
    : assumeUses([...job.command, ...Object.values(job.env ?? {})], variables, job);
  const seen = [...(uses?.outside ?? []), ...assumed];
  const counted = isWhole && !uses.listsVariables ? 'named' : 'all';
  return toReads([...seen, ...usesOf(more)], uses?.startedMs ?? Infinity, counted, job);
}

/** For work that is no program: only these files and folders count, and if they hold code, the variables that they name. */
export function recordFiles(place: WorkflowPlace, files: readonly string[], holdsCode = false): Reads {
  return toReads(usesOf(files), Infinity, holdsCode ? 'named' : 'none', { ...place, command: [] });
}

function usesOf(files: readonly string[]): Use[] {
  return files.map((file) => ({ aspect: statsOf(file)?.isDirectory() ? 'tree' : 'entry', path: file }));
}

/** Completes "It runs because ...". */
export function describeChange(aspect: Aspect, name: string, wasAbsent: boolean, isAbsent: boolean): string {
  if (aspect === 'tree') return `something in ${name} has changed`;
  if (aspect === 'target') return `the link ${name} has changed`;
  if (aspect !== 'entry') return `the list of files in ${name} has changed`;
  return `${name} ${wasAbsent ? 'is new' : isAbsent ? 'is gone' : 'has changed'}`;
}

function whyFalse([question, subject, answer, stamp]: Fact, job: JobContext): string | undefined {
  if (question === 'tool') {
    const now = toolAnswer(subject, job);
    return now === answer
      ? undefined
      : `${subject} is ${now === ABSENT ? 'no longer' : `now ${now}`} on the PATH`;
  }
  const file = path.resolve(job.home, subject);
  if (answer === null)
    return question === 'tree'
      ? `${subject} has too many files to compare`
      : `${subject} changed while it ran`;
  if (stamp !== undefined && statsOf(file) && presentStamp(file) === stamp) return undefined;
  const now = answerOf(question, file, job);
  return now === answer ? undefined : describeChange(question, subject, answer === ABSENT, now === ABSENT);
}

function changedVariables(text: string): readonly string[] {
  return remember(changes, text, () => {
    const [{ digests }, now] = [parse<StoredVariables>(text), presentVariables()];
    return Object.keys({ ...digests, ...now }).filter((name) => digests[name] !== now[name]);
  });
}

function firstFalse(text: string, job: JobContext): string | undefined {
  for (const fact of parse<Fact[]>(text)) {
    const why = whyFalse(fact, job);
    if (why !== undefined) return why;
  }
  return undefined;
}

/**
 * Undefined if the job is current, and otherwise words that complete "It runs because ...". `ownTexts` gives the
 * scripts and other small files that it read in its own folder, or undefined if they are unknown. It is called only
 * if a variable differs.
 */
export function whyStale(
  reads: Reads,
  job: JobContext,
  ownTexts: () => readonly string[] | undefined = () => [],
): string | undefined {
  const { verdicts, mentions } = installationFor(job);
  if (!verdicts.has(reads.installed)) verdicts.set(reads.installed, firstFalse(reads.installed, job));
  const why = firstFalse(reads.files, job) ?? verdicts.get(reads.installed);
  const { counted } = parse<StoredVariables>(reads.variables);
  if (why !== undefined || counted === 'none') return why;

  const counts = (name: string): boolean => {
    const own = ownTexts();
    if ((counted === 'all' || !own) && !isIncidental(name)) return true;
    const pattern = patternFor(name);
    if ([...job.command, ...(own ?? [])].some((text) => pattern.test(text))) return true;
    const names = (text: string): boolean =>
      parse<Fact[]>(text).some(
        ([question, subject, answer]) =>
          question === 'entry' &&
          answer !== ABSENT &&
          isNamedIn(name, path.resolve(job.home, subject), answer!, text === reads.files),
      );
    const known = remember(mentions, reads.installed, () => new Map<string, boolean>());
    return names(reads.files) || remember(known, name, () => names(reads.installed));
  };
  const changed = changedVariables(reads.variables).find(
    (name) => job.env?.[name] === undefined && counts(name),
  );
  return changed && `the variable ${changed} has changed`;
}
