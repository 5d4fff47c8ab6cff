import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import { isAbort, jumpsOutOf, planFork } from '../analysis/jumps.js';
import type { Point } from '../analysis/points.js';
import type { Relevance } from '../analysis/relevance.js';
import {
  boundNames,
  contains,
  findOwn,
  inner,
  isLoop,
  isPlainAssignment,
  parametersOf,
  type Scope,
} from '../analysis/syntax.js';
import { resumptionOf } from './iteration.js';
import type { Renderer } from './render.js';
import { SliceExpressions } from './slice-expressions.js';

/** Stands where the state that the main program sent is put into the variables. */
export function restoreMark({ id }: Point): string {
  return `\0restore${id}\0`;
}

/**
 * Writes what the scout runs in place of a driver's body. With `points`, the slice can start at any of them:
 * while `$ss_at` is set, statements and tests before that point are passed over.
 */
export class Slicer {
  readonly #renderer: Renderer;
  readonly #analysis: Analysis;
  readonly #relevance: Relevance;
  readonly #expressions: SliceExpressions;
  readonly #scope: Scope;
  readonly #points: readonly Point[];
  /** Inside a statement that makes no calls and succeeds or fails as a whole. */
  #plain = false;

  constructor(renderer: Renderer, relevance: Relevance, scope: Scope, points: readonly Point[]) {
    this.#renderer = renderer;
    this.#analysis = renderer.bundle.analysis;
    this.#relevance = relevance;
    this.#expressions = new SliceExpressions(renderer, relevance);
    this.#scope = scope;
    this.#points = points;
  }

  /** `all` are the statements of the body, of which only `run` can run. */
  body(all: readonly ts.Node[], run: readonly ts.Node[]): string {
    const scope = this.#scope;
    const parameters = ts.isSourceFile(scope)
      ? []
      : parametersOf(scope)
          .flatMap(({ name }) => boundNames(name))
          .map(({ text }) => text);
    const vars = all
      .flatMap((top) => findOwn(top, ts.isVariableDeclaration))
      .filter(
        (declaration) =>
          !(ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) &&
          !ts.isCatchClause(declaration.parent),
      );
    this.#renderer.sliced.add(scope);
    const text = this.#statements(all, run);
    this.#renderer.sliced.delete(scope);
    const hoisted = [...new Set([...this.#variablesOf(vars), ...this.#expressions.temporaries])].filter(
      (name) => !parameters.includes(name),
    );
    return `{\n${hoisted.length > 0 ? `var ${hoisted.join(', ')};\n` : ''}${text}\n}`;
  }

  #variablesOf(declarations: readonly ts.VariableDeclaration[]): string[] {
    const { symbols, constants } = this.#analysis;
    const { names } = this.#renderer.bundle;
    return declarations
      .flatMap(({ name }) => boundNames(name))
      .map((name) => symbols.named(name)!)
      .filter((symbol) => !names.isShared(symbol) && !constants.isCode(symbol))
      .map(names.of);
  }

  /** Every variable starts unknown, so a declaration that is dropped or fails needs no more. */
  #declare(lists: readonly ts.Node[]): string {
    const lexical = lists.filter(
      (list): list is ts.VariableDeclarationList =>
        ts.isVariableDeclarationList(list) && (list.flags & ts.NodeFlags.BlockScoped) !== 0,
    );
    return this.#variablesOf(lexical.flatMap(({ declarations }) => declarations))
      .map((name) => `let ${name} = $ss.unknown;`)
      .join(' ');
  }

  #statements(all: readonly ts.Node[], run = all): string {
    const code = run.map((statement) => this.#guarded(statement)).filter(Boolean);
    return [this.#scopeOf(all), ...code].filter(Boolean).join('\n');
  }

  /** The declarations of a block. They come after its code has been written, which decides what is needed. */
  #scopeOf(statements: readonly ts.Node[]): string {
    const { bundle, part } = this.#renderer;
    const lists = statements.filter(ts.isVariableStatement).map(({ declarationList }) => declarationList);
    const isDeclaredHere = (node: ts.Node): boolean =>
      statements.includes(node) ||
      lists.some(
        (list) =>
          ts.findAncestor(node.parent, ts.isVariableDeclarationList) === list &&
          ts.findAncestor(node, ts.isStatement) === list.parent,
      );
    const classes = statements.filter(ts.isClassDeclaration).filter(({ parent }) => !ts.isSourceFile(parent));
    const mayHaveCode =
      lists.length > 0 ||
      statements.some((statement) => ts.isFunctionDeclaration(statement) || ts.isEnumDeclaration(statement));
    return [
      this.#declare(lists),
      ...classes.map(({ name }) => `let ${name!.text} = $ss.unknown;`),
      mayHaveCode ? bundle.localCode(bundle.reach(part, -1, false), isDeclaredHere) : '',
    ]
      .filter(Boolean)
      .join('\n');
  }

