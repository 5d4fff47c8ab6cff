import type { Analysis } from '../../analysis/analysis.js';
import { isAbort, jumpsOutOf } from '../../analysis/jumps.js';
import {
  boundNames,
  contains,
  findOwn,
  inner,
  isLoop,
  isPlainAssignment,
  parametersOf,
  statementsOf,
  type FunctionScope,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode, SourceCopy, Name, Pattern } from '../code.js';
import type { Copier } from '../module/copier.js';
import { SliceExpressions, UNKNOWN } from './expressions.js';
import { planFork } from './forks.js';
import { planIteration } from './iteration.js';
import type { Relevance } from './relevance.js';
import type {
  BlockScope,
  ResumeSite,
  SimpleStatement,
  Slice,
  SliceBlock,
  SliceFor,
  SliceForEach,
  SliceIf,
  SliceStatement,
  SliceStep,
  SliceSwitch,
  SliceTry,
  SliceWhile,
} from './types.js';
import { findWorkList, refilling, type WorkList } from './work-lists.js';

type Labels = readonly ts.Identifier[];

const NOTHING: SliceStatement = { kind: 'nothing' };

/** What a statement evaluates once, before all else, and then goes through or chooses by. */
function subjectOf(node: ts.Node): ts.Node | undefined {
  if (ts.isLabeledStatement(node)) return subjectOf(node.statement);
  const hasSubject = ts.isForOfStatement(node) || ts.isForInStatement(node) || ts.isSwitchStatement(node);
  return hasSubject ? node.expression : undefined;
}

/** Plans what the scout runs in place of a driver's body. With `points`, the slice can start at any of them. */
export class Slicer {
  readonly #copier: Copier;
  readonly #analysis: Analysis;
  readonly #relevance: Relevance;
  readonly #expressions: SliceExpressions;
  readonly #scope: FunctionScope;
  readonly #points: readonly ResumeSite[];
  /** Inside a statement that makes no calls and succeeds or fails as a whole. */
  #plain = false;
  /** The work lists round the statement that is being planned, with the number of temporaries before each. */
  readonly #workLists = new Map<WorkList, number>();

  constructor(
    copier: Copier,
    relevance: Relevance,
    scope: FunctionScope,
    points: readonly ResumeSite[] = [],
  ) {
    this.#copier = copier;
    this.#analysis = copier.side.analysis;
    this.#relevance = relevance;
    this.#expressions = new SliceExpressions(copier, relevance, points);
    this.#scope = scope;
    this.#points = points.filter(({ entryOf }) => entryOf === undefined);
  }

