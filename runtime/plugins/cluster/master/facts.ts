import { lstatSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { INLINE_BYTES, isRealFile, sizeOf } from '../../../effects/files/store/content.js';
import { isWithin } from '../../../effects/files/store/disk.js';
import { LowerLayer, overlayOf, SYSTEM_FOLDER } from '../../../effects/files/store/lower-layer.js';
import { childOf, resolvePath } from '../../../effects/files/store/resolve.js';
import type { Answer, Declared, Inherited, Question } from '../../../effects/files/types.js';
import { Payload, type Slots } from '../../../shared/slots.js';
import type { Contents, Fact, FileQuestion } from '../messages.js';
import { messageOf } from '../problem.js';
import type { RemoteCall } from './remote-call.js';
import type { Supplies } from './supplies.js';

/** A question that a task's calls have had to ask: about a path, or about the declared one with this index. */
type UsualReads = readonly [question: FileQuestion, subject: string | number];

const MOST_HABITS = 96;
const MOST_CHILDREN = 256;
const STAMP_POLL_MS = 50;
const STAMP_PATIENCE_MS = 60_000;
const DEVICES = /^\/(proc|sys|dev)(\/|$)/;

/** Whether a program on a worker uses that host's own thing. The system's data files and our own tools are sent. */
function isInstalledThere(path: string): boolean {
  const top = path.split('/').find(Boolean);
  if (top === undefined || !lstatSync(`/${top}`, { throwIfNoEntry: false })) return true;
  if (!SYSTEM_FOLDER.test(path)) return false;
  try {
    const stats = DEVICES.test(path) ? undefined : lstatSync(realpathSync(path));
    return !stats?.isFile() || (stats.mode & 0o111) !== 0;
  } catch {
    return true;
  }
}

/** The facts for one message. */
class FileScan {
  readonly facts = new Map<string, Fact>();

  constructor(
    readonly lower: LowerLayer,
    private readonly contentsOf: (path: string) => Promise<Contents>,
  ) {}

  ask(question: Question | 'installed', path: string): Answer {
    const key = `${question} ${path}`;
    try {
      if (!this.facts.has(key))
        this.facts.set(key, [
          question,
          path,
          question === 'installed' ? isInstalledThere(path) : this.lower.ask(question, path),
        ]);
    } catch (error) {
      this.facts.set(key, [question, path, { error: messageOf(error) }]);
    }
    const [, , answer] = this.facts.get(key)!;
    return typeof answer === 'object' ? undefined : answer;
  }

  async add(question: FileQuestion, path: string): Promise<void> {
    if (question !== 'content') return void this.ask(question, path);
    if (this.facts.has(`content ${path}`)) return;
    const answer = await this.contentsOf(path).catch((error: unknown) => ({ error: messageOf(error) }));
    this.facts.set(`content ${path}`, [question, path, answer]);
  }

  /** Asks what the worker will ask on the way to a path. */
  resolve(cwd: string, spelling: string): string | undefined {
    const tree = {
      linkTarget: (path: string) => (this.ask('link', path) ?? '') as string,
      enter: (path: string) => void this.ask('kind', path),
    };
    try {
      return resolvePath(tree, cwd, spelling, true);
    } catch {
      return undefined; // The worker will find the same loop of links.
    }
  }
}

/** Answers for remote calls what the file view would ask this machine's disk. Most answers go before the question. */
export class Facts {
  readonly #slots: Slots;
  readonly #supplies: Supplies;
  readonly umask: () => number;
  readonly #isShared: (path: string) => boolean;
  /** By task. */
  readonly #habits = new Map<number, Map<string, UsualReads>>();
  readonly #declared = new WeakMap<RemoteCall, (string | undefined)[]>();

  constructor(slots: Slots, supplies: Supplies, umask: () => number, isShared: (path: string) => boolean) {
    this.#slots = slots;
    this.#supplies = supplies;
    this.umask = umask;
    this.#isShared = isShared;
  }

  async foresee(remoteCall: RemoteCall, cwd: string, declared: readonly Declared[]): Promise<Fact[]> {
    const scan = this.#scan(remoteCall);
    const paths = declared.map(({ path }) => scan.resolve(cwd, path));
    this.#declared.set(remoteCall, paths);
    for (const [index, path] of paths.entries()) {
      if (path === undefined) continue;
      const { direction } = declared[index];
      const kind = scan.ask('kind', path);
      if (direction !== 'in') scan.ask('writable', path);
      if (direction !== 'out' && kind === 'file') await scan.add('content', path);
      if (direction !== 'out' && kind === 'dir') this.#addChildren(scan, path);
    }
    // A copy, since other calls add to them meanwhile.
    const habits = Array.from(this.#habits.get(remoteCall.task)?.values() ?? []);
    for (const [question, subject] of habits) {
      const path = typeof subject === 'string' ? subject : paths[subject];
      if (path !== undefined) await scan.add(question, path);
    }
    return [...scan.facts.values()];
  }

  async answer(remoteCall: RemoteCall, question: FileQuestion, path: string): Promise<Fact[]> {
    const scan = this.#scan(remoteCall);
    this.#noteHabit(remoteCall, question, path);
    await scan.add(question, path);
    if (question === 'link') for (const next of ['kind', 'writable'] as const) scan.ask(next, path);
    const isDeclared = this.#declared
      .get(remoteCall)
      ?.some((folder) => folder !== undefined && isWithin(path, folder));
    if (question === 'listing' && isDeclared) this.#addChildren(scan, path);
    return [...scan.facts.values()];
  }

  #addChildren(scan: FileScan, folder: string): void {
    const names = String(scan.ask('listing', folder) ?? '')
      .split('/')
      .filter(Boolean);
    for (const name of names.length <= MOST_CHILDREN ? names : [])
      for (const question of ['link', 'kind'] as const) scan.ask(question, childOf(folder, name));
  }

  /** Contents are dear, so they are sent unasked only once two calls have wanted them. */
  #noteHabit(remoteCall: RemoteCall, question: FileQuestion, path: string): void {
    const habits = this.#habits.get(remoteCall.task) ?? new Map<string, UsualReads>();
    this.#habits.set(remoteCall.task, habits);
    const index = this.#declared.get(remoteCall)?.indexOf(path) ?? -1;
    const subject = index < 0 ? path : index;
    const isFirst = question === 'content' && index < 0 && !habits.has(`${question} ${subject}`);
    habits.set(`${question} ${subject}`, [isFirst ? 'kind' : question, subject]);
    if (question === 'link') habits.set(`kind ${subject}`, ['kind', subject]);
    while (habits.size > MOST_HABITS) habits.delete(habits.keys().next().value!);
  }

  #scan(remoteCall: RemoteCall): FileScan {
    const inherited = this.#slots.readData<Inherited>(remoteCall.call, Payload.Inherited);
    const lower = new LowerLayer(overlayOf(inherited), this.umask);
    return new FileScan(lower, (path) => this.#contentsOf(remoteCall, lower, path));
  }

  async #contentsOf(remoteCall: RemoteCall, lower: LowerLayer, path: string): Promise<Contents> {
    const stampOf = (): string | undefined => lower.ask('stamp', path) as string | undefined;
    let content = lower.content(path);
    const isStamped = isRealFile(path, content) && !lower.overlay.get(path) && sizeOf(content) > INLINE_BYTES;
    // Only a stamp vouches for a file that the worker reads where it lies, and a new file has none yet.
    for (
      let ms = 0;
      isStamped && this.#isShared(path) && !stampOf() && ms < STAMP_PATIENCE_MS;
      ms += STAMP_POLL_MS
    )
      await sleep(STAMP_POLL_MS);
    const stamp = isStamped ? stampOf() : undefined;
    if (stamp !== undefined) content = lower.content(path);
    const cargo = await this.#supplies.cargoOfFile(
      remoteCall,
      content,
      stamp === undefined ? undefined : { stamp, path },
    );
    return { cargo, stamp };
  }
}
