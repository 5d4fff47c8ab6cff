// The few lines that join the user's own files to the runtime. The program itself stays as it is.
import type MagicString from 'magic-string';
import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import {
  boundNames,
  findOwn,
  isAsync,
  isFn,
  isLoop,
  isStatic,
  statementsOf,
  type Fn,
  type Scope,
} from '../analysis/syntax.js';
import type { MarkPlan } from '../findings/marks.js';
import type { Layout } from '../types.js';
import { blankExit, constructorIn, initialiserDoesWork, isBlankable, registration } from './class-support.js';
import { showOriginalText } from './function-text.js';
import { registerFunctions } from './function-values.js';
import { linkImporters } from './importers.js';
import { Insertions } from './insertions.js';
import { iterationsAround, sourceOf } from './iteration.js';
import type { Names } from './names.js';
import { registerRoot } from './packages.js';
import { partsOf } from './requirements.js';
import { pathTags, type ResumePlan } from './scout.js';
import { markStretch, type StretchPlan } from './stretches.js';
import type { TaskPlan } from './tasks.js';

/** Unwatched, it looks up no property. V8 would have no feedback for one after a hot loop, and would give up its code. */
const LEAVE = '$ss_body && $ss.watch.leave($ss_body);';

const KEYWORD_VALUES = [ts.SyntaxKind.TrueKeyword, ts.SyntaxKind.FalseKeyword, ts.SyntaxKind.NullKeyword];