  #block(node: ts.Node | undefined): string {
    return `{\n${node ? this.#statements(ts.isBlock(node) ? node.statements : [node]) : ''}\n}`;
  }

  #pointsIn(node: ts.Node | undefined): number[] {
    return this.#points.filter((point) => node && contains(node, point.node)).map(({ id }) => id);
  }

  /** `whenSeeking` stands for `text` while the slice is on its way to a point in `node`. */
  #unlessSeeking(node: ts.Node, whenSeeking: string, text: string): string {
    return this.#pointsIn(node).length > 0 ? `$ss_at ? ${whenSeeking} : (${text})` : text;
  }

  #guarded(node: ts.Node): string {
    if (!this.#relevance.isKept(node)) return '';
    const point = this.#points.find((candidate) => candidate.node === node);
    const isBarrier = this.#analysis.annotations.barriers.has(node as ts.Statement);
    const resumes = this.#points.length > 0 && !this.#plain;
    const text = [
      isBarrier ? `${resumes ? 'if (!$ss_at) ' : ''}$ss.stop();` : '',
      point ? `if ($ss_at === ${point.id}) { $ss_at = 0; ${restoreMark(point)} }` : '',
      this.#recheck(node),
      this.#statement(node),
    ]
      .filter(Boolean)
      .join('\n');
    return resumes && text ? `if ($ss_at <= ${Math.max(0, ...this.#pointsIn(node))}) {\n${text}\n}` : text;
  }

  /** Between two runs of calls, a large input may well have changed. */
  #recheck(node: ts.Node): string {
    const { drivers, effects } = this.#analysis;
    const isSimple = !ts.isBlock(node) && !ts.isIfStatement(node) && !ts.isTryStatement(node);
    if (!isSimple || !drivers.sitesIn(node).some((site) => drivers.repeats(site, node))) return '';
    return `$ss.recheck(${this.#relevance.writesOf(effects.of(node)).every(({ keys }) => keys.length === 0)});`;
  }

  #statement(node: ts.Node): string {
    if (ts.isVariableStatement(node))
      return node.declarationList.declarations.map((declaration) => this.#simple(declaration)).join('\n');
    const isCompound =
      ts.isBlock(node) ||
      isLoop(node) ||
      ts.isIfStatement(node) ||
      ts.isSwitchStatement(node) ||
      ts.isTryStatement(node) ||
      ts.isLabeledStatement(node);
    if (!isCompound) return this.#simple(node);
    const { drivers, annotations, symbols } = this.#analysis;
    const leaves = jumpsOutOf(node).some((jump) => this.#relevance.isKept(jump));
    const stops =
      findOwn(
        node,
        (found) =>
          this.#relevance.isKept(found) &&
          (annotations.barriers.has(found as ts.Statement) || isAbort(found, symbols.checker)),
      ).length > 0;
    if (this.#plain || drivers.bears(node) || leaves || stops) return this.#compound(node, '');
    this.#plain = true;
    const text = this.#compound(node, '');
    this.#plain = false;
    const dropped = new Set(
      findOwn(node, (found) => ts.isStatement(found) && !this.#relevance.isKept(found)),
    );
    return this.#attempt(
      node,
      text,
      this.#expressions.assignedBy(
        node,
        this.#analysis.effects.without(node, (part) => dropped.has(part)),
      ),
    );
  }

  /** Runs `code` if its values are there. If not, it is deferred, or what it writes becomes unknown. */
  #attempt(node: ts.Node, code: string, assigned: readonly ts.Symbol[] | undefined, after = ''): string {
    if (this.#plain) return code;
    if (assigned?.length) return `${this.#expressions.lazyAssignment(node, assigned, code)};`;
    const invalidated = this.#expressions.invalidate([node], node, this.#relevance.residueOf);
    return `try { ${code} } catch ($ss_error) { $ss.missed($ss_error); ${invalidated} ${after} }`;
  }

  #simple(node: ts.Node): string {
    if (!this.#relevance.isKept(node)) return '';
    const calls = this.#expressions.hoist(node).map((step) => `${step};`);
    return [...calls, this.#rest(node)].join('\n');
  }

  /** What is left of a simple statement when its calls have been made. */
  #rest(node: ts.Node): string {
    const [renderer, expressions] = [this.#renderer, this.#expressions];
    if (ts.isThrowStatement(node)) return 'throw $ss.unknown;';
    if (this.#relevance.fenceAt(node)?.onlyOrders && !ts.isReturnStatement(node) && !ts.isExpression(node)) {
      return `$ss.yieldToMain(); ${expressions.invalidate([node], node, this.#relevance.residueOf)}`;
    }
    if (this.#relevance.fenceAt(node) || isAbort(node, this.#analysis.symbols.checker)) return '$ss.stop();';
    if (ts.isBreakOrContinueStatement(node)) return `${node.getText().replace(/;$/, '')};`;
    const isWhole = this.#relevance.isKeptWhole(node);
    if (ts.isReturnStatement(node) || ts.isExpression(node)) {
      const value = ts.isReturnStatement(node) ? node.expression : node;
      if (value === undefined) return 'return;';
      const hoisted = renderer.replaced.get(inner(value));
      if (hoisted || !isWhole) return `return ${hoisted ?? '$ss.unknown'};`;
      return this.#attempt(node, `return (${expressions.lazy(value)});`, undefined, 'return $ss.unknown;');
    }
    if (!isWhole || ts.isExportAssignment(node)) return '';
    return ts.isVariableDeclaration(node)
      ? this.#declaration(node)
      : this.#expression((node as ts.ExpressionStatement).expression, node);
  }

  #declaration(node: ts.VariableDeclaration): string {
    const { symbols, constants } = this.#analysis;
    const { name, initializer } = node;
    if (boundNames(name).some((bound) => constants.isCode(symbols.named(bound)!))) return '';
    const target = this.#renderer.target(name);
    if (initializer === undefined) return `${target} = undefined;`;
    if (ts.isIdentifier(name)) return this.#assign(node, target, initializer);
    return this.#attempt(
      node,
      `(${target} = ${this.#renderer.render(initializer)});`,
      this.#expressions.assignedBy(node),
    );
  }

  #assign(statement: ts.Node, target: string, value: ts.Node): string {
    if (this.#plain) return `${target} = ${this.#renderer.render(value)};`;
    const code = `${target} = ${this.#expressions.lazy(value)};`;
    // A pure value that is not known yet becomes a future.
    return this.#expressions.isPure(value) ? code : this.#attempt(statement, code, undefined);
  }

  #expression(expression: ts.Node, statement: ts.Node): string {
    const value = inner(expression);
    if (this.#plain) return `(${this.#renderer.render(expression)});`;
    // TypeScript puts the fields' assignments after a `super()` that it can find.
    if (ts.isCallExpression(value) && value.expression.kind === ts.SyntaxKind.SuperKeyword)
      return `${this.#renderer.render(expression)};`;
    if (isPlainAssignment(value) && ts.isIdentifier(value.left)) {
      return this.#assign(statement, this.#renderer.render(value.left), value.right);
    }
    const assigned = this.#expressions.assignedBy(statement);
    return this.#attempt(
      statement,
      `(${assigned?.length ? this.#renderer.render(expression) : this.#expressions.effect(expression)});`,
      assigned,
    );
  }

  #compound(node: ts.Node, labels: string): string {
    if (ts.isLabeledStatement(node)) {
      const label = `${labels}${node.label.text}: `;
      return isLoop(node.statement) || ts.isLabeledStatement(node.statement)
        ? this.#compound(node.statement, label)
        : `${label}${this.#block(node.statement)}`;
    }
    if (ts.isIfStatement(node)) return this.#if(node);
    if (ts.isSwitchStatement(node)) return this.#switch(node);
    if (ts.isTryStatement(node)) return this.#try(node);
    if (!isLoop(node)) return this.#block(node);
    const loop =
      ts.isForOfStatement(node) || ts.isForInStatement(node)
        ? this.#forEach(node, labels)
        : this.#counted(node, labels);
    // The main program may have left it earlier, so what follows is not known.
    return this.#analysis.annotations.speculated.has(node) && this.#analysis.drivers.bears(node)
      ? `${loop}\n$ss.stop();`
      : loop;
  }

  /** The calls in `node`, then its value. The scout waits for it, unless `assumed` stands in for it. */
  #condition(node: ts.Node, assumed?: boolean): string {
    if (this.#plain) return this.#renderer.render(node);
    const calls = this.#expressions.hoist(node);
    const value =
      assumed === undefined
        ? this.#expressions.test(node, 'settle')
        : `(${this.#expressions.test(node, 'decide')} ?? ${assumed})`;
    return `(${[...calls, value].join(', ')})`;
  }

  #if(node: ts.IfStatement): string {
    const seeksThen = `$ss_at <= ${Math.max(0, ...this.#pointsIn(node.thenStatement))}`;
    const ways = (): string => `${this.#block(node.thenStatement)} else ${this.#block(node.elseStatement)}`;
    const fork = this.#plain
      ? undefined
      : planFork(node, this.#analysis, (found) => this.#relevance.isKept(found));
    if (fork?.kind !== 'skip') {
      const test = this.#condition(node.expression, fork?.kind === 'assume' ? fork.value : undefined);
      return `if (${this.#unlessSeeking(node, seeksThen, test)}) ${ways()}`;
    }
    const { drivers, effects } = this.#analysis;
    const expressions = this.#expressions;
    const calls = expressions.hoist(node.expression);
    const tasks = `${JSON.stringify(drivers.tasksOf(fork.sites))}, `;
    const test =
      fork.sites.length > 0
        ? expressions.test(node.expression, 'decideFor', tasks)
        : expressions.test(node.expression, 'decide');
    const decision = expressions.temporary();
    const jump =
      fork.jump && (ts.isReturnStatement(fork.jump) ? 'return $ss.unknown;' : this.#rest(fork.jump));
    const skip = `${fork.sites.length > 0 ? '$ss.gap();' : ''} ${expressions.invalidate(fork.skipped, node, effects.of)} ${jump ?? ''}`;
    return `if ((${decision} = (${this.#unlessSeeking(node, seeksThen, `(${[...calls, test].join(', ')})`)})) === undefined) { ${skip} } else if (${decision}) ${ways()}`;
  }

  #switch(node: ts.SwitchStatement): string {
    const { clauses } = node.caseBlock;
    const calls = this.#expressions.hoist(node.expression);
    const text = this.#renderer.render(node.expression);
    const waits = !this.#plain && this.#expressions.isPure(node.expression);
    const subject = `(${[...calls, waits ? `$ss.settle(() => (${text}))` : text].join(', ')})`;
    const cases = clauses.map((clause) => {
      const points = this.#pointsIn(clause);
      const entry =
        points.length > 0 ? `case ($ss_at && $ss_at <= ${Math.max(...points)} ? $ss : NaN): ` : '';
      const label = ts.isCaseClause(clause)
        ? `case ${this.#renderer.render(clause.expression)}:`
        : 'default:';
      return `${entry}${label}\n${clause.statements.map((statement) => this.#guarded(statement)).join('\n')}`;
    });
    const declarations = this.#scopeOf(clauses.flatMap(({ statements }) => statements));
    return `{ ${declarations}\nswitch (${this.#unlessSeeking(node, '$ss', subject)}) {\n${cases.join('\n')}\n} }`;
  }

  #try(node: ts.TryStatement): string {
    const { tryBlock, catchClause, finallyBlock } = node;
    const { drivers } = this.#analysis;
    const bit = catchClause && drivers.bears(tryBlock) ? this.#renderer.bundle.names.bitOf(node) : undefined;
    const inHandler = this.#pointsIn(catchClause);
    const seek =
      inHandler.length > 0 ? `if (${JSON.stringify(inHandler)}.includes($ss_at)) throw $ss.unknown; ` : '';
    const body = bit
      ? `$ss.enterTry(${bit}); try ${this.#block(tryBlock)} finally { $ss.leaveTry(${bit}); }`
      : this.#block(tryBlock);
    const caught = catchClause?.variableDeclaration ? boundNames(catchClause.variableDeclaration.name) : [];
    // An error that only the scout meets must not send workers after the calls of a handler.
    const stops =
      catchClause && drivers.bears(catchClause)
        ? `${inHandler.length > 0 ? 'if (!$ss_at) ' : ''}$ss.stop();`
        : '';
    const handler = catchClause
      ? `${caught.map(({ text }) => `let ${text} = $ss.unknown;`).join(' ')} ${stops} ${this.#block(catchClause.block)}`
      : 'throw $ss_caught;';
    return `try { ${seek}${body} } catch ($ss_caught) { $ss.${this.#plain ? 'pass' : 'halt'}($ss_caught); ${handler} } finally ${this.#block(finallyBlock)}`;
  }

  #counted(node: ts.IterationStatement, labels: string): string {
    const isFor = ts.isForStatement(node);
    const test = isFor ? node.condition : (node as ts.WhileStatement).expression;
    const assumed = this.#analysis.annotations.speculated.has(node) || undefined;
    const condition = test ? this.#condition(test, assumed) : 'true';
    if (ts.isDoStatement(node)) return `${labels}do ${this.#block(node.statement)} while (${condition});`;
    const guarded = this.#unlessSeeking(node.statement, 'true', condition);
    if (!isFor) return `${labels}while (${guarded}) ${this.#block(node.statement)}`;

    const { initializer, incrementor } = node;
    const list = initializer && ts.isVariableDeclarationList(initializer) ? initializer : undefined;
    const calls = (part: ts.Node): string =>
      this.#expressions
        .hoist(part)
        .map((step) => `${step};`)
        .join(' ');
    const start = list
      ? list.declarations.map((declaration) => calls(declaration) + this.#declaration(declaration)).join('\n')
      : initializer && calls(initializer) + this.#expression(initializer, initializer);
    const step =
      incrementor &&
      `(${[...this.#expressions.hoist(incrementor), this.#renderer.render(incrementor)].join(', ')})`;
    const body = this.#block(node.statement);
    // Closures see the variables of their own round, as they do in the program.
    const own = list && list.flags & ts.NodeFlags.BlockScoped ? this.#variablesOf(list.declarations) : [];
    const copies = own.map((name, index) => [name, `$ss_first${index}`]);
    const { bundle, part } = this.#renderer;
    return `{ ${this.#declare(list ? [list] : [])} ${list ? bundle.localCode(bundle.reach(part, -1, false), ({ parent }) => parent === list) : ''}
${this.#pointsIn(node.statement).length > 0 ? 'if (!$ss_at) ' : ''}{ ${start ?? ''} }
${copies.map(([name, copy]) => `const ${copy} = ${name};`).join(' ')}
${labels}for (${copies.length > 0 ? `let ${copies.map((pair) => pair.join(' = ')).join(', ')}` : ''}; ${guarded}; ${step ?? ''}) ${body} }`;
  }

  #forEach(node: ts.ForOfStatement | ts.ForInStatement, labels: string): string {
    const renderer = this.#renderer;
    const { initializer, expression } = node;
    const calls = this.#expressions.hoist(expression);
    const text = renderer.render(expression);
    const waits = !this.#plain && this.#expressions.isPure(expression);
    const source = `(${[...calls, waits ? `$ss.settle(() => (${text}))` : text].join(', ')})`;
    const elements = ts.isForInStatement(node) ? `Object.keys(${source} ?? {})` : source;
    const resumed = resumptionOf(node);
    const list = ts.isVariableDeclarationList(initializer) ? initializer : undefined;
    const target = list ? renderer.target(list.declarations[0].name) : renderer.render(initializer);
    const isPattern = list !== undefined && !ts.isIdentifier(list.declarations[0].name);
    const bind = `(${target} = ${isPattern ? '$ss.read($ss_element)' : '$ss_element'});`;
    const isAwaited = ts.isForOfStatement(node) && node.awaitModifier ? 'await ' : '';
    return `${labels}for ${isAwaited}(const $ss_element of (${this.#unlessSeeking(node.statement, resumed, elements)})) {
${this.#declare([initializer])} ${this.#pointsIn(node.statement).length > 0 ? 'if (!$ss_at) ' : ''}${bind}
${this.#block(node.statement)} }`;
  }
}
