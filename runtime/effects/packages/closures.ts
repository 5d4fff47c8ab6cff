// Finds the outer variables of functions. The inspector copies every scope round a function, so it is asked once for
// all those that stand side by side in a module.
import { neverOptimise, positionOf, scriptIdOf, scriptTextOf } from '../../values/codec/layout.js';
import type { Harmless } from './catalogue.js';
import { isBound, isNative, sourceText } from './contents.js';
import type { Closure, Inspector, InspectedScope, Script } from './inspector.js';
import { LiveBindings } from './live-bindings.js';
import type { FunctionFacts, Link, ScriptFacts } from './scopes.js';

export const ABSENT = Symbol('absent');

const BOUND_SLOTS = ['[[TargetFunction]]', '[[BoundThis]]', '[[BoundArgs]]'];
const SMALL_FUNCTION = 1000;
/** A bundle that is loaded from stored bytecode keeps the name that the build gave it. */
const PRECOMPILED = 'superscalar/dist/runtime/';

/** The variables that some functions see. */
export class Environment {
  #fn: object;
  #size: number | undefined;
  #scopes: readonly InspectedScope[];
  /** The walk during which its variables were last read. */
  walk = 0;

  constructor(fn: object, scopes: readonly InspectedScope[]) {
    this.#fn = fn;
    this.#scopes = scopes;
  }

