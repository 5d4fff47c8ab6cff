import { types } from 'node:util';
import { UNASSIGNED, type Exposed, type SetUp, type TaskInfo } from '../manifest.js';
import { Classes } from '../values/classes.js';
import { readOnce } from '../values/read-once.js';
import {
  CannotTravel,
  encodeInput,
  sharesMemoryWithBlock,
  type Apart,
  type Encoded,
  type Graph,
} from '../values/codec/index.js';
import { areClassesUnchanged, areUnchanged } from '../values/exposed.js';
import { locate } from '../values/paths.js';
import { askContainer, repeatReads } from '../values/tables/reads.js';
import { NONE } from '../values/codec/state.js';
import { flatten, sameTokens } from '../values/codec/tree.js';
import { refuseNodeObjects } from '../effects/node-objects.js';
import { Roots } from '../effects/packages/roots.js';
import type { PathTag } from '../paths.js';
import { Payload, type Slots } from '../shared/slots.js';
import { because, type Reason } from '../shared/reasons.js';
import { dependsOnState } from '../shared/members.js';
import { AdjacentRounds } from './adjacent-rounds.js';
import { PresentContext } from './context.js';
import { PackageCheck } from './packages.js';
import { SettingLog } from './settings.js';
import type { Cut } from '../values/stores/cut.js';
import { Stores } from './stores/stores.js';

/** What a task's first line hands over besides its arguments. Closures, since they may not be needed. */
export interface CallClosure {
  /** The variables of enclosing functions that it reads. */
  captured?(): unknown[];
  /** One for each of them that it may assign. */
  readonly setters?: readonly ((value: never) => void)[];
  /** For an async task, at the places of those that are not constants. */
  readonly rewinders?: readonly (((value: unknown) => void) | undefined)[];
  /** Its `@local` variables that are declared inside a function. */
  readonly locals?: () => unknown[];
  /** The functions and tables of enclosing functions that it handles as values. */
  exposed?(): unknown[];
  paths?(): PathTag[];
  /** For a task that calls tasks: makes the same call again. */
  again?(): unknown;
  /** Those parts of its `@requires` that do not depend on the host. */
  requires?(): (() => unknown)[];
}

/** All that a call's result may depend on, but for the contents of typed arrays and files. */
export interface CallInput extends Encoded {
  readonly context?: Buffer;
  readonly cut?: Cut | undefined;
}

export function slotHolds(slots: Slots, call: number, { bytes, context }: CallInput): boolean {
  return (
    slots.equals(call, Payload.Input, bytes) && (!context || slots.equals(call, Payload.Context, context))
  );
}

/** A call that the main program is making. */
export interface ActualCall {
  readonly id: number;
  readonly task: TaskInfo;
  /** `this`, then the parameters. */
  readonly args: readonly unknown[];
  readonly surroundings: CallClosure | undefined;
}

interface Accessors {
  get(): unknown;
  set?(value: unknown): void;
}

/** It looks into no input, which may be a proxy. */
function sameScalars(inputs: readonly unknown[], expected: readonly unknown[]): boolean {
  for (let i = 0; i < inputs.length; i++) if (!Object.is(inputs[i], expected[i])) return false;
  return inputs.length === expected.length;
}

const firstTimeZone = process.env.TZ;
let hasChangedTimeZone = false;

/** A date shows the zone wherever it becomes text, and a worker keeps the zone that it first saw. */
function showsOtherTimeZone({ objects, block }: Graph): boolean {
  if (objects.length === 0 && block === undefined) return false;
  hasChangedTimeZone ||= process.env.TZ !== firstTimeZone;
  return hasChangedTimeZone && [objects, block?.objects ?? NONE].some((list) => list.some(types.isDate));
}

/** The main program's top-level variables, classes and settings, as its modules register them. */
export class ProgramState extends Classes {
  /** The value of the call that has just retired. */
  result: unknown;
  /**
   * By task: the rounds that are left of an empty loop at its start. Without it, a first call that is long enough to be
   * optimised has no types for its first lines. Node 20 then drops that code at the second call, and keeps a slower form.
   */
  readonly spins: number[] = [];
  readonly readOnce = readOnce;
  /** Whether any task may use the network on a worker. */
  mayConnect = false;
  readonly #variables: (Accessors | undefined)[] = [];
  readonly roots = new Roots();
  readonly adjacent = new AdjacentRounds();
  readonly packages = new PackageCheck(this);
  readonly stores = new Stores(this);
  readonly #settings = new SettingLog();
  readonly #context = new PresentContext();
  #setUp: SetUp = { settings: [] };

  variable(id: number, get: () => unknown, set?: (value: unknown) => void): void {
    this.#variables[id] = { get, set };
  }

  /** A `require` that gives only what has been loaded already. */
  loadedBy(require: NodeJS.Require): (specifier: string) => unknown {
    return (specifier) => {
      try {
        return require.cache[require.resolve(specifier)]?.exports as unknown;
      } catch {
        // The task gets that error itself, in place.
        return undefined;
      }
    };
  }

  /** For a constant, and for `export default`, whose value has no name. */
  keep<Value>(id: number, value: Value): Value {
    this.variable(id, () => value);
    return value;
  }

  /** The program has just run a statement that workers repeat. `read` gives the variables that it has used. */
  setting(id: number, read?: () => unknown[]): void {
    this.#settings.add(id, read, this.functions);
  }

  /** Whether workers have yet to hear of a setting. */
  get hasNewSettings(): boolean {
    return this.#settings.length > this.#setUp.settings.length;
  }

