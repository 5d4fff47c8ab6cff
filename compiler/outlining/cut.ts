// Cuts a task's body into pieces of work, between which its updates stay in the program.
import type { Analysis } from '../analysis/analysis.js';
import { howAwaited } from '../analysis/awaiting.js';
import {
  CALLS_REGARDLESS,
  fileAccess,
  INSPECTS_RETURNS,
  isPrimitive,
  VISITS_ELEMENTS,
} from '../analysis/builtins.js';
import { isJump, jumpsOutOf, loopsEndedBy } from '../analysis/jumps.js';
import {
  awaits,
  canMove,
  canMoveAlone,
  canMoveStatement,
  hidesNames,
  isInRun,
  variablesOf,
  type Run,
} from '../analysis/trusted/moves.js';
import {
  boundNames,
  calledName,
  callTaking,
  changeOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isAssignment,
  isAsync,
  isErased,
  isFn,
  isInvocation,
  isLoop,
  isPlainAssignment,
  isReference,
  outer,
  scopeOf,
  walk,
  type CallOrNew,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Body } from './body.js';
import { goesOverData, headOf, isAwaited } from './calls.js';
import { guardFor, isQuoted } from './quotes.js';
import { mayUseFiles } from './tags.js';
import type { Cut, Piece } from './types.js';

export interface CutOptions {
  /** Whether the task's tags speak of a call as a whole, so that its updates are part of its work. */
  readonly isWhole: boolean;
  /** The variables that its tags name, which a piece must be given. */
  readonly named: ReadonlySet<string>;
  /** The bodies that are cut for other tasks, or that must stay as they are. */
  readonly taken: ReadonlySet<ts.Node>;
  /** The functions through which the task has come to this body. */
  readonly callers: readonly Fn[];
  /** Whether another task leads to this code, so that workers get a copy of it, pieces and all. */
  readonly isCopied: (node: ts.Node) => boolean;
}

const MOST_CALLERS = 3;

export class Cutter implements Cut {
  readonly pieces: Piece[] = [];
  readonly bodies: ts.Node[];
  /** Whether any work needs what the updates change, and so waits for earlier calls all the same. */
  isChained = false;
  readonly #body: Body;
  readonly #analysis: Analysis;
  readonly #options: CutOptions;
  #hasOtherUpdates = false;

  constructor(body: Body, analysis: Analysis, options: CutOptions) {
    this.#body = body;
    this.#analysis = analysis;
    this.#options = options;
    this.bodies = [body.node];
    if (hidesNames(body.node.getSourceFile())) return;
    if (ts.isExpression(body.node)) this.#lift(body.node);
    else if (!this.#iteratesOverWork(body.node)) this.#cutBranch(body.node);
    else this.#descend(body.node);
  }

  get hasUpdates(): boolean {
    return this.#hasOtherUpdates || this.#body.hasUpdates;
  }

  #cutBranch(node: ts.Node | undefined): void {
    if (node)
      this.#cutList(
        ts.isBlock(node) && (node === this.#body.node || !this.#isTaken(node)) ? node.statements : [node],
      );
  }