/** A statement of its own, so that no code can run between its initialiser and the statement's end. */
function isLoneConstant(node: ts.Node): boolean {
  if (!ts.isVariableDeclaration(node) || !node.initializer || !ts.isVariableDeclarationList(node.parent))
    return false;
  const { flags, declarations, parent } = node.parent;
  const isConstant = (flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Const;
  return (
    isConstant &&
    declarations.length === 1 &&
    ts.isVariableStatement(parent) &&
    ts.isSourceFile(parent.parent)
  );
}

function isLiteral(node: ts.Node): boolean {
  return ts.isLiteralExpression(node) || KEYWORD_VALUES.includes(node.kind);
}

export class Editor {
  readonly #analysis: Analysis;
  readonly #names: Names;
  readonly #insertions = new Insertions();
  readonly #blocks = new Set<Fn>();

  constructor(analysis: Analysis, names: Names) {
    this.#analysis = analysis;
    this.#names = names;
  }

  edit(
    plans: readonly TaskPlan[],
    resumePoints: readonly ResumePlan[],
    layout: Layout,
    marks: readonly MarkPlan[] = [],
    stretches: readonly StretchPlan[] = [],
  ): Map<ts.SourceFile, MagicString> {
    const assigned = new Set(plans.flatMap((plan) => [...plan.assigned, ...plan.reassigned]));
    const sent = new Set([
      ...plans.flatMap(({ info }) => info.variables),
      ...[...resumePoints, ...stretches].flatMap(({ info }) => info.variables),
    ]);
    for (const type of this.#names.classes.keys) this.#registerClass(type);
    for (const id of sent) this.#registerVariable(id, assigned.has(this.#names.variables.keys[id]));
    for (const id of new Set(plans.flatMap(({ info }) => [...(info.packages ?? []), ...(info.locals ?? [])])))
      registerRoot(id, { analysis: this.#analysis, names: this.#names }, layout, this.#insertions);
    for (const plan of plans) this.#addPrologue(plan);
    for (const [id, { node }] of marks.entries())
      if (ts.isStatement(node)) this.#insertions.wrapStatement(node, `$ss.watch?.at(${id}); `);
    for (const scope of new Set(resumePoints.map((resumePoint) => resumePoint.scope)))
      this.#addResumePoints(
        scope,
        resumePoints.filter((resumePoint) => resumePoint.scope === scope),
        stretches,
      );
    for (const [id, { node }] of marks.entries())
      if (!ts.isStatement(node)) this.#insertions.wrap(node, `($ss.watch?.at(${id}), `, ')');
    this.#addExits();
    registerFunctions(this.#names, this.#insertions);
    for (const { id, node } of this.#analysis.settings.values())
      this.#insertions.wrapStatement(node, '', `; $ss.setting(${id});`);
    showOriginalText(this.#analysis, this.#insertions);
    return new Map([
      ...linkImporters(this.#analysis.symbols.files, this.#insertions.files, layout),
      ...this.#insertions.files.map((file): [ts.SourceFile, MagicString] => {
        const link = JSON.stringify(layout.linkSpecifier(file));
        const header = layout.isCommonJs(file)
          ? `const { $ss } = require(${link}); `
          : `import { $ss } from ${link}; `;
        return [file, this.#insertions.apply(file, header)];
      }),
    ]);
  }

  /** Puts statements round the body of a function, which becomes a block if it is an expression. */
  #wrapBody(scope: Scope, before: string, after = ''): void {
    const body = ts.isSourceFile(scope) ? scope : scope.body;
    if (ts.isSourceFile(body) || ts.isBlock(body)) return this.#insertions.wrapInside(body, before, after);
    if (!this.#blocks.has(scope as Fn)) this.#insertions.wrap(body, '{ ', ' }');
    this.#blocks.add(scope as Fn);
    this.#insertions.wrap(body, before, after);
  }

  #finishBody(scope: Scope): void {
    if (this.#blocks.has(scope as Fn)) this.#insertions.wrap((scope as Fn).body, 'return (', ');');
  }

  #addPrologue(plan: TaskPlan): void {
    const { id, annotation, receiver, parameters, captured, assigned, reassigned, locals, info } = plan;
    const node = annotation.node as Fn;
    const name = (symbol: ts.Symbol): string => this.#names.declared(symbol)!;
    const setter = (symbol: ts.Symbol): string => `($ss_value) => { ${name(symbol)} = $ss_value; }`;
    const setters = assigned.filter((symbol) => captured.includes(symbol)).map(setter);
    const rewinders = captured.map((symbol) => (reassigned.includes(symbol) ? setter(symbol) : ''));
    const insists = info.retries !== undefined || info.timeoutMs !== undefined;
    const ownLocals = locals.filter((symbol) => !this.#names.isShared(symbol)).map(name);
    const readLocals = `() => [${ownLocals.join(', ')}]`;
    const surroundings = [
      ownLocals.length > 0 && `locals: ${readLocals}`,
      captured.length > 0 && `captured: () => [${captured.map(name).join(', ')}]`,
      setters.length > 0 && `setters: [${setters.join(', ')}]`,
      rewinders.some(Boolean) && `rewinders: [${rewinders.join(', ')}]`,
      annotation.files.length > 0 && `paths: () => ${pathTags(annotation.files, ({ text }) => `(${text})`)}`,
      annotation.requires && `requires: () => ${partsOf(annotation.requires.text)}`,
    ].filter(Boolean);
    const self = typeof receiver === 'string' ? receiver : `this === ${receiver.name!.text}`;
    const retire = `$ss.retire(${id}, [${[self, ...parameters.map(name)].join(', ')}]${surroundings.length > 0 ? `, { ${surroundings.join(', ')} }` : ''})`;
    const asks = insists ? retire : `$ss.active && ${retire}`;
    const prologue = isAsync(node)
      ? `for (let $ss_done = ${asks}; $ss_done; $ss_done = (await $ss_done)()) if ($ss_done === true) return $ss.result; `
      : `if (${asks}) return $ss.result; `;
    const hasLocals = info.locals !== undefined || ownLocals.length > 0;
    if (!isAsync(node) && !hasLocals && !this.#callsTasks(node)) return this.#watchReturns(node, prologue);
    const enter = 'const $ss_body = $ss.watch?.enter();';
    if (this.#redeclares(node, parameters)) this.#wrapBody(node, `${prologue}${enter} ${LEAVE} `);
    else if (hasLocals) {
      const follow = `const $ss_followed = $ss.followLocals(${id}, ${readLocals});`;
      this.#wrapBody(
        node,
        `${prologue}${follow} ${enter} try { `,
        ` } finally { ${LEAVE} $ss_followed?.(); }`,
      );
    } else this.#wrapBody(node, `${prologue}${enter} try { `, ` } finally { ${LEAVE} }`);
    this.#finishBody(node);
  }

  #callsTasks(task: Fn): boolean {
    const { drivers, effects } = this.#analysis;
    // Once the summary is complete, a recursive call shows among the others.
    effects.summaryOf(task);
    return [...effects.of(task.body).calls].some((fn) => drivers.tasks.has(fn) || drivers.isDriver(fn));
  }

  /** V8 optimises the loops in a `try` less well, by up to three times. So the monitor is left to infer a throw. */
  #watchReturns(task: Fn, prologue: string): void {
    const insertions = this.#insertions;
    const { body } = task;
    this.#wrapBody(
      task,
      `${prologue}const $ss_body = $ss.watch?.enter(true); `,
      ts.isBlock(body) ? `; ${LEAVE} ` : '',
    );
    this.#finishBody(task);
    const report = (value: ts.Node): void => insertions.wrap(value, ' $ss.left($ss_body, (', '))');
    if (!ts.isBlock(body)) return report(body);
    for (const exit of findOwn(body, ts.isReturnStatement)) {
      const value = exit.expression;
      if (value === undefined || ts.isIdentifier(value) || isLiteral(value)) {
        insertions.wrapStatement(exit, `${LEAVE} `);
        continue;
      }
      report(value);
      // A next line that starts with a bracket cannot continue `n++` or `x as T`, but it would continue a call.
      if (value.end === exit.end) insertions.wrap(exit, '', ';');
    }
  }

  #addResumePoints(
    scope: Scope,
    resumePoints: readonly ResumePlan[],
    stretches: readonly StretchPlan[],
  ): void {
    const insertions = this.#insertions;
    const loops = [...new Set(resumePoints.flatMap(({ node }) => iterationsAround(node)))];
    const variables = [
      '$ss_epoch',
      ...loops.flatMap((_, index) => [`$ss_source${index}`, `$ss_round${index}`]),
    ];
    // The calls of an async or queued callback may come after the function has returned.
    const { drivers } = this.#analysis;
    const outlived =
      drivers.queuesCalls(scope) ||
      drivers.sitesIn(scope).some(({ target }) => isAsync(target) && drivers.isDriver(target));
    const leaves =
      !ts.isSourceFile(scope) && !ts.isConstructorDeclaration(scope) && !outlived && !this.#redeclares(scope);
    this.#wrapBody(
      scope,
      `let ${variables.join(', ')}; ${leaves ? 'try { ' : ''}`,
      leaves ? ' } finally { if ($ss_epoch) $ss.leave($ss_epoch); }' : '',
    );
    for (const [index, loop] of loops.entries()) {
      insertions.wrap(sourceOf(loop).node, `($ss_round${index} = 0, $ss_source${index} = `, ')');
      insertions.wrap(loop.statement, `{ $ss_round${index}++; `, ' }');
    }
    for (const { id, node, sendsThis, locals } of resumePoints) {
      const rounds = iterationsAround(node).flatMap((loop) => [
        `$ss_source${loops.indexOf(loop)}`,
        `$ss_round${loops.indexOf(loop)}`,
      ]);
      const state = [
        sendsThis ? 'this' : 'undefined',
        ...rounds,
        ...locals.map((symbol) => this.#names.declared(symbol)),
      ];
      // Reading a variable throws if it has not been initialised yet.
      const start = `if ($ss.due(${id}${isLoop(node) || ts.isLabeledStatement(node) ? ', true' : ''})) try { $ss_epoch = $ss.startEpoch(${id}, [${state.join(', ')}]); } catch {} `;
      if (ts.isStatement(node)) insertions.wrapStatement(node, start);
      else insertions.wrap(node, start);
      const stretch = stretches.find((plan) => plan.node === node);
      if (stretch) markStretch(stretch, insertions);
    }
    this.#finishBody(scope);
  }

  /** Whether a function shares its name with a variable or a parameter, which in a block would mean something else. */
  #redeclares(scope: Scope, parameters: readonly ts.Symbol[] = []): boolean {
    const functions = statementsOf(scope).filter(ts.isFunctionDeclaration);
    const variables = statementsOf(scope).flatMap((top) => findOwn(top, ts.isVariableDeclaration));
    const names = [
      ...variables.flatMap(({ name }) => boundNames(name)).map(({ text }) => text),
      ...parameters.map(({ name }) => name),
    ];
    return functions.some(({ name }) => name !== undefined && names.includes(name.text));
  }

  /** Where the program leaves calls that the scout has issued unmade. */
  #addExits(): void {
    const { drivers, annotations } = this.#analysis;
    for (const loop of annotations.speculated) {
      let statement: ts.Node = loop;
      while (ts.isLabeledStatement(statement.parent)) statement = statement.parent;
      if (drivers.bears(loop)) this.#insertions.wrap(statement, 'try { ', ' } finally { $ss.endEpoch(); }');
    }
    for (const statement of drivers.scopes
      .flatMap(statementsOf)
      .flatMap((top) => findOwn(top, ts.isTryStatement))) {
      if (!statement.catchClause || !drivers.bears(statement.tryBlock)) continue;
      this.#insertions.wrapInside(
        statement.catchClause.block,
        `$ss.caught(${this.#names.bitOf(statement)}); `,
      );
    }
  }

  #registerVariable(id: number, isAssigned: boolean): void {
    const symbol = this.#names.variables.keys[id];
    const declaration = this.#analysis.symbols.declarationOf(symbol)!;
    const declared = this.#names.declared(symbol);
    if (ts.isExportAssignment(declaration))
      return this.#insertions.wrap(declaration.expression, `$ss.keep(${id}, `, ')');
    if (declared === undefined || ts.isExportSpecifier(declaration)) return;
    // A closure would move it out of a register, which costs the program's top-level loops a tenth.
    if (isLoneConstant(declaration))
      return this.#insertions.wrap(declaration.parent.parent, '', `; $ss.keep(${id}, ${declared});`);
    const isField = ts.isPropertyDeclaration(declaration);
    const name = !isField
      ? declared
      : ts.isStringLiteral(declaration.name)
        ? `this[${declaration.name.getText()}]`
        : `this.${declared}`;
    const call = `$ss.variable(${id}, () => ${name}${isAssigned ? `, ($ss_value) => { ${name} = $ss_value; }` : ''}); `;
    if (isField) return this.#addMember(declaration.parent, `static { ${call}}`);
    const holder = ts.findAncestor(
      declaration.parent,
      (node) => ts.isSourceFile(node) || ts.isModuleBlock(node),
    );
    this.#insertions.wrapInside(holder as ts.SourceFile | ts.ModuleBlock, call);
  }

  #addMember(type: ts.ClassLikeDeclaration, member: string): void {
    this.#insertions.wrapRange(type.getSourceFile(), type.members.pos, type.end - 1, ` ${member}`, '');
  }

  #registerClass(type: ts.ClassLikeDeclaration): void {
    const { callees } = this.#analysis;
    this.#addMember(type, registration(type, this.#names.classes.of(type), this.#analysis));
    const isBlanked = this.#names.classes.keys.some(
      (other) => callees.lineageOf(other).includes(type) && isBlankable(other, this.#analysis),
    );
    if (!isBlanked) return;
    const constructor = constructorIn(type);
    if (constructor && isFn(constructor)) this.#wrapBody(constructor, `${blankExit(type)} `);
    for (const field of type.members.filter(ts.isPropertyDeclaration)) {
      if (!isStatic(field) && initialiserDoesWork(field))
        this.#insertions.wrap(field.initializer!, '$ss.blanking ? undefined : (', ')');
    }
  }
}
