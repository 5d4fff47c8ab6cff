// Finds the outer variables of functions. The inspector copies every scope round a function, so it is asked once for
// all those that stand side by side in a module.
import { isBuiltin } from 'node:module';
import { scriptIdOf } from '../../values/codec/layout.js';
import type { Harmless } from './catalogue.js';
import { sourceText } from './contents.js';
import type { Inspector, InspectedScope, Script } from './inspector.js';
import type { FunctionFacts, ScriptFacts } from './scopes.js';

export const ABSENT = Symbol('absent');

const SMALL_FUNCTION = 1000;
/** A bundle that is loaded from stored bytecode keeps the name that the build gave it. */
const PRECOMPILED = 'superscalar/dist/runtime/';

/** The variables that some functions see. */
export class Environment {
  readonly #inspector: Inspector;
  #fn: object;
  #size: number | undefined;
  #scopes: readonly InspectedScope[];
  /** The walk during which its variables were last read. */
  walk = 0;

  constructor(inspector: Inspector, fn: object, scopes: readonly InspectedScope[]) {
    this.#inspector = inspector;
    this.#fn = fn;
    this.#scopes = scopes;
  }

  /** As of the last `refresh`. A global is `ABSENT`. */
  valueOf(name: string): unknown {
    const scope = this.#scopes.find((variables) => Object.hasOwn(variables, name));
    return scope ? scope[name] : ABSENT;
  }

  /** Whether the innermost scope has the function under its own name, as it has one that it declares. */
  declares(fn: Function): boolean {
    const name: unknown = Reflect.getOwnPropertyDescriptor(fn, 'name')?.value;
    return typeof name === 'string' && this.#scopes[0]?.[name] === fn;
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

/** One run of a module, a wrapper or a class. */
interface Home {
  readonly environment: Environment;
  /** A function that this run has declared, by which it is told from other runs. */
  witness?: Function;
}

export interface ScriptSource {
  readonly url: string;
  readonly text: string;
  readonly facts: ScriptFacts;
  /** What is left out. */
  readonly harmless: Harmless;
  /** Its functions, by their text. */
  readonly places: ReadonlyMap<string, readonly FunctionFacts[]>;
  readonly homes: Map<number, Home>;
  /** The first function that was met at each place of which one run of the script makes only one. */
  readonly met: Map<FunctionFacts, object>;
  hasRunTwice: boolean;
}

/** A function of a package, or of the program. */
export interface WrittenVariables extends Pick<
  FunctionFacts,
  'free' | 'assigned' | 'imported' | 'importsLate' | 'outline'
> {
  readonly source: ScriptSource;
  readonly environment: Environment;
  /** The text of the class or function whose `this` it uses. */
  readonly ownerText: string | undefined;
}

/** A function of Node's or ours. `wrapped` are those that it has been made from, as by `promisify`. */
export interface Foreign {
  readonly wrapped: readonly unknown[];
}

export interface ClosureOptions {
  readonly inspector: Inspector;
  /** The folder of the runtime's own scripts, as a URL. */
  readonly runtime: string;
  factsOf(source: string, script: Script): ScriptFacts | undefined;
  fileOf(script: Script): string | undefined;
  harmlessIn(script: Script, text: string): Harmless;
}

const wordsOf = (text: string): string[] => [...new Set(text.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu))];

export class Closures {
  /** Grows when an earlier answer may have been wrong. */
  revisions = 0;
  readonly #options: ClosureOptions;
  readonly #sources = new Map<string, ScriptSource>();
  readonly #fixed = new Map<string, boolean>();
  #walk = 0;
  #known = new WeakMap<object, WrittenVariables | Foreign>();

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

  of(fn: Function, text: string): WrittenVariables | Foreign {
    let found = this.#known.get(fn);
    if (!found) this.#known.set(fn, (found = this.#findAtHome(fn, text) ?? this.#inspect(fn, text)));
    return found;
  }

  /** Where a variable that `home` declares is best read. Many functions may use it, and each reading costs time. */
  readerOf({ source, environment }: WrittenVariables, name: string, home: number): Environment {
    const shared = source.homes.get(home);
    if (!shared || source.hasRunTwice || shared.environment.valueOf(name) === ABSENT) return environment;
    const { witness } = shared;
    const isSameRun =
      !source.facts.repeatable.includes(home) || (witness && environment.valueOf(witness.name) === witness);
    return isSameRun ? shared.environment : environment;
  }

