import { ANY_DEPTH, ANY_KEY } from '../../../runtime/manifest.js';
import { THIS, type AccessPath, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import type { CallSite } from '../../analysis/drivers.js';
import type { CodeEffects, Read } from '../../analysis/effects.js';
import { isAbort, isJump, targetOf } from '../../analysis/jumps.js';
import { memoised } from '../../collections.js';
import {
  ancestorsOf,
  boundNames,
  calledName,
  contains,
  findOwn,
  inner,
  isAccess,
  isFn,
  isLoop,
  isThis,
  parametersOf,
  scopeOf,
  statementsOf,
  type Fn,
  type FunctionScope,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { fenceAt, type Fence } from './fences.js';
import type { ResumeSite } from './types.js';

/** The expressions of a compound statement that are not statements themselves. */
function headOf(node: ts.Node): ts.Node[] {
  if (ts.isForStatement(node))
    return [node.initializer, node.condition, node.incrementor].filter((part) => !!part);
  const hasHead =
    ts.isIfStatement(node) || ts.isSwitchStatement(node) || ts.isCaseClause(node) || isLoop(node);
  return hasHead ? [(node as ts.IfStatement).expression] : [];
}

function isSimple(node: ts.Node): boolean {
  if (ts.isArrowFunction(node.parent) && node.parent.body === node) return !ts.isBlock(node);
  if (ts.isVariableDeclaration(node)) return ts.isVariableStatement(node.parent.parent);
  return (
    ts.isExpressionStatement(node) || ts.isExportAssignment(node) || ts.isThrowStatement(node) || isJump(node)
  );
}

/** What the tasks need of the program that calls them. */
export interface TaskNeeds {
  /** What a task reads of its `this` and of outer variables. */
  readonly readsOf: (task: Fn) => readonly Read[];
  readonly useFiles: boolean;
  /** The statements that set something up for them. */
  readonly settings: ReadonlySet<ts.Node>;
}

/**
 * Decides which statements of the drivers the scout keeps: those on which the choice of calls, their
 * inputs or their files may depend. It tracks variables, and properties by their names alone.
 */
export class Relevance {
  readonly #analysis: Analysis;
  readonly #tasks: TaskNeeds;
  readonly #statements = new Map<FunctionScope, ts.Node[]>();
  readonly #called = new Set<FunctionScope>();
  readonly #kept = new Set<ts.Node>();
  /** Simple statements that are kept for more than the calls in them. */
  readonly #keptWhole = new Set<ts.Node>();
  readonly #returnsNeeded = new Set<Fn>();
  readonly #needed = new Set<Root>();
  readonly #whole = new Set<Root>();
  readonly #names = new Set<string>();
  #filesMatter: boolean;
  #drawsMatter = false;
  usesFiles = false;

  constructor(analysis: Analysis, points: readonly ResumeSite[], tasks: TaskNeeds) {
    this.#analysis = analysis;
    this.#tasks = tasks;
    this.#filesMatter = tasks.useFiles;
    for (const point of points)
      if (!this.#statements.has(point.scope)) this.#activate(point.scope, resumedPart(point, analysis));
    for (let before = -1; before !== this.#size();) {
      before = this.#size();
      for (const [scope, statements] of this.#statements)
        for (const statement of statements) this.#consider(statement, scope);
    }
  }

  isKept(node: ts.Node): boolean {
    return this.#kept.has(node);
  }

  isKeptWhole(node: ts.Node): boolean {
    return this.#keptWhole.has(node);
  }

  needs(root: Root): boolean {
    return this.#needed.has(root);
  }

  isSliced(fn: ts.Node): boolean {
    return this.#called.has(fn as FunctionScope);
  }

  /** Whether the scout needs the value of this argument of a driver. */
  needsArgument({ call, target }: CallSite, index: number): boolean {
    const parameters = parametersOf(target);
    const spread = call.arguments!.slice(0, index + 1).some(ts.isSpreadElement);
    const parameter = parameters[index] ?? parameters.find(({ dotDotDotToken }) => dotDotDotToken);
    if (spread || parameter === undefined || !ts.isIdentifier(parameter.name))
      return spread || parameter !== undefined;
    return (
      ts.isParameterPropertyDeclaration(parameter, target) ||
      this.#needed.has(this.#analysis.symbols.named(parameter.name)!)
    );
  }

  /** The places that the scout tracks among those that `effects` may write. */
  writesOf(effects: CodeEffects): AccessPath[] {
    return effects.writes.flatMap((write) => this.#placesOf(write)).filter((place) => this.#isTracked(place));
  }

  /** The effects of a statement apart from its calls of tasks and drivers. */
  readonly residueOf = memoised((node: ts.Node): CodeEffects => {
    const { drivers, effects } = this.#analysis;
    return drivers.bears(node)
      ? effects.without(node, (part) => drivers.sitesAt(part).length > 0)
      : effects.of(node);
  });

  readonly fenceAt = memoised((node: ts.Node): Fence | undefined =>
    isSimple(node) && !this.#definesFunction(node)
      ? fenceAt(node, this.residueOf(node), this.#analysis, this.#tasks.settings)
      : undefined,
  );

  readonly #placesOf = memoised((write: AccessPath): AccessPath[] => this.#analysis.aliases.expand(write));

  #size(): number {
    const sets = [
      this.#called,
      this.#kept,
      this.#keptWhole,
      this.#returnsNeeded,
      this.#needed,
      this.#whole,
      this.#names,
    ];
    return sets.reduce((sum, { size }) => sum + size, Number(this.#filesMatter) + Number(this.#drawsMatter));
  }

  #activate(scope: FunctionScope, part: readonly ts.Node[]): void {
    const { barriers } = this.#analysis.annotations;
    const isUnit = (node: ts.Node): boolean =>
      isSimple(node) || headOf(node).length > 0 || barriers.has(node as ts.Statement);
    this.#statements.set(
      scope,
      // Needs flow backwards, so in this order a chain of statements takes one round.
      part.flatMap((top) => findOwn(top, isUnit)).reverse(),
    );
  }

  #definesFunction(node: ts.Node): boolean {
    return ts.isVariableDeclaration(node) && node.initializer !== undefined && isFn(inner(node.initializer));
  }

  #consider(node: ts.Node, scope: FunctionScope): void {
    const { drivers, annotations, symbols } = this.#analysis;
    if (annotations.barriers.has(node as ts.Statement) || this.fenceAt(node)) this.#keep(node);
    if (!isSimple(node)) {
      const parts = headOf(node);
      if (parts.some((part) => drivers.bears(part) || this.#matters(this.residueOf(part)))) this.#keep(node);
      if (this.#kept.has(node) || (ts.isCaseClause(node) && this.#kept.has(node.parent)))
        for (const part of parts) this.#use(part, true);
      return;
    }
    if (this.#definesFunction(node)) return;
    if (
      isJump(node)
        ? this.#precedesKept(node, targetOf(node))
        : isAbort(node, symbols.checker) && this.#precedesCalls(node, scope)
    ) {
      this.#keep(node);
    }
    const returns =
      (ts.isReturnStatement(node) || ts.isExpression(node)) && this.#returnsNeeded.has(scope as Fn);
    const steersScout =
      findOwn(
        node,
        (part) => ts.isYieldExpression(part) || (ts.isCallExpression(part) && isThis(part.expression)),
      ).length > 0;
    // A generator makes its calls only when something consumes it.
    const consumes = drivers.sitesIn(node).some(({ target }) => target.asteriskToken);
    const whole =
      returns ||
      steersScout ||
      consumes ||
      (!ts.isThrowStatement(node) && this.#matters(this.residueOf(node)));
    if (whole) this.#keptWhole.add(node);
    if (whole || drivers.bears(node)) {
      this.#keep(node);
      this.#use(node, whole);
    }
  }

  #keep(node: ts.Node): void {
    if (!this.#kept.has(node)) for (const kept of [node, ...ancestorsOf(node)]) this.#kept.add(kept);
  }

  /** Whether a jump skips anything that is kept. */
  #precedesKept(jump: ts.Node, target: ts.Node): boolean {
    const loop = ancestorsOf(jump).findLast((node) => isLoop(node) && contains(target, node));
    return this.#statements.get(scopeOf(jump))!.some((other) => {
      const isWork =
        this.#keptWhole.has(other) ||
        (isSimple(other) ? this.#kept.has(other) && !isJump(other) : false) ||
        this.#analysis.drivers.bears(other);
      return (
        isWork &&
        other !== jump &&
        contains(target, other) &&
        (other.pos >= jump.end || (loop !== undefined && contains(loop, other)))
      );
    });
  }

  #precedesCalls(node: ts.Node, scope: FunctionScope): boolean {
    const { drivers } = this.#analysis;
    const inLoop = ancestorsOf(node).some((ancestor) => isLoop(ancestor) && drivers.bears(ancestor));
    return inLoop || drivers.sitesIn(scope).some(({ call }) => call.pos >= node.end);
  }

  #matters(effects: CodeEffects): boolean {
    return (
      effects.changesContext ||
      (effects.writesFiles && this.#filesMatter) ||
      // Each place in the source has random numbers of its own, so only a helper can use up those of a call.
      (effects.random !== undefined && effects.calls.size > 0 && this.#drawsMatter) ||
      this.writesOf(effects).length > 0
    );
  }

  #isTracked({ root, keys: [key] }: AccessPath): boolean {
    if (key === undefined || key === ANY_KEY || key === ANY_DEPTH) return this.#needed.has(root);
    return (
      this.#whole.has(root) || (this.#names.has(key) && (this.#needed.has(root) || this.#isShared(root)))
    );
  }

  /** A caller may know the same object under another name. */
  #isShared(root: Root): boolean {
    return root === THIS || ts.isParameter(this.#analysis.symbols.declarationOf(root)!);
  }

  #read(reads: readonly Read[]): void {
    for (const { root, key } of reads) {
      const fresh = !this.#needed.has(root);
      this.#needed.add(root);
      if (key === undefined) this.#whole.add(root);
      else this.#names.add(key);
      // A function that is handed on as a value needs its outer variables.
      const fn = fresh && root !== THIS ? this.#analysis.symbols.functionOf(root) : undefined;
      if (fn && !this.#analysis.drivers.isDriver(fn) && !this.#analysis.drivers.tasks.has(fn)) {
        this.#read(this.#analysis.effects.summaryOf(fn).reads);
      }
    }
  }

  /** The scout evaluates the calls in `node`, and if `whole` the rest of it too. */
  #use(node: ts.Node, whole: boolean): void {
    const { drivers } = this.#analysis;
    if (whole) {
      const effects = this.residueOf(node);
      this.#read(effects.reads);
      this.#filesMatter ||= effects.readsFiles;
      this.#drawsMatter ||= effects.random !== undefined && effects.calls.size > 0;
      this.usesFiles ||= effects.readsFiles || effects.writesFiles;
    }
    if (drivers.sitesAt(node).length > 0) return this.#useCall(node as ts.CallExpression, whole);
    if (!drivers.bears(node)) return;
    // These decide whether their calls are made, or when.
    const steers =
      ts.isConditionalExpression(node) ||
      (ts.isBinaryExpression(node) && /^(&&|\|\||\?\?)=?$/.test(node.operatorToken.getText()));
    const [head] = steers
      ? [(node as ts.ConditionalExpression).condition ?? (node as ts.BinaryExpression).left]
      : [];
    if (head) this.#use(head, true);
    if (drivers.awaitsCalls(node)) this.#read(this.residueOf(node).reads);
    ts.forEachChild(node, (child) => {
      if (drivers.bears(child)) this.#use(child, whole);
    });
  }

  #useCall(call: ts.CallExpression, resultNeeded: boolean): void {
    const { drivers, callees, effects } = this.#analysis;
    const sites = drivers.sitesAt(call);
    if (!sites.every((site) => drivers.canFollow(site))) return;
    const direct = sites.filter(({ isCallback }) => !isCallback);
    // The scout passes over a queue, and calls the callback at once.
    const isQueued = sites.some(drivers.isQueued);
    const callee = inner(call.expression);
    const receiver = isAccess(callee) ? inner(callee.expression) : undefined;
    const receiverRoot = receiver && (isThis(receiver) ? THIS : this.#analysis.symbols.named(receiver));
    if (receiverRoot && direct.length > 0) this.#needed.add(receiverRoot);
    else if (!isFn(callee) && !isQueued) this.#use(callee, true);
    for (const { target } of sites) {
      for (const parameter of target.parameters) this.#read(effects.of(parameter).reads);
      if (drivers.tasks.has(target)) {
        const reads = this.#tasks.readsOf(target);
        this.#read(
          reads.map((read) => (read.root === THIS && receiverRoot ? { ...read, root: receiverRoot } : read)),
        );
        continue;
      }
      if (!this.#called.has(target)) this.#activate(target, statementsOf(target));
      this.#called.add(target);
      if (resultNeeded || /^(reduce|reduceRight|then)$/.test(calledName(call) ?? ''))
        this.#returnsNeeded.add(target);
      if (receiverRoot && this.#whole.has(THIS)) this.#whole.add(receiverRoot);
    }
    // A helper that only hands its callback on is no driver, and runs as it is.
    for (const fn of direct.length === 0 ? callees.of(call) : [])
      if (!drivers.isDriver(fn)) this.#read(effects.summaryOf(fn).reads);
    for (const [index, argument] of (isQueued ? [] : (call.arguments ?? [])).entries()) {
      if (sites.some(({ reference }) => reference === inner(argument) && isFn(reference))) continue;
      const drivenBy = direct.filter(({ target }) => !drivers.tasks.has(target));
      const isPlain =
        drivenBy.length === 0 ||
        drivenBy.length < direct.length ||
        (isAccess(callee) && callee !== drivenBy[0].reference);
      if (isPlain) this.#use(argument, true);
      else for (const site of drivenBy) this.#pass(argument, site, index);
    }
  }

  #pass(argument: ts.Node, site: CallSite, index: number): void {
    const { symbols } = this.#analysis;
    const declared = parametersOf(site.target)[index];
    const parameters = declared ? boundNames(declared.name).map((name) => symbols.named(name)!) : [];
    const root = isThis(inner(argument)) ? THIS : symbols.named(inner(argument));
    const isName =
      root !== undefined &&
      declared !== undefined &&
      ts.isIdentifier(declared.name) &&
      !declared.dotDotDotToken;
    // What the driver does to an object matters if its caller tracks that object.
    const held = this.#analysis.aliases.below(argument, [ANY_KEY]);
    if (
      held.some((place) => (place.keys.length > 1 ? this.#isTracked(place) : this.#whole.has(place.root)))
    ) {
      const changed = new Set(
        this.#analysis.effects.summaryOf(site.target).writes.map((write) => write.root),
      );
      this.#read(
        parameters
          .filter((parameter) => changed.has(parameter))
          .map((parameter) => ({ root: parameter, key: undefined })),
      );
    }
    if (!this.needsArgument(site, index)) return this.#use(argument, this.#matters(this.residueOf(argument)));
    if (isName && !this.#whole.has(parameters[0]) && (root === THIS || !symbols.functionOf(root)))
      this.#needed.add(root);
    else this.#use(argument, true);
  }
}

/** The statements that an epoch can run from a scope's first point on. */
export function resumedPart({ scope, node: first }: ResumeSite, { drivers }: Analysis): ts.Node[] {
  const statements = statementsOf(scope);
  return statements.slice(
    statements.findIndex((statement) => contains(statement, first)),
    statements.findLastIndex((statement) => drivers.bears(statement)) + 1,
  );
}