  /** `run` are those statements of the body that can run. */
  slice(run = statementsOf(this.#scope)): Slice {
    const scope = this.#scope;
    const all = statementsOf(scope);
    const parameters = (ts.isSourceFile(scope) ? [] : parametersOf(scope))
      .flatMap(({ name }) => boundNames(name))
      .map(({ text }) => text);
    const vars = all
      .flatMap((top) => findOwn(top, ts.isVariableDeclaration))
      .filter(
        (declaration) =>
          !(ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) &&
          !ts.isCatchClause(declaration.parent),
      );
    this.#copier.sliced.add(scope);
    const block = this.#statements(all, run);
    this.#copier.sliced.delete(scope);
    const variables = this.#variablesOf(vars).filter(
      (symbol) => !parameters.includes(this.#analysis.symbols.nameOf(symbol)!),
    );
    return { kind: 'slice', variables, temporaries: this.#expressions.temporaries, block };
  }

  #variablesOf(declarations: readonly ts.VariableDeclaration[]): ts.Symbol[] {
    const { symbols, constants } = this.#analysis;
    return declarations
      .flatMap(({ name }) => boundNames(name))
      .map((name) => symbols.named(name)!)
      .filter((symbol) => !symbols.isShared(symbol) && !constants.isCode(symbol));
  }

  #lexicalVariablesOf(lists: readonly (ts.Node | undefined)[]): ts.Symbol[] {
    return this.#variablesOf(
      lists.flatMap((list) =>
        list && ts.isVariableDeclarationList(list) && list.flags & ts.NodeFlags.BlockScoped
          ? list.declarations
          : [],
      ),
    );
  }

  #statements(all: readonly ts.Node[], run = all): SliceBlock {
    const list = [...this.#workLists.keys()].find(({ tail }) => run.includes(tail[0]));
    const head = list ? run.slice(0, -list.tail.length) : run;
    const steps = head.flatMap((statement) => this.#step(statement) ?? []);
    if (list) steps.push(this.#postpone(list));
    return { kind: 'block', steps, scope: this.#scopeOf(all) };
  }

  /** The calls with which the tail starts are made at once. */
  #postpone(list: WorkList): SliceStep {
    const [first] = list.tail;
    const calls = list.calls ? this.#expressions.hoist(list.calls) : [];
    const temporaries = this.#expressions.temporaries.slice(this.#workLists.get(list));
    const steps = list.tail.flatMap((statement) => this.#step(statement) ?? []);
    const names = list.kept.filter((symbol) => this.#relevance.needs(symbol));
    const rest: SliceStatement = {
      kind: 'postponed',
      kept: [...temporaries, ...names.map((symbol) => this.#copier.name(symbol, first))],
      steps: steps.map((step) => ({ ...step, point: undefined, lastPoint: undefined })),
    };
    return {
      isBarrier: false,
      point: this.#points.find(({ node }) => node === first)?.id,
      lastPoint: this.#points.length > 0 ? this.#lastPointIn(first) : undefined,
      recheck: undefined,
      statement: { kind: 'simple', calls, rest },
    };
  }

  /** The declarations of a block. They come after its steps have been planned, which decide what is needed. */
  #scopeOf(statements: readonly ts.Node[]): BlockScope {
    const lists = statements.filter(ts.isVariableStatement).map(({ declarationList }) => declarationList);
    const isDeclaredHere = (node: ts.Node): boolean =>
      statements.includes(node) ||
      lists.some(
        (list) =>
          ts.findAncestor(node.parent, ts.isVariableDeclarationList) === list &&
          ts.findAncestor(node, ts.isStatement) === list.parent,
      );
    const hasCode =
      this.#declaresCode(lists) ||
      statements.some((statement) => ts.isFunctionDeclaration(statement) || ts.isEnumDeclaration(statement));
    return {
      definitions: hasCode ? this.#definitions(isDeclaredHere) : [],
      variables: this.#lexicalVariablesOf(lists),
      classes: statements.filter(ts.isClassDeclaration).filter(({ parent }) => !ts.isSourceFile(parent)),
    };
  }

  #declaresCode(lists: readonly ts.VariableDeclarationList[]): boolean {
    const { symbols, constants } = this.#analysis;
    return lists
      .flatMap(({ declarations }) => declarations.flatMap(({ name }) => boundNames(name)))
      .map((name) => symbols.named(name)!)
      .some((symbol) => !symbols.isShared(symbol) && constants.isCode(symbol));
  }

  #definitions(test: (declaration: ts.Node) => boolean): ts.Symbol[] {
    const { side, part } = this.#copier;
    return side.declarations.localAmong(side.reach(part, false), test);
  }

  #block(node: ts.Node | undefined): SliceBlock {
    return this.#statements(node === undefined ? [] : ts.isBlock(node) ? node.statements : [node]);
  }

  #pointsIn(node: ts.Node | undefined): number[] {
    return this.#points.filter((point) => node && contains(node, point.node)).map(({ id }) => id);
  }

  #lastPointIn(node: ts.Node): number {
    return Math.max(0, ...this.#pointsIn(node));
  }

  #seeks(node: ts.Node): boolean {
    return this.#lastPointIn(node) > 0;
  }

  #step(node: ts.Node): SliceStep | undefined {
    if (!this.#relevance.isKept(node)) return undefined;
    return {
      isBarrier: this.#analysis.annotations.barriers.has(node as ts.Statement),
      point: this.#points.find((point) => point.node === node)?.id,
      lastPoint: this.#points.length > 0 && !this.#plain ? this.#lastPointIn(node) : undefined,
      recheck: this.#recheck(node),
      statement: this.#statement(node),
    };
  }

  #recheck(node: ts.Node): boolean | undefined {
    const { drivers, effects } = this.#analysis;
    const isSimple = !ts.isBlock(node) && !ts.isIfStatement(node) && !ts.isTryStatement(node);
    if (!isSimple || !drivers.sitesIn(node).some((site) => drivers.repeats(site, node))) return undefined;
    return this.#relevance.writesOf(effects.of(node)).every(({ keys }) => keys.length === 0);
  }

  #statement(node: ts.Node): SliceStatement {
    if (ts.isVariableStatement(node))
      return {
        kind: 'list',
        statements: node.declarationList.declarations.map((each) => this.#simple(each)),
      };
    const isCompound =
      ts.isBlock(node) ||
      isLoop(node) ||
      ts.isIfStatement(node) ||
      ts.isSwitchStatement(node) ||
      ts.isTryStatement(node) ||
      ts.isLabeledStatement(node);
    if (!isCompound) return this.#simple(node);
    const { drivers, annotations, symbols, effects } = this.#analysis;
    const leaves = jumpsOutOf(node).some((jump) => this.#relevance.isKept(jump));
    // A loop that checks the parts of a result is taken not to throw, as an `if` is.
    const aborts = (found: ts.Node): boolean =>
      isAbort(found, symbols.checker) && !(isLoop(node) && ts.isThrowStatement(found));
    const stops =
      findOwn(
        node,
        (found) =>
          this.#relevance.isKept(found) && (annotations.barriers.has(found as ts.Statement) || aborts(found)),
      ).length > 0;
    const subject = subjectOf(node);
    const callsInside = drivers.sitesIn(node).some(({ call }) => !subject || !contains(subject, call));
    if (this.#plain || callsInside || leaves || stops) return this.#compound(node, []);
    const calls = subject ? this.#expressions.hoist(subject) : [];
    this.#plain = true;
    const statement = this.#compound(node, []);
    this.#plain = false;
    const dropped = new Set(
      findOwn(node, (found) => ts.isStatement(found) && !this.#relevance.isKept(found)),
    );
    const kept = effects.without(node, (part) => dropped.has(part) || this.#copier.replaced.has(part));
    const rest = this.#attempt(node, statement, this.#expressions.assignedBy(node, kept));
    return { kind: 'simple', calls, rest };
  }

  /** `statement` runs if its values are there. If not, it is deferred, or what it writes becomes unknown. */
  #attempt(
    node: ts.Node,
    statement: SliceStatement,
    assigned: readonly ts.Symbol[] | undefined,
  ): SliceStatement {
    if (this.#plain) return statement;
    if (assigned?.length) return this.#expressions.defer(node, assigned, statement);
    const invalidations = this.#expressions.invalidate([node], node, this.#relevance.residueOf);
    return { kind: 'attempt', statement, invalidations, returns: statement.kind === 'return' };
  }

  #simple(node: ts.Node): SliceStatement {
    if (!this.#relevance.isKept(node)) return NOTHING;
    return { kind: 'simple', calls: this.#expressions.hoist(node), rest: this.#rest(node) };
  }

  /** What is left of a simple statement when its calls have been made. */
  #rest(node: ts.Node): SliceStatement {
    const [relevance, expressions] = [this.#relevance, this.#expressions];
    if (ts.isThrowStatement(node)) return { kind: 'throw' };
    const fence = relevance.fenceAt(node);
    if (fence?.onlyOrders && !ts.isReturnStatement(node) && !ts.isExpression(node))
      return { kind: 'yield', invalidations: expressions.invalidate([node], node, relevance.residueOf) };
    if (fence || isAbort(node, this.#analysis.symbols.checker)) return { kind: 'stop' };
    if (ts.isBreakOrContinueStatement(node)) return { kind: 'jump', node };
    const isWhole = relevance.isKeptWhole(node);
    if (ts.isReturnStatement(node) || ts.isExpression(node)) {
      const value = ts.isReturnStatement(node) ? node.expression : node;
      if (value === undefined) return { kind: 'return', value };
      const hoisted = this.#copier.replaced.get(inner(value));
      if (hoisted || !isWhole) return { kind: 'return', value: hoisted ?? UNKNOWN };
      return this.#attempt(node, { kind: 'return', value: expressions.lazy(value) }, undefined);
    }
    if (!isWhole || ts.isExportAssignment(node)) return NOTHING;
    return ts.isVariableDeclaration(node)
      ? this.#declaration(node)
      : this.#expression((node as ts.ExpressionStatement).expression, node);
  }

  #declaration(node: ts.VariableDeclaration): SliceStatement {
    const { symbols, constants } = this.#analysis;
    const { name, initializer } = node;
    if (boundNames(name).some((bound) => constants.isCode(symbols.named(bound)!))) return NOTHING;
    const target = this.#copier.target(name);
    if (initializer === undefined) return { kind: 'assign', target, value: { kind: 'undefined' } };
    if (ts.isIdentifier(name)) return this.#assign(node, target, initializer);
    const value = this.#copier.copy(initializer);
    return this.#attempt(node, { kind: 'assign', target, value }, this.#expressions.assignedBy(node));
  }

  #assign(node: ts.Node, target: Name | Pattern | SourceCopy, value: ts.Node): SliceStatement {
    if (this.#plain) return { kind: 'assign', target, value: this.#copier.copy(value) };
    const statement: SliceStatement = { kind: 'assign', target, value: this.#expressions.lazy(value) };
    // A pure value that is not known yet becomes a future.
    return this.#expressions.isPure(value) ? statement : this.#attempt(node, statement, undefined);
  }

  #expression(expression: ts.Node, node: ts.Node): SliceStatement {
    const [copier, expressions, bare] = [this.#copier, this.#expressions, inner(expression)];
    if (this.#plain) return { kind: 'evaluate', value: copier.copy(expression) };
    if (ts.isCallExpression(bare) && bare.expression.kind === ts.SyntaxKind.SuperKeyword)
      return { kind: 'super', value: copier.copy(expression) };
    if (isPlainAssignment(bare) && ts.isIdentifier(bare.left))
      return this.#assign(node, copier.copy(bare.left), bare.right);
    const assigned = expressions.assignedBy(node);
    const value = assigned?.length ? copier.copy(expression) : expressions.effect(expression);
    return this.#attempt(node, { kind: 'evaluate', value }, assigned);
  }

  #compound(node: ts.Node, labels: Labels): SliceStatement {
    if (ts.isLabeledStatement(node)) {
      return isLoop(node.statement) || ts.isLabeledStatement(node.statement)
        ? this.#compound(node.statement, [...labels, node.label])
        : { kind: 'labelled', labels: [...labels, node.label], body: this.#block(node.statement) };
    }
    if (ts.isIfStatement(node)) return this.#if(node);
    if (ts.isSwitchStatement(node)) return this.#switch(node);
    if (ts.isTryStatement(node)) return this.#try(node);
    if (!isLoop(node)) return this.#block(node);
    const { annotations, drivers } = this.#analysis;
    const list = findWorkList(node, this.#analysis, this.#relevance);
    if (list) this.#workLists.set(list, this.#expressions.temporaries.length);
    const plain =
      ts.isForOfStatement(node) || ts.isForInStatement(node)
        ? this.#forEach(node, labels)
        : ts.isForStatement(node)
          ? this.#for(node, labels)
          : this.#while(node as ts.WhileStatement | ts.DoStatement, labels);
    const loop = list ? refilling(plain, list, this.#copier) : plain;
    // The main program may have left it earlier, so what follows is not known.
    return annotations.speculated.has(node) && drivers.bears(node)
      ? { kind: 'list', statements: [loop, { kind: 'stop' }] }
      : loop;
  }

  /** The calls in `node`, then its truth. The scout waits for it, unless `assumed` stands in for it. */
  #condition(node: ts.Node, assumed?: boolean): PlannedCode {
    if (this.#plain) return this.#copier.copy(node);
    const calls = this.#expressions.hoist(node);
    const value: PlannedCode =
      assumed === undefined
        ? this.#expressions.settle(node)
        : { kind: 'assumed', test: this.#expressions.decide(node), otherwise: assumed };
    return { kind: 'sequence', calls, value };
  }

  /** The calls in `node`, then its value, which the scout waits for if it is pure. */
  #subject(node: ts.Node): PlannedCode {
    if (this.#plain) return this.#copier.copy(node);
    const [calls, value] = [this.#expressions.hoist(node), this.#copier.copy(node)];
    const waits = this.#expressions.isPure(node);
    return { kind: 'sequence', calls, value: waits ? { kind: 'settled', value } : value };
  }

  #if(node: ts.IfStatement): SliceIf {
    const { drivers, effects } = this.#analysis;
    const expressions = this.#expressions;
    const branch = (test: PlannedCode, skip?: SliceIf['skip']): SliceIf => ({
      kind: 'if',
      test,
      seeks: this.#seeks(node),
      lastPointOfFirst: this.#lastPointIn(node.thenStatement),
      first: this.#block(node.thenStatement),
      second: this.#block(node.elseStatement),
      skip,
    });
    const fork = this.#plain
      ? undefined
      : planFork(node, this.#analysis, (found) => this.#relevance.isKept(found));
    if (fork?.kind !== 'skip')
      return branch(this.#condition(node.expression, fork?.kind === 'assume' ? fork.value : undefined));
    const { sites, jump, skipped } = fork;
    const calls = expressions.hoist(node.expression);
    const value = expressions.decide(node.expression, sites.length > 0 ? drivers.tasksOf(sites) : undefined);
    return branch(
      { kind: 'sequence', calls, value },
      {
        decision: expressions.temporary(),
        skipsCalls: sites.length > 0,
        jump: jump && (ts.isReturnStatement(jump) ? { kind: 'return', value: UNKNOWN } : this.#rest(jump)),
        invalidations: expressions.invalidate(skipped, node, effects.of),
      },
    );
  }

  #switch(node: ts.SwitchStatement): SliceSwitch {
    const { clauses } = node.caseBlock;
    return {
      kind: 'switch',
      subject: this.#subject(node.expression),
      seeks: this.#seeks(node),
      clauses: clauses.map((clause) => ({
        lastPoint: this.#lastPointIn(clause),
        label: ts.isCaseClause(clause) ? this.#copier.copy(clause.expression) : undefined,
        steps: clause.statements.map((statement) => this.#step(statement)),
      })),
      scope: this.#scopeOf(clauses.flatMap(({ statements }) => statements)),
    };
  }

  #try(node: ts.TryStatement): SliceTry {
    const { tryBlock, catchClause, finallyBlock } = node;
    const { drivers } = this.#analysis;
    return {
      kind: 'try',
      bit: catchClause && drivers.bears(tryBlock) ? this.#copier.side.numbers.bitOf(node) : undefined,
      block: this.#block(tryBlock),
      handler: catchClause && {
        points: this.#pointsIn(catchClause),
        variables: catchClause.variableDeclaration ? boundNames(catchClause.variableDeclaration.name) : [],
        stops: drivers.bears(catchClause),
        block: this.#block(catchClause.block),
      },
      finalizer: this.#block(finallyBlock),
      isPlain: this.#plain,
    };
  }

  #testOf(loop: ts.IterationStatement, test: ts.Node): PlannedCode {
    return this.#condition(test, this.#analysis.annotations.speculated.has(loop) || undefined);
  }

  #while(node: ts.WhileStatement | ts.DoStatement, labels: Labels): SliceWhile {
    return {
      kind: ts.isDoStatement(node) ? 'do' : 'while',
      labels,
      seeks: this.#seeks(node.statement),
      test: this.#testOf(node, node.expression),
      body: this.#block(node.statement),
    };
  }

  #for(node: ts.ForStatement, labels: Labels): SliceFor {
    const { initializer, incrementor } = node;
    const expressions = this.#expressions;
    const list = initializer && ts.isVariableDeclarationList(initializer) ? initializer : undefined;
    const startOf = (part: ts.Node): SimpleStatement => ({
      kind: 'simple',
      calls: expressions.hoist(part),
      rest: ts.isVariableDeclaration(part) ? this.#declaration(part) : this.#expression(part, part),
    });
    return {
      kind: 'for',
      labels,
      seeks: this.#seeks(node.statement),
      test: node.condition && this.#testOf(node, node.condition),
      start: (list?.declarations ?? (initializer ? [initializer] : [])).map(startOf),
      next: incrementor && {
        kind: 'sequence',
        calls: expressions.hoist(incrementor),
        value: this.#copier.copy(incrementor),
      },
      body: this.#block(node.statement),
      scope: {
        variables: this.#lexicalVariablesOf([list]),
        classes: [],
        definitions:
          list && this.#declaresCode([list]) ? this.#definitions(({ parent }) => parent === list) : [],
      },
    };
  }

  #forEach(node: ts.ForOfStatement | ts.ForInStatement, labels: Labels): SliceForEach {
    const { initializer } = node;
    return {
      kind: 'each',
      labels,
      seeks: this.#seeks(node.statement),
      iteration: planIteration(node),
      source: this.#subject(node.expression),
      target: ts.isVariableDeclarationList(initializer)
        ? this.#copier.target(initializer.declarations[0].name)
        : this.#copier.copy(initializer),
      variables: this.#lexicalVariablesOf([initializer]),
      body: this.#block(node.statement),
    };
  }
}