  /** As of the last `refresh`. A global is `ABSENT`. */
  valueOf(name: string): unknown {
    for (const scope of this.#scopes) if (Object.hasOwn(scope, name)) return scope[name];
    return ABSENT;
  }

  /** Whether the innermost scope has the function under this name. */
  declares(name: string, fn: Function): boolean {
    return this.#scopes[0]?.[name] === fn;
  }

  /** Another function has these variables. The inspector copies a function's text and members, so a small one is best. */
  offer(fn: object): void {
    const sizeOf = (each: object): number => sourceText(each).length * Reflect.ownKeys(each).length;
    if ((this.#size ??= sizeOf(this.#fn)) < SMALL_FUNCTION || sizeOf(fn) >= this.#size) return;
    this.#fn = fn;
    this.#size = undefined;
  }

  static refresh(environments: readonly Environment[], inspector: Inspector): void {
    const closures = inspector.closuresOf(environments.map((each) => each.#fn));
    environments.forEach((each, index) => (each.#scopes = closures[index]!.scopes));
  }
}

/** For the functions that use no outer variable. */
const NO_VARIABLES = new Environment(Object, []);

/** One run of a module, a wrapper or a class. */
interface Home {
  readonly environment: Environment;
  /** A function that this run has declared, by which it is told from other runs. */
  witness?: readonly [name: string, fn: Function];
}

export interface ScriptSource {
  readonly id: string;
  readonly url: string;
  readonly text: string;
  readonly facts: ScriptFacts;
  /** What is left out. */
  readonly harmless: Harmless;
  /** Its functions, by the length of their text. */
  readonly places: ReadonlyMap<number, readonly FunctionFacts[]>;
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

/** Where a function stands. Any of `places` may be its own. */
interface Origin {
  readonly fn: Function;
  readonly source: ScriptSource;
  readonly places: readonly FunctionFacts[];
}

export interface ClosureOptions {
  readonly inspector: Inspector;
  /** The folder of the runtime's own scripts, as a URL. */
  readonly runtime: string;
  factsOf(source: string, script: Script): ScriptFacts | undefined;
  fileOf(script: Script): string | undefined;
  folderOf(name: string, importer: string): string | undefined;
  harmlessIn(script: Script, text: string): Harmless;
}

const wordsOf = (text: string): string[] => [...new Set(text.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu))];

export class Closures {
  /** Grows when an earlier answer may have been wrong. */
  revisions = 0;
  readonly #options: ClosureOptions;
  readonly #sources = new Map<string, ScriptSource>();
  readonly #bindings: LiveBindings;
  readonly #bound = new WeakMap<object, unknown[]>();
  #walk = 0;
  #known = new WeakMap<object, WrittenVariables | Foreign>();

  constructor(options: ClosureOptions) {
    this.#options = options;
    // oxlint-disable-next-line typescript/unbound-method -- They are not called here.
    for (const step of [this.#locate, this.#findAtHome, this.#describe]) neverOptimise(step);
    this.#bindings = new LiveBindings(options, (id, script) => this.#sourceOf(id, script).facts);
  }

  beginWalk(): void {
    this.#walk++;
  }

  /** The present value of a variable that may have changed since it was last read. */
  latest(environment: Environment, name: string): unknown {
    if (environment.walk !== this.#walk) Environment.refresh([environment], this.#options.inspector);
    environment.walk = this.#walk;
    return environment.valueOf(name);
  }

  of(fn: Function): WrittenVariables | Foreign {
    while (!this.#known.has(fn)) this.#inspect([fn]);
    return this.#known.get(fn)!;
  }

  /** The target, the receiver and the arguments of a bound function. Comes after `prepare`. */
  bindingOf(fn: Function): unknown[] {
    return this.#bound.get(fn)!;
  }

  /** Reads the closures of functions that are about to be asked for, which costs far less than one by one. */
  prepare(functions: readonly Function[]): void {
    const bound = functions.filter((fn) => !this.#bound.has(fn) && isBound(sourceText(fn)));
    const slots = this.#options.inspector.slotsOfAll(bound, BOUND_SLOTS);
    bound.forEach((fn, index) => this.#bound.set(fn, slots[index]));
    const origins: Origin[] = [];
    for (const fn of functions) {
      const origin = this.#known.has(fn) ? undefined : this.#locate(fn, String(scriptIdOf(fn)));
      if (origin) origins.push(origin);
    }
    const isUnknown = (origin: Origin): boolean => !this.#known.has(origin.fn) && !this.#findAtHome(origin);
    const unknown = origins.filter(isUnknown);
    // One function of a home shows the variables of the others.
    const firsts = new Map<string, Origin>();
    for (const origin of unknown) {
      const key = opensHome(origin) && `${origin.places[0].home} ${origin.source.id}`;
      if (key && !firsts.has(key)) firsts.set(key, origin);
    }
    this.#inspect([...firsts.values()].map(({ fn }) => fn));
    this.#inspect(unknown.filter(isUnknown).map(({ fn }) => fn));
  }

  /** Where a variable that `home` declares is best read. Many functions may use it, and each reading costs time. */
  readerOf({ source, environment }: WrittenVariables, name: string, home: number): Environment {
    const shared = source.homes.get(home);
    if (!shared || source.hasRunTwice || shared.environment.valueOf(name) === ABSENT) return environment;
    const { witness } = shared;
    const isSameRun =
      !source.facts.repeatable.includes(home) || (witness && environment.valueOf(witness[0]) === witness[1]);
    return isSameRun ? shared.environment : environment;
  }

  /** Whether the name is one of these imports, and another module may still assign it. */
  isLiveImport({ url }: ScriptSource, name: string, imported: readonly Link[]): boolean {
    return imported.some((link) => link[0] === name && this.#bindings.mayChange(url, link[1], link[2]));
  }

  /** Undefined for a function of Node's or ours. */
  #locate(fn: Function, scriptId: string): Origin | undefined {
    const { inspector, runtime } = this.#options;
    const text = sourceText(fn);
    if (scriptId === '-1' || isNative(text)) return undefined;
    let source = this.#sources.get(scriptId);
    if (source === undefined) {
      const script = inspector.scriptOf(scriptId);
      if (!script || ['node:', runtime, PRECOMPILED].some((start) => script.url.startsWith(start)))
        return undefined;
      source = this.#sourceOf(scriptId, script, scriptTextOf(fn));
    }
    const candidates = source.places.get(text.length) ?? [];
    const at = positionOf(fn);
    const places = candidates.filter(
      ({ start, end }) => (at < 0 || (start <= at && at < end)) && source.text.slice(start, end) === text,
    );
    return { fn, source, places };
  }

  /** Gives false unless the function is sure to have no variables, or those of one that has been inspected. */
  #findAtHome({ fn, source, places }: Origin): boolean {
    const [place] = places;
    if (places.length !== 1 || this.#hasRunTwice(source, place, fn)) return false;
    const home = source.homes.get(place.home);
    const isRepeatable = source.facts.repeatable.includes(place.home);
    const { declaredAs } = place;
    const isDeclared = declaredAs !== undefined && home?.environment.declares(declaredAs, fn) === true;
    const isAtHome = home !== undefined && (!isRepeatable || isDeclared);
    if (!isAtHome && place.free.length > 0) return false;
    if (isDeclared) home.witness ??= [declaredAs, fn];
    if (isAtHome && !place.isNested) home.environment.offer(fn);
    this.#known.set(fn, describe(source, places, isAtHome ? home.environment : NO_VARIABLES));
    return true;
  }

  /** V8 may use one script for both, if a module is taken from the cache of `require` and loaded again. */
  #hasRunTwice(source: ScriptSource, place: FunctionFacts, fn: object): boolean {
    const isSingle = place.home >= 0 && !place.isNested && !source.facts.repeatable.includes(place.home);
    if (source.hasRunTwice || !isSingle) return source.hasRunTwice;
    if (!source.met.has(place)) source.met.set(place, fn);
    if (source.met.get(place) === fn) return false;
    this.#known = new WeakMap();
    this.revisions++;
    return (source.hasRunTwice = true);
  }

  #inspect(functions: readonly Function[]): void {
    const closures = this.#options.inspector.closuresOf(functions);
    functions.forEach((fn, index) => {
      const found = this.#describe(fn, closures[index]);
      this.#known.set(fn, found);
    });
  }

  #describe(fn: Function, closure: Closure | undefined): WrittenVariables | Foreign {
    if (!closure) return { wrapped: [] };
    const { scriptId, scopes } = closure;
    const origin = this.#locate(fn, scriptId);
    if (!origin) {
      const isWrapper =
        scopes.length > 1 && this.#options.inspector.scriptOf(scriptId)?.url.startsWith('node:');
      const values = isWrapper ? wordsOf(sourceText(fn)).map((word) => scopes[0][word]) : [];
      return { wrapped: values.filter((value) => typeof value === 'function') };
    }
    const { source, places } = origin;
    const environment = new Environment(fn, scopes);
    environment.walk = this.#walk;
    if (places.length === 0) {
      const words = wordsOf(sourceText(fn));
      return {
        source,
        environment,
        free: words,
        assigned: words.map((word) => [word, -1]),
        imported: [],
        ownerText: undefined,
      };
    }
    if (opensHome(origin)) source.homes.set(places[0].home, { environment });
    if (places.length === 1) this.#hasRunTwice(source, places[0], fn);
    return describe(source, places, environment);
  }

  #sourceOf(scriptId: string, script: Script, known?: string): ScriptSource {
    let source = this.#sources.get(scriptId);
    if (source) return source;
    // Turning the debugger on takes tens of milliseconds, and most scripts are just as they are on the disk.
    const saved = known ?? this.#options.fileOf(script);
    const text = saved?.length === script.length ? saved : this.#options.inspector.sourceOf(scriptId);
    const unparsed = (): ScriptFacts => ({
      functions: [],
      names: wordsOf(text),
      repeatable: [],
      assignedExports: ['*'],
      passesOn: [],
    });
    const facts = this.#options.factsOf(text, script) ?? unparsed();
    const places = new Map<number, FunctionFacts[]>();
    for (const place of facts.functions) {
      const length = place.end - place.start;
      if (!places.has(length)) places.set(length, []);
      places.get(length)!.push(place);
    }
    const harmless = this.#options.harmlessIn(script, text);
    source = {
      id: scriptId,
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

/** Whether reading the function's closure would show the variables of a home for the first time. */
function opensHome({ source, places }: Origin): boolean {
  const [place] = places;
  return places.length === 1 && place.home >= 0 && !place.isNested && !source.homes.has(place.home);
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
    imported: places.length === 1 ? facts.imported : places.flatMap((place) => place.imported),
    importsLate: facts.importsLate,
    outline: facts.outline,
    ownerText: facts.owner && places.length === 1 ? source.text.slice(...facts.owner) : undefined,
  };
}
