// JavaScript cannot look into a closure, a proxy or a private field. V8's inspector can, and answers its own thread at once.
import type { Debugger, Runtime, Session } from 'node:inspector';
import { privateField, UNANSWERED } from '../../values/codec/layout.js';

/** The state cannot be compared between threads. The message completes "The task uses a package that ...". */
export class Incomparable extends Error {}

export interface Script {
  readonly url: string;
  readonly isModule: boolean;
  readonly length: number;
}

/** The variables of one scope, as they were when they were read. */
export type InspectedScope = Record<string, unknown>;

export interface Closure {
  readonly scriptId: string;
  /** From the innermost, without the global object. */
  readonly scopes: readonly InspectedScope[];
}

type ScopeList = ArrayLike<{ description: string; object: InspectedScope }>;

type InspectedProperties = Runtime.GetPropertiesReturnType & {
  privateProperties?: Runtime.InternalPropertyDescriptor[];
};

const GROUP = 'superscalar';
/** Each check of a package asks about the same few objects, so their ids are kept for so many questions. */
const QUESTIONS_PER_GROUP = 512;
const TEMPORARY_GLOBAL = '$ss_box';

function argumentOf({ objectId, unserializableValue, value }: Runtime.RemoteObject): Runtime.CallArgument {
  return { objectId, unserializableValue, value: objectId ? undefined : (value as unknown) };
}

export class Inspector {
  readonly #session: Session;
  /** Values pass to and from the inspector through this. */
  readonly #box: unknown[] = [];
  #heldBoxId: string | undefined;
  readonly #ids = new Map<object, string>();
  #questions = 0;
  readonly #scripts = new Map<string, Script | undefined>();
  readonly #byUrl = new Map<string, string[]>();
  readonly #privateNames = new WeakMap<object, string[]>();
  #isDebugging = false;

