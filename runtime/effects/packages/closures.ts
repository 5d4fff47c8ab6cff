// Finds the outer variables of functions. The inspector copies every scope round a function, so it is asked once for
// all those that stand side by side in a module.
import { isBuiltin } from 'node:module';
import { sourceText } from './contents.js';
import type { Inspector, Scope, Script } from './inspector.js';
import type { FunctionFacts, ScriptFacts } from './scopes.js';

export const ABSENT = Symbol('absent');

/** A shorter text may well stand in several scripts. */
const DISTINCTIVE_LENGTH = 120;
const SMALL_FUNCTION = 1000;

/** The variables that some functions see. */
export class Environment {
  readonly #inspector: Inspector;
  #fn: object;
  #size: number | undefined;
  #scopes: readonly Scope[];
  /** The walk during which its variables were last read. */
  walk = 0;

  constructor(inspector: Inspector, fn: object, scopes: readonly Scope[]) {
    this.#inspector = inspector;
    this.#fn = fn;
    this.#scopes = scopes;
  }

  /** As of the last `refresh`. A global is `ABSENT`. */
  valueOf(name: string): unknown {
    const scope = this.#scopes.find((variables) => Object.hasOwn(variables, name));
    return scope ? scope[name] : ABSENT;
  }

  /** Another function has these variables. The inspector copies a function's text and members, so a small one is best. */
  offer(fn: object): void {
    const sizeOf = (each: object): number => sourceText(each).length * Reflect.ownKeys(each).length;
    if ((this.#size ??= sizeOf(this.#fn)) < SMALL_FUNCTION || sizeOf(fn) >= this.#size) return;
    this.#fn = fn;
    this.#size = undefined;
  }

  refresh(): void {
    this.#scopes = this.#inspector.closureOf(this.#fn)!.scopes;
  }
}

export interface Source {
  readonly url: string;
  readonly text: string;
  readonly facts: ScriptFacts;
  /** The variables that are left out. */
  readonly harmless: readonly string[];
  readonly homes: Map<number, Environment>;
}

/** A function of a package, or of the program. */
export interface Written extends Pick<
  FunctionFacts,
  'free' | 'assigned' | 'imported' | 'importsLate' | 'outline'
> {
  readonly source: Source;
  readonly environment: Environment;
  /** The text of the class or function whose `this` it uses. */
  readonly ownerText: string | undefined;
}

/** A function of Node's or ours. `wrapped` are those that it has been made from, as by `promisify`. */
export interface Foreign {
  readonly wrapped: readonly unknown[];
}

interface Place {
  readonly source: Source;
  readonly facts: FunctionFacts;
}

export interface ClosureOptions {
  readonly inspector: Inspector;
  /** The folder of the runtime's own scripts, as a URL. */
  readonly runtime: string;
  factsOf(source: string, script: Script): ScriptFacts | undefined;
  fileOf(script: Script): string | undefined;
  harmlessIn(script: Script): readonly string[];
}

const wordsOf = (text: string): string[] => [...new Set(text.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu))];

export class Closures {
  /** Grows when an earlier answer may have been wrong. */
  revisions = 0;
  readonly #options: ClosureOptions;
  readonly #sources = new Map<string, Source>();
  readonly #places = new Map<string, Place[]>();
  /** The function that has been taken to be the only one with its text. */
  readonly #presumed = new Map<string, { fn: object; isInspected: boolean }>();
  readonly #repeated = new Set<string>();
  /** Their wrappers have run more than once, or another script has the same text. */
  readonly #doubted = new Set<Source>();
  readonly #fixed = new Map<string, boolean>();
  #walk = 0;
  #known = new WeakMap<object, Written | Foreign>();

  constructor(options: ClosureOptions) {
    this.#options = options;
  }

  beginWalk(): void {
    this.#walk++;
  }

