// Which outer variables each function of a script uses. This is bundled with its own parser, since a task may use acorn too.
import { parse } from 'acorn';
import { analyze, type Reference, type Scope, type Variable } from 'eslint-scope';
import type * as ES from 'estree';
import { describeExports, linkOf } from './exports.js';
import { Outlines, removeCatchChecks } from './outlines.js';

export { hasOnlyPrivateSteps } from './private-names.js';
export { findCallStatements } from './statements.js';

/** A name that stands for what another module exports. With `export *`, both names are `*`. */
export type Link = readonly [name: string, specifier: string, exported: string];

/** The text of one function, method or class. */
export interface FunctionFacts {
  readonly start: number;
  readonly end: number;
  /** The names that it uses and does not declare. */
  readonly free: readonly string[];
  /** Those of them that may still be assigned, each with the `home` that declares it. */
  readonly assigned: readonly (readonly [name: string, home: number])[];
  /** Those that are another module's. */
  readonly imported: readonly Link[];
  /** Functions with one number see the same variables. It is -1 where each may have its own. */
  readonly home: number;
  /** It lies deeper than its home, so there may be many of it, but it uses no variable in between. */
  readonly isNested?: true | undefined;
  /** In a home that may run again: the variable that holds this run's copy of it, and never anything else. */
  readonly declaredAs?: string | undefined;
  /** For an arrow that uses `this`: the text of the class or function that it is taken from. */
  readonly owner?: readonly [start: number, end: number] | undefined;
  /** The inspector shows no variable that an `import()` of a package gives. */
  readonly importsLate?: true | undefined;
  /** Outside packages, its code as it is in any bundle. It is found when it is first asked for. */
  readonly outline?: (() => string) | undefined;
}

export interface ScriptFacts {
  readonly functions: readonly FunctionFacts[];
  /** The globals and properties that it names, and `node:` with each module that it requires. */
  readonly names: readonly string[];
  /** The homes that one run of the script may enter more than once, as it does a factory. */
  readonly repeatable: readonly number[];
  /** The exports that it may still assign. */
  readonly assignedExports: readonly string[];
  /** The exports that are other modules'. */
  readonly passesOn: readonly Link[];
}

/** So large a function is a bundle's wrapper, if it is called where it stands. */
const WRAPPER_FUNCTIONS = 32;
const FACTORY_FUNCTIONS = 4;
const LONGEST_NAME = 40;
const LONGEST_UMD_HEADER = 2000;

type ScopeNode = ES.Node & { start: number; end: number };

/** What the scopes do not show. `texts` has the node whose text a method's `toString` gives. */
class Syntax {
  readonly names = new Set<string>();
  readonly texts = new Map<ES.Node, ScopeNode>();
  readonly owners = new Map<ES.Node, ScopeNode>();
  readonly lateImporters = new Set<ES.Node>();
  /** The functions that are called where they stand, and the factories that a UMD header is given. */
  readonly calledOnce = new Set<ES.Node>();
  readonly #functions: ScopeNode[] = [];
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  visit(node: ScopeNode): void {
    const opens = /Function|^Class(Declaration|Expression)$/.test(node.type);
    if (opens) this.#functions.push(node);
    this.#note(node);
    if (node.type === 'CallExpression') this.#noteCall(node);
    for (const value of Object.values(node) as (ScopeNode | ScopeNode[] | null)[]) {
      if (Array.isArray(value)) {
        for (const child of value) if (child?.type) this.visit(child);
      } else if (value?.type) this.visit(value);
    }
    if (opens) this.#functions.pop();
  }

  #note(node: ScopeNode): void {
    if (node.type === 'MemberExpression' && node.property.type === 'Identifier' && !node.computed)
      this.names.add(node.property.name);
    else if (node.type === 'Literal' && typeof node.value === 'string' && node.value.length <= LONGEST_NAME)
      this.names.add(node.value);
    else if (node.type === 'ObjectPattern') {
      for (const part of node.properties)
        if (part.type === 'Property' && part.key.type === 'Identifier') this.names.add(part.key.name);
    } else if (node.type === 'CallExpression' && (node.callee as ES.Identifier).name === 'require') {
      const { value } = (node.arguments[0] ?? {}) as ES.Literal;
      if (typeof value === 'string') this.names.add(`node:${value.replace(/^node:|\/.*/g, '')}`);
    } else if (
      node.type === 'MethodDefinition' ||
      (node.type === 'Property' && (node.method || node.kind !== 'init'))
    )
      this.texts.set(node.value, node);
    else if (node.type === 'ThisExpression' || node.type === 'Super') this.#noteThis();
    else if (
      node.type === 'ImportExpression' &&
      !String((node.source as ES.Literal).value).startsWith('node:')
    )
      for (const fn of this.#functions) this.lateImporters.add(fn);
  }

  #noteCall({ callee, arguments: given }: ES.CallExpression): void {
    const isCall = callee.type === 'MemberExpression' && (callee.property as ES.Identifier).name === 'call';
    const fn = isCall ? callee.object : callee;
    if (fn.type !== 'ArrowFunctionExpression' && (fn.type !== 'FunctionExpression' || fn.id)) return;
    this.calledOnce.add(fn);
    const { start, end } = fn as ScopeNode;
    if (end - start < LONGEST_UMD_HEADER && this.#source.slice(start, end).includes('define.amd'))
      for (const factory of given) this.calledOnce.add(factory);
  }