  constructor(session: Session) {
    this.#session = session;
    session.connect();
    session.on('Debugger.scriptParsed', ({ params: { scriptId, url, isModule = false, length = -1 } }) => {
      if (url.startsWith('file:') && !this.#scripts.get(scriptId))
        this.#byUrl.set(url, [...this.scriptsAt(url), scriptId]);
      this.#scripts.set(scriptId, { url, isModule, length });
    });
  }

  /** What is found through the box joins its group, and is released with it. */
  get #boxId(): string {
    if (this.#heldBoxId !== undefined) return this.#heldBoxId;
    Object.defineProperty(globalThis, TEMPORARY_GLOBAL, { value: this.#box, configurable: true });
    try {
      const question = { expression: TEMPORARY_GLOBAL, objectGroup: GROUP };
      const { result } = this.#post<Runtime.EvaluateReturnType>('Runtime.evaluate', question);
      return (this.#heldBoxId = result.objectId!);
    } finally {
      Reflect.deleteProperty(globalThis, TEMPORARY_GLOBAL);
    }
  }

  /** Undefined for a function that has no script. Each takes one question, and all of them together two more. */
  closuresOf(functions: readonly object[]): (Closure | undefined)[] {
    const found = this.#slotsOf(functions, ['[[FunctionLocation]]', '[[Scopes]]']);
    const lists = this.#take(found.map(([, scopes]) => scopes)) as ScopeList[];
    return found.map(([location, scopes], index) => {
      if (!location || !scopes) return undefined;
      const list = Array.from(lists[index]).filter(({ description }) => description !== 'Global');
      return {
        scriptId: (location.value as Debugger.Location).scriptId,
        scopes: list.map(({ object }) => object),
      };
    });
  }

  /** For each object, the values of internal slots such as `[[Target]]`. */
  slotsOfAll(objects: readonly object[], names: readonly string[]): unknown[][] {
    const values = this.#take(this.#slotsOf(objects, names).flat());
    return objects.map((_, index) => values.slice(index * names.length, (index + 1) * names.length));
  }

  slotsOf(object: object, names: readonly string[]): unknown[] {
    return this.slotsOfAll([object], names)[0];
  }

  /** The inspector describes every other member too, so the engine is asked for the fields once their names are known. */
  privateFieldsOf(object: object): unknown[] {
    const values = this.#privateNames.get(object)?.map((name) => privateField(object, name));
    if (values?.includes(UNANSWERED) === false) return values;
    const fields = this.#propertiesOf(object).privateProperties?.filter(({ value }) => value) ?? [];
    const names = fields.map(({ name }) => name);
    // A class and its base may each have a field of one name.
    if (new Set(names).size === names.length) this.#privateNames.set(object, names);
    return this.#take(fields.map(({ value }) => value));
  }

  /** The variables that scripts have declared with `let`, `const` and `class`, which `globalThis` does not show. */
  globalLexicals(): unknown[] {
    const { names } = this.#post<Runtime.GlobalLexicalScopeNamesReturnType>(
      'Runtime.globalLexicalScopeNames',
    );
    if (names.length === 0) return [];
    const question = { expression: `[${names.sort().join()}]`, objectGroup: GROUP };
    const { result } = this.#post<Runtime.EvaluateReturnType>('Runtime.evaluate', question);
    return [...names, ...(this.#take([result])[0] as unknown[])];
  }

  /** Undefined for a script that Node keeps from debuggers. */
  scriptOf(scriptId: string): Script | undefined {
    if (!this.#scripts.has(scriptId)) this.#debug();
    if (!this.#scripts.has(scriptId)) this.#scripts.set(scriptId, undefined);
    return this.#scripts.get(scriptId);
  }

  /** The ids of the scripts that have been listed with this URL, or below it if it is a folder's. */
  scriptsAt(url: string): readonly string[] {
    if (!url.endsWith('/')) return this.#byUrl.get(url) ?? [];
    return [...this.#byUrl].flatMap(([other, ids]) => (other.startsWith(url) ? ids : []));
  }

  sourceOf(scriptId: string): string {
    this.#debug();
    return this.#post<Debugger.GetScriptSourceReturnType>('Debugger.getScriptSource', { scriptId })
      .scriptSource;
  }

  /** Comes before the program's code runs again, which a debugger would slow. */
  release(): void {
    if (this.#isDebugging) this.#post('Debugger.disable');
    this.#isDebugging = false;
    this.#box.length = 0;
    if (this.#questions < QUESTIONS_PER_GROUP) return;
    this.#post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
    this.#heldBoxId = undefined;
    this.#ids.clear();
    this.#questions = 0;
  }

  #debug(): void {
    if (!this.#isDebugging) this.#post('Debugger.enable');
    this.#isDebugging = true;
  }

  /** One question gives the ids of any number of objects. */
  #identify(objects: readonly object[]): void {
    const unknown = objects.filter((object) => !this.#ids.has(object));
    if (unknown.length === 0) return;
    this.#box.length = 0;
    for (const object of unknown) this.#box.push(object);
    const { result } = this.#post<InspectedProperties>('Runtime.getProperties', {
      objectId: this.#boxId,
      ownProperties: true,
    });
    unknown.forEach((object, index) => this.#ids.set(object, result[index].value!.objectId!));
  }

  #propertiesOf(object: object): InspectedProperties {
    if (!this.#ids.has(object)) this.#identify([object]);
    return this.#post('Runtime.getProperties', {
      objectId: this.#ids.get(object),
      ownProperties: true,
      nonIndexedPropertiesOnly: true,
    });
  }

  #slotsOf(objects: readonly object[], names: readonly string[]): (Runtime.RemoteObject | undefined)[][] {
    this.#identify(objects);
    return objects.map((object) => {
      const { internalProperties = [] } = this.#propertiesOf(object);
      return names.map((wanted) => internalProperties.find(({ name }) => name === wanted)?.value);
    });
  }

  #take(values: readonly (Runtime.RemoteObject | undefined)[]): unknown[] {
    if (values.length === 0) return [];
    const given = values.map((value) => (value ? argumentOf(value) : {}));
    this.#post('Runtime.callFunctionOn', {
      objectId: this.#boxId,
      functionDeclaration: 'function (...values) { this.length = 0; this[0] = values; }',
      arguments: given,
    });
    return this.#box[0] as unknown[];
  }

  #post<Answer>(method: string, parameters?: object): Answer {
    let answer: object | undefined;
    this.#questions++;
    this.#session.post(method, parameters, (_, result) => (answer = result));
    if (answer === undefined) throw new Incomparable('the inspector of this Node cannot read');
    return answer as Answer;
  }
}
