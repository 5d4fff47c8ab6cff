// Cuts a task's body into pieces of work, between which its updates stay in the program.
import type { Analysis } from '../analysis/analysis.js';
import { isJump, jumpsOutOf, loopsEndedBy } from '../analysis/jumps.js';
import {
  awaits,
  canMoveAlone,
  canMoveStatement,
  hidesNames,
  isInRun,
  variablesOf,
  type Run,
} from '../analysis/trusted/moves.js';
import {
  boundNames,
  contains,
  findOwn,
  inner,
  isAsync,
  isErased,
  isFn,
  isInvocation,
  isLoop,
  isPlainAssignment,
  outer,
  walk,
  type CallOrNew,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Body } from './body.js';
import { headOf, isAwaited } from './calls.js';
import type { Cut, Piece } from './types.js';
import { canLift, canLiftCall, soleValueOf } from './lifting.js';
import { isRound, usesVariableOf, waitsForFilesAfter, workIn } from './runs.js';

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
      if (!this.#options.isWhole && waitsForFilesAfter(run, statement, this.#body, this.#analysis)) {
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
    return !endsLoop || body.isWork(statement) || usesVariableOf(run, statement, this.#analysis);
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
      return (
        !this.#body.isWholeLoop(part) &&
        !ts.isClassLike(part) &&
        (!isFn(part) || isRound(part, this.#analysis))
      );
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
    if (this.#body.options.isUnordered && !isOnlyCallerOf(call, this.#body, this.#analysis)) return false;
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

  #cutRun(statements: Run): void {
    const { isWhole } = this.#options;
    const earlier = this.pieces.flatMap(({ nodes }): Run => nodes);
    const run = isWhole ? statements : workIn(statements, earlier, this.#body, this.#analysis);
    if (run.length === 0) return;
    const variables = variablesOf(run, this.#analysis.symbols);
    if (variables.obstacle) {
      const index = run.indexOf(variables.obstacle);
      this.#cutRun(run.slice(0, index));
      this.#descend(variables.obstacle);
      return this.#cutRun(run.slice(index + 1));
    }
    const value = run.length === 1 && !isWhole ? soleValueOf(run[0]) : undefined;
    if (value && canLift(value) && variables.privates.length === 0)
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
    const rounds = findOwn(statement, isFn).filter(
      (fn) => isRound(fn, this.#analysis) && this.#body.isWork(fn.body),
    );
    for (const round of rounds) this.#rounds.add(round);
    return rounds.length > 0;
  }

  readonly #rounds = new Set<ts.Node>();

  /** Makes pieces of the work in an expression. They stay where they are, so the order of evaluation does too. */
  #lift(node: ts.Node): void {
    const body = this.#body;
    if (ts.isClassLike(node) || isErased(node) || (!body.isWork(node) && !this.#options.isWhole)) return;
    if (isFn(node)) {
      if (!isRound(node, this.#analysis)) return;
      return ts.isBlock(node.body) ? this.#cutBranch(node.body) : this.#lift(node.body);
    }
    const holdsRound = [...this.#rounds].some((round) => contains(node, round));
    const isFree = this.#options.isWhole || (!body.isUpdate(node) && !this.#callsApart(node));
    const isLiftable = isFree && !holdsRound && canLift(node) && !this.#isPinned(node);
    if (isLiftable && (this.#options.isWhole || !body.dependsOnUpdates(node)))
      return void this.pieces.push({ kind: 'expression', nodes: [node] });
    const count = this.pieces.length;
    ts.forEachChild(node, (child) => {
      if (!ts.isNewExpression(node) || child !== node.expression) this.#lift(child);
    });
    const call = inner(ts.isAwaitExpression(node) ? node.expression : node);
    if (this.pieces.length > count || !body.isWorkCall(call) || this.#cutCallee(call)) return;
    if (call === node && canLiftCall(call, this.#analysis) && !this.#leavesPromise(call, call)) {
      const isArgument = (part: ts.Node): boolean => call.arguments.includes(part as ts.Expression);
      this.isChained = true;
      if (!body.dependsOnUpdates(call, isArgument))
        return void this.pieces.push({ kind: 'call', nodes: [call] });
    }
    this.isChained = true;
    if (isLiftable) this.pieces.push({ kind: 'expression', nodes: [node] });
  }
}

/** The text of `list[i]` in `list[i] = value;`. */
function elementSetBy(statement: ts.Node): string | undefined {
  const change = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  const place = change && isPlainAssignment(change) ? change.left : undefined;
  return place && ts.isElementAccessExpression(place) && ts.isIdentifier(place.argumentExpression)
    ? place.getText()
    : undefined;
}

function isOnlyCallerOf({ expression }: CallOrNew, body: Body, { symbols }: Analysis): boolean {
  const callee = inner(expression);
  const isMethod = ts.isPropertyAccessExpression(callee) && !symbols.named(callee);
  const symbol = symbols.named(callee);
  const uses = isMethod
    ? symbols.accessesNamed(callee.name.text)
    : symbol && !symbols.mayBeUsedUnseen(symbol) && symbols.referencesTo(symbol);
  return !!uses && uses.every((use) => contains(body.node, use));
}