  /** Fixes what the calls of a new epoch are told. Each is compared with the present state all the same. */
  noteSetUp(tasks: readonly TaskInfo[], lone?: ActualCall): void {
    this.packages.doubt();
    this.#setUp = { ...this.#settings.describe(), states: this.packages.expectedStates(tasks, lone) };
  }

  /** Whether the task's calls of the new epoch may have outside effects early. A worker first needs a state to expect. */
  actsAhead({ unordered, seesContext }: TaskInfo, id: number): boolean {
    return unordered === true && (!seesContext || this.#setUp.states?.[id] !== undefined);
  }

  /** Throws if the variable has not been initialised. */
  read(id: number): unknown {
    return this.#variables[id]!.get();
  }

  /** For a variable that a task assigns, or that an async task reads and is no constant. */
  write(id: number, value: unknown): void {
    this.#variables[id]!.set?.(value);
  }

  contextText(): string {
    return this.#context.text(this.#setUp, this.mayConnect);
  }

  /** All the inputs of a call but its context. Throws `CannotTravel`. */
  inputsOf({ task, args, surroundings }: ActualCall): readonly unknown[] {
    if (task.variables.length === 0 && !surroundings?.captured) return args;
    const inputs = args.slice();
    try {
      if (surroundings?.captured) inputs.push(...surroundings.captured());
      for (const id of task.variables) inputs.push(task.overwrites.includes(id) ? UNASSIGNED : this.read(id));
    } catch {
      throw new CannotTravel('a variable that is not initialised yet');
    }
    return inputs;
  }

  #isCodeAsWritten({ task, surroundings }: ActualCall): boolean {
    const { constants, classes } = task.exposed!;
    try {
      const values = constants.map(([id]) => this.read(id) as Function);
      const isSigned = ([, signature]: Exposed['constants'][number], index: number): boolean =>
        !signature || signature === `${values[index].name}/${values[index].length}`;
      return (
        constants.every(isSigned) &&
        areUnchanged(values) &&
        areUnchanged(surroundings?.exposed?.() ?? NONE) &&
        areClassesUnchanged(classes, this)
      );
    } catch {
      throw new CannotTravel('a variable that is not initialised yet');
    }
  }

  /** The objects among the call's inputs, if those are just these tokens and only its conditions could keep it in place. */
  matchTokens(
    site: ActualCall,
    expected: readonly unknown[],
    hasObjects: boolean,
  ): readonly object[] | undefined {
    if (!dependsOnState(site.task) && !this.packages.isBare(site)) return undefined;
    try {
      if (site.task.exposed && !this.#isCodeAsWritten(site)) return undefined;
      const inputs = this.stores.cut(site, this.inputsOf(site));
      if (!hasObjects) return sameScalars(inputs, expected) ? NONE : undefined;
      const tree = flatten(inputs, this);
      if (tree === undefined || !sameTokens(tree.tokens, expected)) return undefined;
      if (site.task.seesContext) refuseNodeObjects(tree.objects);
      return tree.objects;
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }

  /** The real inputs of a call, or why they cannot go to a worker. */
  encode(
    site: ActualCall,
    graphIn?: (site: ActualCall, inputs: readonly unknown[]) => Apart | undefined,
  ): CallInput | Reason {
    const { mainOnly, seesContext, partial, wholeBuffers } = site.task;
    if (mainOnly !== undefined) return because('needsMain', mainOnly);
    this.packages.expectInstances(site.task);
    this.packages.expectPlugIns([site.task]);
    let inputs: readonly unknown[] = NONE;
    try {
      if (site.task.exposed && !this.#isCodeAsWritten(site))
        return because('input', 'a function or a class that has gained a property');
      inputs = this.stores.cut(site, this.inputsOf(site));
      const cut = this.stores.latest;
      const encoded = encodeInput(inputs, this, { partial, wholeBuffers, apart: graphIn?.(site, inputs) });
      if (sharesMemoryWithBlock(encoded)) return this.encode(site);
      if (this.functions.holdsOtherThan(site.task.functions, encoded.objects))
        throw new CannotTravel('a function');
      if (seesContext) refuseNodeObjects(encoded.objects, encoded.block);
      else if (showsOtherTimeZone(encoded))
        return because('input', 'a date in a time zone that the program has changed');
      if (seesContext) return { ...encoded, cut, context: Buffer.from(this.contextText()) };
      return cut ? { ...encoded, cut } : encoded;
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
      const isUnsent = (value: object): boolean =>
        this.functions.holdsOtherThan(site.task.functions, [value]);
      const roots = { values: inputs, names: site.task.inputNames, partial };
      return because(
        'input',
        locate(error, roots, this, error.message === 'a function' ? isUnsent : undefined),
      );
    }
  }

  /** For a call with tables: its input with all that it has read of them, unless the real ones give other answers. */
  confirmReads({ task }: ActualCall, input: Graph, outcome: Uint8Array): Graph | undefined {
    const graph = repeatReads(outcome, input, this, askContainer);
    if (graph === undefined || !task.seesContext)
      return graph && !showsOtherTimeZone(graph) ? graph : undefined;
    try {
      refuseNodeObjects(graph.objects);
      return graph;
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }

  /** `values` is an outcome: the result, then the variables that the call may have assigned. */
  assign({ task, surroundings }: ActualCall, values: readonly unknown[]): void {
    let index = 1;
    for (const set of surroundings?.setters ?? []) {
      const value = values[index++];
      if (value !== UNASSIGNED) set(value as never);
    }
    for (const id of task.assigns) {
      const value = values[index++];
      if (value !== UNASSIGNED) this.write(id, value);
    }
  }
}