  #noteThis(): void {
    const functions = this.#functions;
    const at = functions.findLastIndex(({ type }) => type !== 'ArrowFunctionExpression');
    if (at < 0) return;
    const isMember = this.texts.get(functions[at])?.type === 'MethodDefinition';
    const owner = isMember ? functions[at - 1] : (this.texts.get(functions[at]) ?? functions[at]);
    for (const arrow of functions.slice(at + 1)) this.owners.set(arrow, owner);
  }
}

/** Throws if the script cannot be parsed. The functions of a package are taken not to be running when they are read. */
export function describeScript(source: string, isModule: boolean, isPackage: boolean): ScriptFacts {
  const sourceType = isModule ? 'module' : 'commonjs';
  const tree = parse(source, { ecmaVersion: 'latest', sourceType, ranges: true }) as ScopeNode & ES.Program;
  if (!isPackage && source.includes('$ss.refuse')) removeCatchChecks(tree);
  const { scopes } = analyze(tree, {
    ecmaVersion: 2026,
    sourceType,
    optimistic: true,
    fallback: 'iteration',
  });
  const syntax = new Syntax(source);
  syntax.visit(tree);
  const top = scopes[1];
  const unresolved = scopes[0].through;
  const assignedGlobals = new Set(
    unresolved.filter((use) => use.isWrite()).map(({ identifier }) => identifier.name),
  );
  for (const { identifier } of unresolved) syntax.names.add(identifier.name);
  const evaluates = scopes.some(
    ({ type, directCallToEvalScope }) => directCallToEvalScope || type === 'with',
  );

  const verdicts = new Map<Variable, boolean>();
  const mayChange = (variable: Variable): boolean => {
    if (!verdicts.has(variable)) {
      const { variableScope } = variable.scope;
      const { async, generator } = variableScope.block as ES.Function;
      // A function that is running or suspended may yet come to an assignment of its own, or to a declaration.
      const hasEnded = isPackage && !async && !generator;
      const isToCome = (use: Reference): boolean =>
        use.isWrite() && (use.from.variableScope !== variableScope || !hasEnded);
      verdicts.set(variable, variable.references.some(isToCome));
    }
    return verdicts.get(variable)!;
  };

  const homes = new Map<Scope, number>([[top, 0]]);
  const repeatable: number[] = [];
  const runsOnce = (scope: Scope): boolean => homes.has(scope) && !repeatable.includes(homes.get(scope)!);
  const singleHomeAround = (scope: Scope): number =>
    runsOnce(scope) ? homes.get(scope)! : singleHomeAround(scope.upper!);
  const outlines = isPackage || evaluates ? undefined : new Outlines(scopes);
  const functions: FunctionFacts[] = [];
  for (const scope of scopes.slice(2)) {
    const outer = scope.upper!.type === 'function-expression-name' ? scope.upper!.upper! : scope.upper!;
    const isHome =
      scope.type === 'class' || (scope.type === 'function' && scope.childScopes.length >= FACTORY_FUNCTIONS);
    if (isHome && homes.has(outer)) {
      const isWrapper = scope.childScopes.length >= WRAPPER_FUNCTIONS && syntax.calledOnce.has(scope.block);
      const isOnce = scope.type === 'class' || isWrapper;
      if (!isOnce || repeatable.includes(homes.get(outer)!)) repeatable.push(homes.size);
      homes.set(scope, homes.size);
    }
    if (scope.type !== 'function' && scope.type !== 'class') continue;
    const { start, end } = syntax.texts.get(scope.block) ?? (scope.block as ScopeNode);
    const uses = new Map(scope.through.map(({ identifier, resolved }) => [identifier.name, resolved]));
    for (const name of evaluates ? visibleFrom(outer) : []) uses.set(name, null);
    const assigned = [...uses].flatMap(([name, variable]): [string, number][] => {
      if (variable) return mayChange(variable) ? [[name, homes.get(variable.scope) ?? -1]] : [];
      return evaluates || assignedGlobals.has(name) ? [[name, -1]] : [];
    });
    const imported = [...uses].flatMap(([name, variable]) => (variable ? linkOf(name, variable) : []));
    const isNested =
      !runsOnce(outer) &&
      !evaluates &&
      [...uses.values()].every((variable) => !variable || runsOnce(variable.scope));
    const owner = syntax.owners.get(scope.block);
    functions.push({
      start: start + (/^static\s+(?!\()/.exec(source.slice(start, start + LONGEST_NAME))?.[0].length ?? 0),
      end,
      free: [...uses.keys()],
      assigned,
      imported,
      home: isNested ? singleHomeAround(outer) : (homes.get(outer) ?? -1),
      isNested: isNested || undefined,
      declaredAs: homes.has(outer) && !runsOnce(outer) ? holderOf(scope.block, outer)?.name : undefined,
      owner: owner && [owner.start, owner.end],
      importsLate: syntax.lateImporters.has(scope.block) || undefined,
      outline: outlines?.of(scope.block),
    });
  }
  const exported = describeExports(tree, top, (variable) => evaluates || mayChange(variable));
  return { functions, names: [...syntax.names], repeatable, ...exported };
}

/** V8 keeps only the variables that some inner function uses. */
function holderOf(fn: ES.Node, scope: Scope): Variable | undefined {
  return scope.variables.find(
    ({ defs, references }) =>
      defs.length === 1 &&
      (defs[0].type === 'Variable'
        ? defs[0].node.init === fn
        : defs[0].type !== 'Parameter' && defs[0].node === fn) &&
      references.some((use) => use.from.variableScope !== scope.variableScope) &&
      references.every((use) => !use.isWrite() || use.writeExpr === fn),
  );
}

function visibleFrom(scope: Scope | null): string[] {
  return scope ? [...scope.variables.map(({ name }) => name), ...visibleFrom(scope.upper)] : [];
}
