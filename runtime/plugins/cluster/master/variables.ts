import { hash, randomUUID } from 'node:crypto';
import type { OutsideReads } from '../../checkpoint/record.js';
import type { ProcessContext } from '../../../manifest.js';
import { WINDOW } from '../../../shared/slots.js';
import type { Reply } from '../messages.js';

/** Node reads these without `process.env`, for dates, `Intl`, `os.tmpdir` and `os.homedir`. */
const BASIC = /^(TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|TMP|TEMP|HOME)$/;
/** They say how to reach the broker, so they never travel, and a listing does without them. */
const OUR_OWN = 'SUPERSCALAR_CLUSTER';

/** Lets the environment travel one variable at a time, as tasks ask. */
export class Variables {
  readonly #asked = new Set(['TMPDIR', 'TMP', 'TEMP', 'HOME']);
  #wasListed = false;
  readonly #withheld: RegExp;
  /** Without it, a digest would let a short secret be guessed. */
  readonly #salt = randomUUID();
  readonly #first = { ...process.env } as ProcessContext['env'];
  /** By digest. The latest come last. */
  readonly #environments = new Map<string, ProcessContext['env']>();
  #latest: { text: string; stripped: string; cwd: string } | undefined;

  constructor(withheld: readonly string[]) {
    const patterns = [`${OUR_OWN}*`, ...withheld].map((name) =>
      name.replaceAll('.', '\\.').replaceAll('*', '.*'),
    );
    this.#withheld = new RegExp(`^(${patterns.join('|')})$`);
  }

  /** All that any remote call has read, for a checkpoint. */
  get reads(): OutsideReads {
    return { variables: [...this.#asked], hasListed: this.#wasListed };
  }

  basicsOf(env = this.#first): Record<string, string> {
    return Object.fromEntries(
      Object.entries(env).filter(([name]) => BASIC.test(name) && !this.#withheld.test(name)),
    );
  }

  /** The text of a context without the variables that have not been asked for. */
  strip(text: string): { stripped: string; cwd: string } {
    if (this.#latest?.text === text) return this.#latest;
    const context = JSON.parse(text) as ProcessContext;
    const environment = hash('sha256', this.#salt + JSON.stringify(context.env));
    this.#environments.delete(environment);
    if (this.#environments.set(environment, context.env).size > WINDOW)
      this.#environments.delete(this.#environments.keys().next().value!);
    const stripped = JSON.stringify({ ...context, env: this.basicsOf(context.env), environment });
    this.#latest = { text, stripped, cwd: context.cwd };
    return this.#latest;
  }

  /** Without a name, for all of them. */
  answer(environment: string, name: string | undefined): Reply {
    const env = environment === '' ? this.#first : this.#environments.get(environment);
    if (env === undefined) return { refusal: 'reads an environment that has since changed many times' };
    if (name === undefined) {
      this.#wasListed = true;
      const withheld = Object.keys(env).filter((other) => this.#withheld.test(other));
      const missed = withheld.find((other) => !other.startsWith(OUR_OWN));
      if (missed !== undefined)
        return { refusal: `takes the whole environment, of which ${missed} is withheld from the cluster` };
      return { variables: this.#travelling(env), withheld };
    }
    this.#asked.add(name);
    if (!Object.hasOwn(env, name)) return { variables: {} };
    return this.#withheld.test(name)
      ? { variables: {}, withheld: [name] }
      : { variables: { [name]: env[name] } };
  }

  #travelling(env: ProcessContext['env']): Record<string, string> {
    return Object.fromEntries(Object.entries(env).filter(([name]) => !this.#withheld.test(name)));
  }
}
