// `Math.random()` on the way to an argument. Its own state cannot be read, so each such place in the source draws from a
// generator that the scout is sent. `Math.random` itself is never replaced, and whatever the program puts there is called.
const WORDS = 4;

/** The words that seed the sites which have not drawn yet, and the state of each that has. */
export interface RandomState {
  readonly seed: readonly number[];
  readonly sites: readonly (readonly number[] | null)[];
}

/** The finaliser of MurmurHash3. */
function mix(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}

function rotate(word: number, by: number): number {
  return (word << by) | (word >>> (32 - by));
}

/** xoshiro128**, by Blackman and Vigna. */
function next(state: Int32Array): number {
  const result = Math.imul(rotate(Math.imul(state[1], 5), 7), 9);
  const shifted = state[1] << 9;
  state[2] ^= state[0];
  state[3] ^= state[1];
  state[1] ^= state[2];
  state[0] ^= state[3];
  state[2] ^= shifted;
  state[3] = rotate(state[3], 11);
  return result;
}

class Site {
  readonly state: Int32Array;

  constructor(words: readonly number[]) {
    this.state = Int32Array.from(words);
  }

  readonly draw = (): number => this.random();

  /** It has 53 random bits. */
  random(): number {
    return ((next(this.state) >>> 5) * 2 ** 26 + (next(this.state) >>> 6)) / 2 ** 53;
  }
}

export class RandomSites {
  /** The function whose calls are answered here. While there is none, every call goes where it would have. */
  #replaced: unknown = this;
  /** On the scout, the real `Math.random`, which a constant may have taken before it was replaced. */
  original: unknown = this;
  #seed: readonly number[] = [];
  #sites: (Site | undefined)[] = [];

  /** For the program, before any of it has run. */
  static forProgram(): RandomSites {
    const sites = new RandomSites();
    const random = Reflect.get(Math, 'random');
    const isOwn = Function.prototype.toString.call(random) === 'function random() { [native code] }';
    // With that flag, the numbers are the same in each run.
    if (!isOwn || process.execArgv.some((flag) => /^--random[-_]seed/.test(flag))) return sites;
    sites.follow(random, { seed: Array.from({ length: WORDS }, () => (random() * 2 ** 32) | 0), sites: [] });
    return sites;
  }

  /** Stands for `callee` in `callee()`. */
  of(site: number, callee: unknown): unknown {
    return callee === this.#replaced || (callee === this.original && this.#replaced !== this)
      ? this.#site(site).draw
      : callee;
  }

  /** Stands for `holder` in `holder[key]()`. */
  in(site: number, holder: Record<string, unknown> | undefined, key: string): unknown {
    if (holder?.[key] !== this.#replaced) return holder;
    return key === 'random' ? this.#site(site) : { [key]: this.#site(site).draw };
  }

  /** Undefined while the program has its own function in place of `Math.random`. */
  get state(): RandomState | undefined {
    if (Reflect.getOwnPropertyDescriptor(Math, 'random')?.value !== this.#replaced) return undefined;
    return { seed: this.#seed, sites: Array.from(this.#sites, (site) => (site ? [...site.state] : null)) };
  }

  /** From now on, calls of `random` get the numbers that follow `state`. */
  follow(random: unknown, state: RandomState | undefined): void {
    this.#replaced = state ? random : this;
    this.#seed = state?.seed ?? [];
    this.#sites = state?.sites.map((words) => (words ? new Site(words) : undefined)) ?? [];
  }

  #site(id: number): Site {
    return (this.#sites[id] ??= new Site(this.#seed.map((word, i) => mix(word ^ mix(WORDS * id + i + 1)))));
  }
}