  /** The present value of a variable that may have changed since it was last read. */
  latest(environment: Environment, name: string): unknown {
    if (environment.walk !== this.#walk) environment.refresh();
    environment.walk = this.#walk;
    return environment.valueOf(name);
  }

  of(fn: object, text: string): Written | Foreign {
    let found = this.#known.get(fn);
    if (found) return found;
    const first = this.#presumed.get(text);
    const [place, other] = this.#places.get(text) ?? [];
    if (first && first.fn !== fn && (other || !place?.facts.isNested))
      this.#noteRepeat(text, first.isInspected);
    const isAlone = place && !other && !this.#repeated.has(text) && !this.#doubted.has(place.source);
    const environment = isAlone ? place.source.homes.get(place.facts.home) : undefined;
    // A function that is only presumed to stand there is good for this if no other can have its text.
    if (!place?.facts.isNested && text.length > DISTINCTIVE_LENGTH) environment?.offer(fn);
    found = environment ? describe([place], environment) : this.#inspect(fn, text);
    if (!first) this.#presumed.set(text, { fn, isInspected: !environment });
    this.#known.set(fn, found);
    return found;
  }

  /** Where a variable that `home` declares is best read. Many functions may use it, and each reading costs time. */
  readerOf({ source, environment }: Written, name: string, home: number): Environment {
    const shared = this.#doubted.has(source) ? undefined : source.homes.get(home);
    return shared && shared.valueOf(name) !== ABSENT ? shared : environment;
  }

  /** Whether the module that `source` imports by this specifier is known never to change what it exports. */
  hasFixedExports(source: Source, specifier: string): boolean {
    if (isBuiltin(specifier)) return true;
    const { inspector } = this.#options;
    const scriptId = specifier.startsWith('.') && inspector.moduleAt(new URL(specifier, source.url).href);
    if (!scriptId) return false;
    if (!this.#fixed.has(scriptId)) {
      this.#fixed.set(scriptId, false);
      const exporter = this.#sourceOf(scriptId, inspector.scriptOf(scriptId)!);
      const { assignsExports, passesOn } = exporter.facts;
      this.#fixed.set(
        scriptId,
        !assignsExports && passesOn.every((next) => this.hasFixedExports(exporter, next)),
      );
    }
    return this.#fixed.get(scriptId)!;
  }

  #noteRepeat(text: string, wasInspected: boolean): void {
    if (this.#repeated.has(text)) return;
    this.#repeated.add(text);
    const [place, other] = this.#places.get(text) ?? [];
    const isWrapperRepeated =
      place && !other && place.facts.home > 0 && !place.facts.isNested && text.length > DISTINCTIVE_LENGTH;
    if (isWrapperRepeated) this.#doubted.add(place.source);
    if (wasInspected && !isWrapperRepeated) return;
    this.#known = new WeakMap();
    this.revisions++;
  }

  #inspect(fn: object, text: string): Written | Foreign {
    const { inspector, runtime } = this.#options;
    const closure = inspector.closureOf(fn);
    const script = closure && inspector.scriptOf(closure.scriptId);
    if (!closure || !script || script.url.startsWith(runtime)) return { wrapped: [] };
    const { scriptId, scopes } = closure;
    if (script.url.startsWith('node:')) {
      const values = scopes.length > 1 ? wordsOf(text).map((word) => scopes[0][word]) : [];
      return { wrapped: values.filter((value) => typeof value === 'function') };
    }
    const source = this.#sourceOf(scriptId, script);
    const places = (this.#places.get(text) ?? []).filter((place) => place.source === source);
    const environment = new Environment(inspector, fn, scopes);
    environment.walk = this.#walk;
    if (places.length === 0) {
      const words = wordsOf(text);
      return {
        source,
        environment,
        free: words,
        assigned: words.map((word) => [word, -1]),
        imported: [],
        ownerText: undefined,
      };
    }
    const { home, isNested } = places[0].facts;
    if (places.length === 1 && home >= 0 && !isNested && !source.homes.has(home))
      source.homes.set(home, environment);
    return describe(places, environment);
  }

  #sourceOf(scriptId: string, script: Script): Source {
    let source = this.#sources.get(scriptId);
    if (source) return source;
    // Turning the debugger on takes tens of milliseconds, and most scripts are just as they are on the disk.
    const saved = this.#options.fileOf(script);
    const text = saved?.length === script.length ? saved : this.#options.inspector.sourceOf(scriptId);
    const unparsed = (): ScriptFacts => ({
      functions: [],
      names: wordsOf(text),
      assignsExports: true,
      passesOn: [],
    });
    const harmless = this.#options.harmlessIn(script);
    source = {
      url: script.url,
      text,
      facts: this.#options.factsOf(text, script) ?? unparsed(),
      harmless,
      homes: new Map(),
    };
    this.#sources.set(scriptId, source);
    for (const facts of source.facts.functions) {
      const own = text.slice(facts.start, facts.end);
      if (!this.#places.has(own)) this.#places.set(own, []);
      this.#places.get(own)!.push({ source, facts });
      if (this.#presumed.get(own)?.isInspected === false) this.#noteRepeat(own, false);
    }
    return source;
  }
}

/** Any of `places`, which have one text, may be the function's. */
function describe(places: readonly Place[], environment: Environment): Written {
  const [{ source, facts }] = places;
  return {
    source,
    environment,
    free: facts.free,
    assigned:
      places.length === 1
        ? facts.assigned
        : places.flatMap((place) => place.facts.assigned.map(([name]) => [name, -1] as const)),
    imported: places.flatMap((place) => place.facts.imported),
    importsLate: facts.importsLate,
    outline: facts.outline,
    ownerText: facts.owner && places.length === 1 ? source.text.slice(...facts.owner) : undefined,
  };
}