  #cutList(statements: Run): void {
    let run: ts.Node[] = [];
    for (const statement of statements) {
      if (this.#waitsForFilesAfter(run, statement)) {
        this.#cutRun(run);
        this.#hasOtherUpdates = true;
        run = [];
        continue;
      }
      if (this.#joins(statement, run)) {
        run.push(statement);
        continue;
      }
      this.#cutRun(run);
      run = [];
      this.#descend(statement);
    }
    this.#cutRun(run);
  }

  /**
   * As in `await writeFile(path, page)`, beside other calls. An async piece that starts with files or packages
   * would run in place, so the work before it is a piece without an `await`, and the program does the waiting.
   */
  #waitsForFilesAfter(run: Run, statement: ts.Node): boolean {
    const [body, analysis] = [this.#body, this.#analysis];
    const scope = scopeOf(statement);
    if (this.#options.isWhole || !isFn(scope) || !awaits(statement) || run.some(awaits)) return false;
    const isFileCall = (node: ts.Node): boolean => {
      const foreign = ts.isCallExpression(node) ? analysis.symbols.foreign(node.expression) : undefined;
      return foreign !== undefined && fileAccess(foreign) !== undefined;
    };
    const onlyWaits =
      findOwn(statement, ts.isAwaitExpression).every(({ expression }) => isFileCall(inner(expression))) &&
      findOwn(statement, isInvocation).every((call) => isFileCall(call) || !body.isWorkCall(call));
    if (!onlyWaits || !run.some(body.isWork)) return false;
    const usesInstance = (node: ts.Node): boolean =>
      analysis.effects.of(node).reads.some(({ root }) => analysis.instances.shared.has(root as ts.Symbol));
    if (!body.hasUpdates && !run.some(usesInstance) && !mayUseFiles({ nodes: run }, analysis)) return false;
    return analysis.drivers.tasks.has(scope) ? howAwaited(scope, analysis) !== 'alone' : this.#isRound(scope);
  }

  #joins(statement: ts.Node, run: Run): boolean {
    const [body, { symbols }] = [this.#body, this.#analysis];
    if (!canMoveStatement(statement, symbols) || this.#isPinned(statement)) return false;
    if (awaits(statement) && this.#options.isCopied(statement)) return false;
    if (this.#options.isWhole) return true;
    // It does nothing where it stands.
    if (ts.isFunctionDeclaration(statement)) return run.length > 0;
    if (this.#needsObjectOf(run, statement) || this.#worksOnElement(run, statement)) return true;
    if (body.isUpdate(statement) || this.#callsApart(statement)) return false;
    if (body.isWholeLoop(statement)) {
      this.isChained ||= body.dependsOnUpdates(statement);
      return true;
    }
    if (body.dependsOnUpdates(statement)) return false;
    // The scout can tell for itself whether such a statement ends the loop.
    const endsLoop = jumpsOutOf(statement).some((jump) =>
      loopsEndedBy(jump).some((loop) => !contains(statement, loop)),
    );
    return !endsLoop || body.isWork(statement) || this.#usesVariableOf(run, statement);
  }

  /**
   * Whether an update of memory calls something that the run has made and that is unlikely to travel, as in
   * `titles.push($('title').text())`. It is then better made on the worker, where the runtime records it.
   */
  #needsObjectOf(run: Run, statement: ts.Node): boolean {
    const [body, { symbols, callees }] = [this.#body, this.#analysis];
    if (!body.isUpdate(statement) || body.actsOutside(statement) || this.#callsApart(statement)) return false;
    return findOwn(statement, isInvocation).some((call) => {
      const symbol = body.isWorkCall(call) && callees.of(call).length === 0 && symbols.named(headOf(call));
      return symbol && isInRun(run, symbols.declarationOf(symbol)!);
    });
  }

  /**
   * As in `models[i] = new Model(); models[i].train(data)`. The round's own element is a variable in all but name, so
   * what makes and uses it stays together, and the list is a store.
   */
  #worksOnElement(run: Run, statement: ts.Node): boolean {
    const body = this.#body;
    const uses = (node: ts.Node, element: string): boolean =>
      findOwn(node, ts.isElementAccessExpression).some((access) => access.getText() === element);
    const own = elementSetBy(statement);
    const later =
      own && ((statement.parent as ts.Block).statements ?? []).filter(({ pos }) => pos > statement.pos);
    const feedsWork = (next: ts.Node): boolean =>
      findOwn(next, isInvocation).some((call) => body.isWorkCall(call) && uses(call, own!));
    const isPart =
      (later && later.some(feedsWork)) || run.some((earlier) => uses(statement, elementSetBy(earlier) ?? ''));
    return isPart && !body.actsOutside(statement) && !awaits(statement) && !this.#callsApart(statement);
  }

  #isTaken(node: ts.Node): boolean {
    const { taken } = this.#options;
    return node !== this.#body.node && (taken.has(node) || (isLoop(node) && taken.has(node.statement)));
  }

  /** Whether it holds a barrier or another task, or declares what the tags or later statements need in the program. */
  #isPinned(statement: ts.Node): boolean {
    const { annotations, drivers, symbols } = this.#analysis;
    let isPinned = false;
    walk(statement, (node) => {
      isPinned ||=
        annotations.barriers.has(node as ts.Statement) || drivers.tasks.has(node) || this.#isTaken(node);
    });
    if (isPinned || !ts.isVariableStatement(statement)) return isPinned;
    return statement.declarationList.declarations.some(({ name, initializer }) => {
      if (boundNames(name).some(({ text }) => this.#options.named.has(text))) return true;
      const symbol = initializer && isFn(inner(initializer)) ? symbols.named(name) : undefined;
      const isInUpdate = (use: ts.Node): boolean =>
        this.#body.isUpdate(ts.findAncestor(use, ({ parent }) => parent === statement.parent) ?? use);
      return symbol !== undefined && symbols.referencesTo(symbol).some(isInUpdate);
    });
  }

  /** Whether it makes a call that the program had better make: of a task, or of a function that is cut too. */
  #callsApart(node: ts.Node): boolean {
    const { callees, drivers } = this.#analysis;
    const calls: CallOrNew[] = [];
    walk(node, (part) => {
      if (isInvocation(part)) calls.push(part);
      return !this.#body.isWholeLoop(part) && !ts.isClassLike(part) && (!isFn(part) || this.#isRound(part));
    });
    return calls.some(
      (call) =>
        drivers.sitesAt(call).some(({ target }) => drivers.tasks.has(target)) ||
        callees.of(call).some((fn) => drivers.tasks.has(fn)) ||
        this.#cutCallee(call) ||
        this.#leavesPromise(call, node),
    );
  }

  /** A promise cannot come back from a worker. */
  #leavesPromise(call: CallOrNew, within: ts.Node): boolean {
    if (!this.#body.isWorkCall(call) || awaits(within)) return false;
    const { callees, symbols } = this.#analysis;
    return (
      callees.of(call).some(isAsync) || symbols.checker.getTypeAtLocation(call).symbol?.name === 'Promise'
    );
  }

  readonly #calleeCuts = new Map<Fn, boolean>();

  /** Cuts a function that both works and updates, so that the tag may as well be on its caller. */
  #cutCallee(call: CallOrNew): boolean {
    const { callees, effects } = this.#analysis;
    const { callers, taken, isWhole } = this.#options;
    const [fn, other] = ts.isCallExpression(call) && this.#body.isWorkCall(call) ? callees.of(call) : [];
    if (!fn || other || isWhole || fn.asteriskToken || callers.length >= MOST_CALLERS) return false;
    // The tag does not speak for the function's other callers.
    if (this.#body.options.isUnordered && !this.#isOnlyCallerOf(call)) return false;
    if (!this.#calleeCuts.has(fn)) {
      effects.summaryOf(fn);
      const isFree =
        !taken.has(fn.body) &&
        !contains(fn, call) &&
        !contains(this.#body.node, fn) &&
        !effects.of(fn.body).calls.has(fn);
      const options = {
        ...this.#options,
        named: new Set<string>(),
        callers: [...callers, fn],
        taken: new Set([...taken, ...this.bodies]),
      };
      const cut =
        isFree && !this.bodies.includes(fn.body)
          ? new Cutter(this.#body.bodyOf(fn), this.#analysis, options)
          : undefined;
      const isOverlapped = isAsync(fn) && !isAwaited(call) && !ts.isReturnStatement(outer(call).parent);
      const pays =
        cut !== undefined && cut.pieces.length > 0 && (isOverlapped || (cut.hasUpdates && !cut.isChained));
      this.#calleeCuts.set(fn, pays || this.bodies.includes(fn.body));
      if (pays) {
        this.pieces.push(...cut.pieces);
        this.bodies.push(...cut.bodies);
        this.#hasOtherUpdates ||= cut.hasUpdates;
      }
    }
    return this.#calleeCuts.get(fn)!;
  }

  #isOnlyCallerOf({ expression }: CallOrNew): boolean {
    const { symbols } = this.#analysis;
    const callee = inner(expression);
    const isMethod = ts.isPropertyAccessExpression(callee) && !symbols.named(callee);
    const symbol = symbols.named(callee);
    const uses = isMethod
      ? symbols.accessesNamed(callee.name.text)
      : symbol && !symbols.mayBeUsedUnseen(symbol) && symbols.referencesTo(symbol);
    return !!uses && uses.every((use) => contains(this.#body.node, use));
  }

  #usesVariableOf(run: Run, statement: ts.Node): boolean {
    const { symbols, effects } = this.#analysis;
    const written = new Set(run.flatMap((node) => effects.of(node).writes.map(({ root }) => root)));
    let uses = false;
    walk(statement, (node) => void (uses ||= isReference(node) && written.has(symbols.named(node)!)));
    return uses;
  }

  /** Whether the scout can do it on the way to the work, and thereby sends less or knows more. */
  #onlyPrepares(statement: ts.Node): boolean {
    const { symbols, effects } = this.#analysis;
    const { clock, random, readsFiles, writesFiles, writes } = effects.of(statement);
    if (this.#body.isWork(statement) || awaits(statement) || clock || random || readsFiles || writesFiles)
      return false;
    const earlier = this.pieces.flatMap(({ nodes }): Run => nodes);
    if (!ts.isVariableStatement(statement))
      return writes.length === 0 && !this.#usesVariableOf(earlier, statement);
    return statement.declarationList.declarations.every(({ name, initializer }) => {
      if (!initializer || boundNames(name).some((bound) => symbols.isReassigned(symbols.named(bound)!)))
        return false;
      const value = inner(initializer);
      return (
        ts.isIdentifier(value) || isAccess(value) || isPrimitive(symbols.checker.getTypeAtLocation(value))
      );
    });
  }

  #cutRun(statements: Run): void {
    const { isWhole } = this.#options;
    const run = [...statements];
    if (!isWhole) {
      // Before the first piece, the scout would have to do it too.
      const isCostly = (node: ts.Node): boolean =>
        this.#body.isWork(node) ||
        (this.pieces.length > 0 &&
          ts.isVariableStatement(node) &&
          findOwn(node, isInvocation).some(goesOverData));
      if (!run.some(isCostly)) return;
      while (!isCostly(run[0]) && this.#onlyPrepares(run[0])) run.shift();
      // A look at a total that the work adds to would make each call wait for the one before.
      const workEnd = run.findLastIndex(isCostly) + 1;
      const look = run.findIndex(
        (node, index) => index >= workEnd && this.#body.readsChangesOf(run.slice(0, workEnd), node),
      );
      if (look >= 0) run.length = look;
      const isIdle = (last: ts.Node): boolean =>
        !isCostly(last) &&
        (!this.#usesVariableOf(run.slice(0, -1), last) ||
          (ts.isReturnStatement(last) && ts.isIdentifier(last.expression!)));
      while (isIdle(run.at(-1)!)) run.pop();
    }
    if (run.length === 0) return;
    const variables = variablesOf(run, this.#analysis.symbols);
    if (variables.obstacle) {
      const index = run.indexOf(variables.obstacle);
      this.#cutRun(run.slice(0, index));
      this.#descend(variables.obstacle);
      return this.#cutRun(run.slice(index + 1));
    }
    const value = run.length === 1 && !isWhole ? soleValueOf(run[0]) : undefined;
    if (value && this.#canLift(value) && variables.privates.length === 0)
      this.pieces.push({ kind: 'expression', nodes: [value] });
    else this.pieces.push({ kind: 'statements', nodes: run, variables });
  }

  /** Looks for work inside a statement that stays in the program. */
  #descend(node: ts.Node): void {
    if (this.#isTaken(node) || isErased(node)) return;
    if (ts.isBlock(node)) this.#cutList(node.statements);
    else if (ts.isLabeledStatement(node)) this.#descend(node.statement);
    else if (ts.isIfStatement(node)) {
      this.#lift(node.expression);
      this.#cutBranch(node.thenStatement);
      this.#cutBranch(node.elseStatement);
    } else if (ts.isTryStatement(node)) {
      for (const block of [node.tryBlock, node.catchClause?.block, node.finallyBlock]) this.#cutBranch(block);
    } else if (ts.isSwitchStatement(node)) {
      this.#lift(node.expression);
      for (const clause of node.caseBlock.clauses) this.#cutList(clause.statements);
    } else if (isLoop(node)) {
      if (ts.isForOfStatement(node) || ts.isForInStatement(node)) this.#lift(node.expression);
      this.#cutBranch(node.statement);
    } else if (ts.isVariableStatement(node)) {
      if (this.#liftPattern(node)) return;
      for (const { initializer } of node.declarationList.declarations)
        if (initializer) this.#lift(initializer);
    } else if (
      ts.isExpressionStatement(node) ||
      ts.isThrowStatement(node) ||
      ts.isExportAssignment(node) ||
      isJump(node)
    ) {
      const { expression } = node as ts.ReturnStatement;
      if (expression) this.#lift(expression);
    }
  }

  /** The error of a pattern quotes its value, so the two move together. */
  #liftPattern(statement: ts.VariableStatement): boolean {
    const [body, { symbols }] = [this.#body, this.#analysis];
    const [{ name, initializer }] = statement.declarationList.declarations;
    if (ts.isIdentifier(name) || !initializer || !body.isWork(initializer)) return false;
    if (body.isUpdate(initializer) || this.#callsApart(initializer) || this.#isPinned(initializer))
      return false;
    if ((awaits(statement) && this.#options.isCopied(statement)) || !canMoveAlone(statement, symbols))
      return false;
    if (body.dependsOnUpdates(initializer)) this.isChained = true;
    const nodes = [statement];
    this.pieces.push({ kind: 'statements', nodes, variables: variablesOf(nodes, symbols) });
    return true;
  }

  /** A callback that is called for each element, like the body of a loop. */
  #isRound(fn: Fn): boolean {
    const call = callTaking(fn);
    const name = (call && calledName(call)) ?? '';
    const iterates = [CALLS_REGARDLESS, INSPECTS_RETURNS, VISITS_ELEMENTS].some((names) => names.has(name));
    return iterates && !fn.asteriskToken && !this.#analysis.drivers.tasks.has(fn);
  }

  /** As in `files.forEach((file) => { ... })`, where a tag on the statement means its rounds. */
  #iteratesOverWork(statement: ts.Node): boolean {
    const isSimple =
      ts.isExpressionStatement(statement) || ts.isVariableStatement(statement) || isJump(statement);
    if (
      !isSimple ||
      this.#options.isWhole ||
      !this.#analysis.annotations.statements?.some(({ node }) => node === statement)
    )
      return false;
    const rounds = findOwn(statement, isFn).filter((fn) => this.#isRound(fn) && this.#body.isWork(fn.body));
    for (const round of rounds) this.#rounds.add(round);
    return rounds.length > 0;
  }

  readonly #rounds = new Set<ts.Node>();

  /** Makes pieces of the work in an expression. They stay where they are, so the order of evaluation does too. */
  #lift(node: ts.Node): void {
    const body = this.#body;
    if (ts.isClassLike(node) || isErased(node) || (!body.isWork(node) && !this.#options.isWhole)) return;
    if (isFn(node)) {
      if (!this.#isRound(node)) return;
      return ts.isBlock(node.body) ? this.#cutBranch(node.body) : this.#lift(node.body);
    }
    const holdsRound = [...this.#rounds].some((round) => contains(node, round));
    const isFree = this.#options.isWhole || (!body.isUpdate(node) && !this.#callsApart(node));
    const canLift = isFree && !holdsRound && this.#canLift(node) && !this.#isPinned(node);
    if (canLift && (this.#options.isWhole || !body.dependsOnUpdates(node)))
      return void this.pieces.push({ kind: 'expression', nodes: [node] });
    const count = this.pieces.length;
    ts.forEachChild(node, (child) => {
      if (!ts.isNewExpression(node) || child !== node.expression) this.#lift(child);
    });
    const call = inner(ts.isAwaitExpression(node) ? node.expression : node);
    if (this.pieces.length > count || !body.isWorkCall(call) || this.#cutCallee(call)) return;
    if (call === node && this.#canLiftCall(call)) {
      const isArgument = (part: ts.Node): boolean => call.arguments.includes(part as ts.Expression);
      this.isChained = true;
      if (!body.dependsOnUpdates(call, isArgument))
        return void this.pieces.push({ kind: 'call', nodes: [call] });
    }
    this.isChained = true;
    if (canLift) this.pieces.push({ kind: 'expression', nodes: [node] });
  }

  #canLift(node: ts.Node): boolean {
    const { parent } = outer(node);
    const isValue =
      isInvocation(node) ||
      ts.isAwaitExpression(node) ||
      ts.isConditionalExpression(node) ||
      (ts.isBinaryExpression(node) && !isAssignment(node)) ||
      isAccess(node);
    // A method needs its receiver, and `a?.b` decides for the rest of its chain.
    const isBound =
      ((isInvocation(parent) || ts.isTaggedTemplateExpression(parent)) &&
        isAccess(node) &&
        outer(node).pos <
          (ts.isTaggedTemplateExpression(parent) ? parent.template.pos : parent.expression.end)) ||
      (ts.isOptionalChain(node) && ts.isOptionalChain(node.parent) && node.parent.expression === node);
    if (!isValue || isBound || changeOf(node) || !canMove(node) || !guardFor(node)) return false;
    if (followsTypeArguments(node)) return false;
    if (!awaits(node)) return !isAwaited(node);
    // The program needs a statement before it, for a variable.
    const holder = ts.findAncestor(node, (found) => ts.isStatement(found) || isFn(found));
    return ts.isAwaitExpression(node) && !isFn(holder!);
  }

  /** Its function is then looked up after its arguments, so it must be one that is always there. */
  #canLiftCall(call: CallOrNew): call is ts.CallExpression {
    const { symbols, constants } = this.#analysis;
    const symbol = ts.isIdentifier(call.expression) ? symbols.named(call.expression) : undefined;
    return (
      ts.isCallExpression(call) &&
      !call.questionDotToken &&
      !call.arguments.some((argument) => ts.isSpreadElement(argument) || isFn(inner(argument))) &&
      !isAwaited(call) &&
      !isQuoted(call) &&
      !followsTypeArguments(call) &&
      !this.#leavesPromise(call, call) &&
      symbol !== undefined &&
      constants.isCode(symbol)
    );
  }
}

/** With a bracket in place of `work(n)`, TypeScript would read `f(a < b, c > work(n))` as a generic call of `a`. */
function followsTypeArguments(node: ts.Node): boolean {
  const statement = ts.findAncestor(node, ts.isStatement)!;
  return /<[^]*(?<!=)>$/.test(node.getSourceFile().text.slice(statement.getStart(), node.pos));
}

/** The text of `list[i]` in `list[i] = value;`. */
function elementSetBy(statement: ts.Node): string | undefined {
  const change = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  const place = change && isPlainAssignment(change) ? change.left : undefined;
  return place && ts.isElementAccessExpression(place) && ts.isIdentifier(place.argumentExpression)
    ? place.getText()
    : undefined;
}

/** The expression that is all the work of a statement. */
function soleValueOf(statement: ts.Node): ts.Node | undefined {
  if (ts.isExpressionStatement(statement) || ts.isReturnStatement(statement)) return statement.expression;
  const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  return declarations.length === 1 ? declarations[0].initializer : undefined;
}
