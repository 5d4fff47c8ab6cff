import { abandon } from '../../../effects/io/abandon.js';
import type { Manifest, ProcessContext } from '../../../manifest.js';
import { WorkerApi } from '../../../worker/api.js';
import { WorkerMemos } from '../../../worker/memos.js';
import { NEEDS_FRESH_PROCESS } from '../messages.js';

/** The settings that this thread has made, each as its code and its values. */
let made: string[] = [];
/** Those of earlier runs. A call may run here only if its own run has made them too. */
let inherited: string[] = [];
/** The codes of those that have used none of the program's own objects, and so last as long as the packages do. */
const lasting: string[] = [];

/** One task module on a resident thread. */
export class ResidentApi extends WorkerApi {
  override memos = new WorkerMemos(this.functions.memos);
  readonly #settingCodes: Record<number, string>;
  #checked = '';
  #localUses = 0;

  constructor({ tasks }: Manifest) {
    super();
    this.#settingCodes = Object.assign({}, ...tasks.map(({ code }) => code?.settings)) as Record<
      number,
      string
    >;
  }

  /** Comes once the module has loaded. A plug-in that an earlier module has added to a package must not be added again. */
  spareSettings(): void {
    const spared = [...lasting];
    this.settings.forEach((make, id) => {
      const code = this.#codeOf(id);
      this.settings[id] = (...values) => {
        if (spared.includes(code)) return spared.splice(spared.indexOf(code), 1);
        const uses = this.#localUses;
        const result = make(...values);
        if (uses === this.#localUses) lasting.push(code);
        return result;
      };
    });
  }

  /** Takes out what calls have left in memo tables, caches and built-ins, which the next run starts without. */
  forgetRun(): void {
    inherited = made;
    this.#checked = '';
    this.memos = new WorkerMemos(this.functions.memos);
    this.packages.cleanUp();
    this.packages.forgetEntries();
    this.packages.noteSetUp();
  }

  override local(id: number, initialise: () => unknown, current: () => unknown): unknown {
    this.#localUses++;
    return super.local(id, initialise, current);
  }

  override enter(contextText: string): string {
    if (contextText !== this.#checked) {
      const { settings, values } = (JSON.parse(contextText) as ProcessContext).setUp;
      const list = settings.flatMap((id, at) => (id < 0 ? [] : `${this.#codeOf(id)} ${values?.[at]}`));
      if (!inherited.every((setting, at) => setting === list[at])) abandon(NEEDS_FRESH_PROCESS);
      if (list.length > made.length) made = list;
      this.#checked = contextText;
    }
    return super.enter(contextText);
  }

  #codeOf(id: number): string {
    return this.#settingCodes[id] ?? `${id}`;
  }
}
