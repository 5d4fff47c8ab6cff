import type { Analysis } from '../../analysis/analysis.js';
import { isAbort, jumpsOutOf } from '../../analysis/jumps.js';
import {
  boundNames,
  contains,
  findOwn,
  isLoop,
  parametersOf,
  statementsOf,
  type FunctionScope,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode } from '../code.js';
import type { Copier } from '../module/copier.js';
import { SliceExpressions, UNKNOWN } from './expressions.js';
import { planFork } from './forks.js';
import { planIteration } from './iteration.js';
import type { Relevance } from './relevance.js';
import { blockScopeOf, declaresCode, definitionsWhere, lexicalVariablesOf, variablesOf } from './scopes.js';
import { SimpleStatements } from './simple-statements.js';
import type {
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
  readonly #simple: SimpleStatements;
  readonly #scope: FunctionScope;
  readonly #points: readonly ResumeSite[];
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
    this.#simple = new SimpleStatements(copier, relevance, this.#expressions);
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
    const variables = variablesOf(this.#copier, vars).filter(
      (symbol) => !parameters.includes(this.#analysis.symbols.nameOf(symbol)!),
    );
    return { kind: 'slice', variables, temporaries: this.#expressions.temporaries, block };
  }

  #statements(all: readonly ts.Node[], run = all): SliceBlock {
    const list = [...this.#workLists.keys()].find(({ tail }) => run.includes(tail[0]));
    const head = list ? run.slice(0, -list.tail.length) : run;
    const steps = head.flatMap((statement) => this.#step(statement) ?? []);
    if (list) steps.push(this.#postpone(list));
    return { kind: 'block', steps, scope: blockScopeOf(this.#copier, all) };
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
      lastPoint: this.#points.length > 0 && !this.#simple.isPlain ? this.#lastPointIn(node) : undefined,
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
        statements: node.declarationList.declarations.map((each) => this.#simple.plan(each)),
      };
    const isCompound =
      ts.isBlock(node) ||
      isLoop(node) ||
      ts.isIfStatement(node) ||
      ts.isSwitchStatement(node) ||
      ts.isTryStatement(node) ||
      ts.isLabeledStatement(node);
    if (!isCompound) return this.#simple.plan(node);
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
    if (this.#simple.isPlain || callsInside || leaves || stops) return this.#compound(node, []);
    const calls = subject ? this.#expressions.hoist(subject) : [];
    this.#simple.isPlain = true;
    const statement = this.#compound(node, []);
    this.#simple.isPlain = false;
    const dropped = new Set(
      findOwn(node, (found) => ts.isStatement(found) && !this.#relevance.isKept(found)),
    );
    const kept = effects.without(node, (part) => dropped.has(part) || this.#copier.replaced.has(part));
    const rest = this.#simple.attempt(node, statement, this.#expressions.assignedBy(node, kept));
    return { kind: 'simple', calls, rest };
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
    if (this.#simple.isPlain) return this.#copier.copy(node);
    const calls = this.#expressions.hoist(node);
    const value: PlannedCode =
      assumed === undefined
        ? this.#expressions.settle(node)
        : { kind: 'assumed', test: this.#expressions.decide(node), otherwise: assumed };
    return { kind: 'sequence', calls, value };
  }

  /** The calls in `node`, then its value, which the scout waits for if it is pure. */
  #subject(node: ts.Node): PlannedCode {
    if (this.#simple.isPlain) return this.#copier.copy(node);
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
    const fork = this.#simple.isPlain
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
        jump:
          jump && (ts.isReturnStatement(jump) ? { kind: 'return', value: UNKNOWN } : this.#simple.rest(jump)),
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
      scope: blockScopeOf(
        this.#copier,
        clauses.flatMap(({ statements }) => statements),
      ),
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
      isPlain: this.#simple.isPlain,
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
      rest: ts.isVariableDeclaration(part)
        ? this.#simple.declaration(part)
        : this.#simple.expression(part, part),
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
        variables: lexicalVariablesOf(this.#copier, [list]),
        classes: [],
        definitions:
          list && declaresCode(this.#copier, [list])
            ? definitionsWhere(this.#copier, ({ parent }) => parent === list)
            : [],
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
      variables: lexicalVariablesOf(this.#copier, [initializer]),
      body: this.#block(node.statement),
    };
  }
}
