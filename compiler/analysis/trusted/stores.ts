// Which of a task's inputs are stores, or lead to some: those of which every use is known, and fits a stand-in.
import { ANY_DEPTH, ANY_KEY } from '../../../runtime/manifest.js';
import { Step, type ContainerPlan, type StorePlan } from '../../../runtime/stores.js';
import type { TaskAnnotation } from '../../annotations/types.js';
import {
  callOf,
  changeOf,
  contains,
  hasOwnCopy,
  inner,
  isAccess,
  isFn,
  keyOf,
  nameOfMember,
  usesOfThis,
  walk,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { THIS, type Root } from '../aliases.js';
import type { Analysis } from '../analysis.js';
import { mayBeView } from '../builtins.js';
import { directionsOf } from '../directions.js';
import { isSharedByCalls } from '../shared-inputs.js';
import type { Write } from '../effects.js';
import { Flow, type Touch } from './flow.js';
import { isRewritable, Updates, type Update } from './updates.js';

/** An expression that a worker evaluates otherwise if its subject is a stand-in, or has one under `cell`. */
export interface StoreUse {
  readonly node: ts.Node;
  readonly subject: ts.Node;
  readonly cell?: string | undefined;
  readonly action: 'get' | 'length' | 'call' | Update;
  /** Absent for a variable or a cell. For a call, it is the method. */
  readonly key?: ts.Node | string | undefined;
}

export interface FoundStore {
  readonly root: Root;
  readonly plan: StorePlan;
  /** It holds only if the task reaches no other uses of the root. */
  readonly mentions: readonly ts.Node[];
  /** Whether the task calls a method of an object on the way to it. */
  readonly callsHolder: boolean;
}

interface Finding<Plan = StorePlan> {
  readonly plan: Plan;
  readonly uses: readonly StoreUse[];
}

type Path = Pick<Write, 'keys' | 'weak'>;

const UPDATES = /^(push|add|set|delete|fill)$/;
const BUFFER_WRITES = /^write(Big)?(U?Int|Uint|Float|Double)\d*([BL]E)?$/;
const DEEPEST = 4;

function keyTouched(touch: Touch): string | undefined {
  return isAccess(touch) ? keyOf(touch) : nameOfMember({ name: touch.propertyName ?? touch.name });
}

function isUpdated(uses: readonly StoreUse[]): boolean {
  return uses.some(
    ({ action, key }) =>
      typeof action !== 'string' || (action === 'call' && key !== 'subarray' && key !== 'slice'),
  );
}

export class Stores {
  readonly #uses = new Map<ts.Node, StoreUse>();
  readonly #found = new Map<TaskAnnotation, FoundStore[]>();

  constructor(analysis: Analysis) {
    for (const task of analysis.annotations.tasks) {
      // Outside effects come before it is known whether the logs count, and a call in place cannot be stopped or retried.
      if (task.retries || task.timeoutMs !== undefined || task.requires || task.unordered) continue;
      const found = new StoreFinder(task, analysis).all().filter(({ uses }) => this.#admit(uses));
      this.#found.set(task, found);
    }
  }

  of(task: TaskAnnotation): readonly FoundStore[] {
    return this.#found.get(task) ?? [];
  }

  useAt(node: ts.Node): StoreUse | undefined {
    return this.#uses.get(node);
  }

  get isEmpty(): boolean {
    return this.#uses.size === 0;
  }

  /** One expression cannot serve both a cell and a container. */
  #admit(uses: readonly StoreUse[]): boolean {
    const added = new Map<ts.Node, StoreUse>();
    for (const use of uses) {
      const other = added.get(use.node) ?? this.#uses.get(use.node);
      if (other && (other.cell !== use.cell || other.subject !== use.subject)) return false;
      added.set(use.node, use);
    }
    for (const [node, use] of added) this.#uses.set(node, use);
    return true;
  }
}

class StoreFinder {
  readonly #task: TaskAnnotation;
  readonly #node: Fn;
  readonly #analysis: Analysis;
  readonly #updates: Updates;
  /** For the root at hand. */
  #callsHolder = false;

  constructor(task: TaskAnnotation, analysis: Analysis) {
    this.#task = task;
    this.#node = task.node as Fn;
    this.#analysis = analysis;
    this.#updates = new Updates(analysis);
  }

  all(): (FoundStore & Finding)[] {
    const { symbols, effects, constants } = this.#analysis;
    const calls = this.#mayCall();
    const tags = directionsOf(this.#task, this.#analysis);
    const isOuter = (fn: Fn, root: Root): boolean =>
      fn === this.#node || (root !== THIS && symbols.isTopLevel(root));
    const seen = calls.flatMap((fn) => effects.summaryOf(fn).writes.filter(({ root }) => isOuter(fn, root)));
    return [...new Set(seen.map(({ root }) => root))].flatMap((root) => {
      const direction = tags.get(root)?.direction;
      if (direction === 'local' || (root !== THIS && (constants.isCode(root) || symbols.isStaticField(root))))
        return [];
      const sees = (fn: Fn): boolean => fn === this.#node || !hasOwnCopy(fn, root as ts.Symbol);
      const mentions =
        root === THIS
          ? usesOfThis(this.#node)
          : symbols.referencesTo(root).filter((use) => calls.some((fn) => contains(fn, use) && sees(fn)));
      const isAssigned = root !== THIS && !this.#isParameter(root) && mentions.some(changeOf);
      // The scout can hand the value of an `@out` variable on.
      if (isAssigned && direction === 'out') return [];
      const paths = seen.filter((write) => write.root === root);
      this.#callsHolder = false;
      const finding = isAssigned ? this.#cell(mentions) : this.#object(mentions, paths, 0);
      const pays = finding && isSharedByCalls(this.#node, root, finding.plan, this.#analysis);
      return pays ? { root, mentions, callsHolder: this.#callsHolder, ...finding } : [];
    });
  }

  /** Where the receiver has no type, a call may be of any method of that name. */
  #mayCall(): Fn[] {
    const { symbols, effects, callees } = this.#analysis;
    const calls = new Set(effects.summaryOf(this.#node).calls);
    for (const fn of calls) {
      walk(fn, (node) => {
        if (!ts.isCallExpression(node) || !isAccess(node.expression) || callees.of(node).length > 0) return;
        if (!(symbols.checker.getTypeAtLocation(node.expression).flags & ts.TypeFlags.Any)) return;
        for (const method of symbols.membersNamed(keyOf(node.expression) ?? '*'))
          if (isFn(method)) for (const called of effects.summaryOf(method).calls) calls.add(called);
      });
    }
    return [...calls];
  }

  #isParameter(symbol: ts.Symbol): boolean {
    const declaration = this.#analysis.symbols.declarationOf(symbol)!;
    return this.#node.parameters.some((parameter) => contains(parameter, declaration));
  }

  #flowOf(sources: readonly ts.Node[]): Flow {
    const { symbols } = this.#analysis;
    const flow = new Flow(this.#analysis, (symbol) => {
      const owner = ts.findAncestor(symbols.declarationOf(symbol), ts.isFunctionLike)!;
      const isInTask = contains(this.#node, owner);
      const isKept = !isInTask && contains(owner, this.#node);
      // Another function's variable may have been captured by a function that is among the inputs.
      const isCaptured = (use: ts.Node): boolean =>
        changeOf(use) !== undefined && ts.findAncestor(use, isFn) !== owner;
      return isKept || (!isInTask && symbols.referencesTo(symbol).some(isCaptured));
    });
    for (const source of sources) flow.add(source);
    return flow;
  }

  /** `places` are all the uses of a variable, or of the property `key` of a holder. */
  #cell(places: readonly ts.Node[], key?: string): Finding | undefined {
    const uses: StoreUse[] = [];
    for (const place of places) {
      const update = this.#updates.around(place);
      if (!update || update.entryKey || (key !== undefined && !(isAccess(place) && isRewritable(place))))
        return undefined;
      const subject = key === undefined ? place : (place as ts.AccessExpression).expression;
      if (update.place === place) uses.push({ node: update.node, subject, cell: key, action: update });
    }
    return { plan: { kind: 'cell' }, uses };
  }

  /** `paths` are where below the object the task is expected to write. */
  #object(sources: readonly ts.Node[], paths: readonly Path[], depth: number): Finding | undefined {
    const flow = this.#flowOf(sources);
    if (flow.escapes || depth > DEEPEST) return undefined;
    const isForContainer = (touch: Touch): boolean =>
      keyTouched(touch) === undefined || (callOf(touch) !== undefined && !this.#isOwnMethod(touch));
    if (!flow.touches.some(isForContainer)) return this.#holder(flow, paths, depth);
    const container = this.#container(flow, false);
    return container && (isUpdated(container.uses) || paths.some(({ weak }) => !weak))
      ? container
      : undefined;
  }

  #isOwnMethod(touch: Touch): boolean {
    const { symbols, callees } = this.#analysis;
    const key = keyTouched(touch) ?? '';
    // A class with a `set` or an `add` must not keep all maps and sets from being stores.
    if (UPDATES.test(key) || key === 'get') {
      const isUntyped = symbols.checker.getTypeAtLocation(touch).flags & ts.TypeFlags.Any;
      if (!isUntyped) return callees.of(callOf(touch)!).length > 0;
    }
    return symbols.membersNamed(key).some(isFn);
  }

  #holder(flow: Flow, paths: readonly Path[], depth: number): Finding | undefined {
    const { symbols } = this.#analysis;
    // A member with a computed name may be any of them.
    const isComputed = (member: ts.ClassElement): boolean =>
      isFn(member) && member.name?.getText().startsWith('[Symbol.') === false;
    for (const use of symbols.membersNamed('').filter(isComputed).flatMap(usesOfThis)) flow.add(use);
    const byKey = new Map<string, Touch[]>();
    for (const touch of flow.touches) {
      const key = keyTouched(touch);
      // An inherited built-in, such as `hasOwnProperty`, can look at anything.
      if (key === undefined || key in Object.prototype) return undefined;
      const members = symbols.membersNamed(key).filter(isFn);
      const isCalled = callOf(touch) !== undefined || ts.isTaggedTemplateExpression(touch.parent);
      if (isCalled && members.length === 0) return undefined;
      this.#callsHolder ||= isCalled;
      byKey.set(key, [...(byKey.get(key) ?? []), touch]);
      for (const use of members.flatMap(usesOfThis)) flow.add(use);
    }
    if (flow.escapes) return undefined;
    const parts: [string, StorePlan][] = [];
    const others: string[] = [];
    const uses: StoreUse[] = [];
    for (const [key, touches] of byKey) {
      const isAssigned = touches.some((touch) => isAccess(touch) && changeOf(touch));
      const below = paths
        .filter(({ keys: [first] }) => first === key || first === ANY_KEY || first === ANY_DEPTH)
        .map(({ keys, weak }) => (keys[0] === key ? { keys: keys.slice(1), weak } : { keys, weak: true }));
      const part = isAssigned
        ? this.#cell(touches, key)
        : below.length > 0 && this.#object(touches, below, depth + 1);
      // Any other assignment would go to a copy of the holder.
      if (isAssigned && !part) return undefined;
      if (part) parts.push([key, part.plan]);
      else others.push(key);
      uses.push(...(part ? part.uses : []));
    }
    return parts.length > 0 ? { plan: { kind: 'holder', parts, others }, uses } : undefined;
  }

  /** One that `isNested` lies in another container, and the task must not look into it. */
  #container(flow: Flow, isNested: boolean, depth = 0): Finding<ContainerPlan> | undefined {
    const uses: StoreUse[] = [];
    const children: ts.AccessExpression[] = [];
    let [measures, accumulates, reads, needsJournal] = [false, false, false, false];
    for (const access of flow.touches) {
      if (!isAccess(access) || !isRewritable(access) || keyOf(access)?.startsWith('#')) return undefined;
      const subject = access.expression;
      const name = keyOf(access);
      const key = name ?? (access as ts.ElementAccessExpression).argumentExpression;
      const update = this.#updates.around(access);
      const call = callOf(access);
      if (update) {
        if (name === 'length') return undefined;
        if (update.place === access)
          uses.push({ node: update.node, subject, action: update, key: update.entryKey ?? key });
        accumulates ||= name === undefined && this.#isWorthComputing(update);
      } else if (changeOf(access)) return undefined;
      else if (call) {
        const isOfView = !isNested && mayBeView(this.#analysis.symbols.checker.getTypeAtLocation(subject));
        const givesValue =
          isOfView && (name === 'subarray' || name === 'slice' || BUFFER_WRITES.test(name ?? ''));
        if (!givesValue && !(UPDATES.test(name ?? '') && this.#updates.isUnused(call))) return undefined;
        if (name === 'subarray') flow.add(call);
        reads ||= name === 'slice';
        needsJournal ||= name === 'push' || name === 'add' || name === 'delete';
        uses.push({ node: call, subject, action: 'call', key: name });
      } else {
        if (name === 'length') measures = true;
        else children.push(access);
        uses.push({ node: access, subject, action: name === 'length' ? 'length' : 'get', key });
      }
    }
    if (flow.escapes) return undefined;
    const nested = children.length > 0 && depth < DEEPEST ? this.#nested(children, depth) : undefined;
    reads ||= children.length > 0 && nested === undefined;
    accumulates ||= nested?.plan.accumulates === true;
    if ((reads || measures) && (isNested || needsJournal)) return undefined;
    if (reads && children.some((child) => keyOf(child) !== undefined)) return undefined;
    if (isNested && !isUpdated(uses) && nested === undefined) return undefined;
    const plan: ContainerPlan = {
      kind: 'container',
      reads: reads || undefined,
      measures: measures || undefined,
      accumulates: (accumulates && !needsJournal) || undefined,
    };
    return { plan, uses: [...uses, ...(nested?.uses ?? [])] };
  }

  #nested(children: readonly ts.Node[], depth: number): Finding<ContainerPlan> | undefined {
    const flow = this.#flowOf(children);
    // An element that is only tested has been read.
    const isTested = children.some((child) => this.#flowOf([child]).touches.length === 0);
    return flow.escapes || isTested ? undefined : this.#container(flow, true, depth + 1);
  }

  /** Counting is summed as it is logged. */
  #isWorthComputing({ step, operand }: Update): boolean {
    if (step === Step.set || step === Step.addToNullish || step === Step.addToFalsy) return false;
    return typeof operand !== 'number' && !/^\d+$/.test(inner(operand).getText());
  }
}