  /** Whether the module that `source` imports by this specifier is known never to change what it exports. */
  hasFixedExports(source: ScriptSource, specifier: string): boolean {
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

  /** Undefined unless the function is sure to have the variables of one that has been inspected. */
  #findAtHome(fn: Function, text: string): WrittenVariables | undefined {
    const source = this.#sources.get(String(scriptIdOf(fn)));
    const [place, other] = source?.places.get(text) ?? [];
    const home = place && !other ? source!.homes.get(place.home) : undefined;
    if (!source || !home || this.#hasRunTwice(source, place, fn)) return undefined;
    if (source.facts.repeatable.includes(place.home)) {
      if (place.isNested || !home.environment.declares(fn)) return undefined;
      home.witness ??= fn;
    }
    if (!place.isNested) home.environment.offer(fn);
    return describe(source, [place], home.environment);
  }

  /** V8 may use one script for both, if a module is taken from the cache of `require` and loaded again. */
  #hasRunTwice(source: ScriptSource, place: FunctionFacts, fn: object): boolean {
    if (source.hasRunTwice || place.isNested || source.facts.repeatable.includes(place.home))
      return source.hasRunTwice;
    if (!source.met.has(place)) source.met.set(place, fn);
    if (source.met.get(place) === fn) return false;
    this.#known = new WeakMap();
    this.revisions++;
    return (source.hasRunTwice = true);
  }

  #inspect(fn: object, text: string): WrittenVariables | Foreign {
    const { inspector, runtime } = this.#options;
    const closure = inspector.closureOf(fn);
    const script = closure && inspector.scriptOf(closure.scriptId);
    if (!closure || !script || [runtime, PRECOMPILED].some((folder) => script.url.startsWith(folder)))
      return { wrapped: [] };
    const { scriptId, scopes } = closure;
    if (script.url.startsWith('node:')) {
      const values = scopes.length > 1 ? wordsOf(text).map((word) => scopes[0][word]) : [];
      return { wrapped: values.filter((value) => typeof value === 'function') };
    }
    const source = this.#sourceOf(scriptId, script);
    const places = source.places.get(text) ?? [];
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
    const { home, isNested } = places[0];
    if (places.length === 1 && home >= 0 && !isNested && !source.homes.has(home)) {
      source.homes.set(home, { environment });
      source.met.set(places[0], fn);
    }
    return describe(source, places, environment);
  }

  #sourceOf(scriptId: string, script: Script): ScriptSource {
    let source = this.#sources.get(scriptId);
    if (source) return source;
    // Turning the debugger on takes tens of milliseconds, and most scripts are just as they are on the disk.
    const saved = this.#options.fileOf(script);
    const text = saved?.length === script.length ? saved : this.#options.inspector.sourceOf(scriptId);
    const unparsed = (): ScriptFacts => ({
      functions: [],
      names: wordsOf(text),
      repeatable: [],
      assignsExports: true,
      passesOn: [],
    });
    const facts = this.#options.factsOf(text, script) ?? unparsed();
    const places = new Map<string, FunctionFacts[]>();
    for (const place of facts.functions) {
      const own = text.slice(place.start, place.end);
      if (!places.has(own)) places.set(own, []);
      places.get(own)!.push(place);
    }
    const harmless = this.#options.harmlessIn(script, text);
    source = {
      url: script.url,
      text,
      facts,
      harmless,
      places,
      homes: new Map(),
      met: new Map(),
      hasRunTwice: false,
    };
    this.#sources.set(scriptId, source);
    return source;
  }
}

/** Any of `places`, which have one text, may be the function's. */
function describe(
  source: ScriptSource,
  places: readonly FunctionFacts[],
  environment: Environment,
): WrittenVariables {
  const [facts] = places;
  return {
    source,
    environment,
    free: facts.free,
    assigned:
      places.length === 1
        ? facts.assigned
        : places.flatMap((place) => place.assigned.map(([name]) => [name, -1] as const)),
    imported: places.flatMap((place) => place.imported),
    importsLate: facts.importsLate,
    outline: facts.outline,
    ownerText: facts.owner && places.length === 1 ? source.text.slice(...facts.owner) : undefined,
  };
}
