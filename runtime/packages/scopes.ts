// Which outer variables each function of a script uses. This is bundled with its own parser, since a task may use acorn too.
import { parse } from 'acorn';
import { analyze, type Reference, type Scope } from 'eslint-scope';
import type * as ES from 'estree';

/** The text of one function, method or class. */
export interface FunctionFacts {
  readonly start: number;
  readonly end: number;
  /** The names that it uses and does not declare. */
  readonly free: readonly string[];
  /** Those of them that some code assigns. */
  readonly assigned: readonly string[];
  readonly imported: readonly string[];
  /** Functions with one number see the same variables. It is -1 where each may have its own. */
  readonly home: number;
  /** For an arrow that uses `this`: the text of the class or function that it is taken from. */
  readonly owner?: readonly [start: number, end: number] | undefined;
  /** The inspector shows no variable that an `import()` of a package gives. */
  readonly importsLate?: true | undefined;
}

export interface ScriptFacts {
  readonly functions: readonly FunctionFacts[];
  /** The globals and properties that it names, and `node:` with each module that it requires. */
  readonly names: readonly string[];
  readonly assignsExports: boolean;
}

/** So large a function is a bundle's wrapper. That it has run only once is checked as its functions are met. */
const WRAPPER_FUNCTIONS = 32;
const LONGEST_NAME = 40;

type Node = ES.Node & { start: number; end: number };

function isAssignment(reference: Reference): boolean {
  return reference.isWrite() && !reference.init;
}

/** What the scopes do not show. `texts` has the node whose text a method's `toString` gives. */
class Syntax {
  readonly names = new Set<string>();
  readonly texts = new Map<ES.Node, Node>();
  readonly owners = new Map<ES.Node, Node>();
  readonly lateImporters = new Set<ES.Node>();
  readonly exported = new Set<string>();
  readonly #functions: Node[] = [];

  visit(node: Node): void {
    const opens = /Function|^Class(Declaration|Expression)$/.test(node.type);
    if (opens) this.#functions.push(node);
    this.#note(node);
    for (const value of Object.values(node) as (Node | Node[] | null)[]) {
      if (Array.isArray(value)) for (const child of value) child?.type && this.visit(child);
      else if (value?.type) this.visit(value);
    }
    if (opens) this.#functions.pop();
  }

  #note(node: Node): void {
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
    else if (node.type === 'ExportSpecifier') this.exported.add((node.local as ES.Identifier).name);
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

/** Throws if the script cannot be parsed. */
export function describeScript(source: string, isModule: boolean): ScriptFacts {
  const sourceType = isModule ? 'module' : 'commonjs';
  const tree = parse(source, { ecmaVersion: 'latest', sourceType, ranges: true }) as Node & ES.Program;
  const { scopes } = analyze(tree, {
    ecmaVersion: 2026,
    sourceType,
    optimistic: true,
    fallback: 'iteration',
  });
  const syntax = new Syntax();
  syntax.visit(tree);
  const top = scopes[1];
  const unresolved = scopes[0].through;
  const assignedGlobals = new Set(unresolved.filter(isAssignment).map(({ identifier }) => identifier.name));
  for (const { identifier } of unresolved) syntax.names.add(identifier.name);
  const evaluates = scopes.some(
    ({ type, directCallToEvalScope }) => directCallToEvalScope || type === 'with',
  );

  // A function that is suspended may come to a declaration later.
  const isAssigned = ({ resolved, identifier }: Reference): boolean => {
    if (resolved === null) return assignedGlobals.has(identifier.name);
    if (!verdicts.has(resolved)) {
      const writes = resolved.references.filter((use) => use.isWrite());
      const { async, generator } = resolved.scope.variableScope.block as ES.Function;
      const isLate = Boolean(async) || Boolean(generator);
      verdicts.set(resolved, writes.some(isAssignment) || (isLate && writes.length > 0));
    }
    return verdicts.get(resolved)!;
  };
  const verdicts = new Map<object, boolean>();

  const homes = new Map<Scope, number>([[top, 0]]);
  const functions: FunctionFacts[] = [];
  for (const scope of scopes.slice(2)) {
    const outer = scope.upper!.type === 'function-expression-name' ? scope.upper!.upper! : scope.upper!;
    const isOnce =
      scope.type === 'class' || (scope.type === 'function' && scope.childScopes.length >= WRAPPER_FUNCTIONS);
    if (isOnce && homes.has(outer)) homes.set(scope, homes.size);
    if (scope.type !== 'function' && scope.type !== 'class') continue;
    const { start, end } = syntax.texts.get(scope.block) ?? (scope.block as Node);
    const namesOf = (references: readonly Reference[]): string[] => [
      ...new Set(references.map(({ identifier }) => identifier.name)),
    ];
    const words = evaluates ? [...new Set(visibleFrom(outer))] : undefined;
    const owner = syntax.owners.get(scope.block);
    functions.push({
      start: start + (/^static\s+(?!\()/.exec(source.slice(start, start + LONGEST_NAME))?.[0].length ?? 0),
      end,
      free: words ?? namesOf(scope.through),
      assigned: words ?? namesOf(scope.through.filter(isAssigned)),
      imported: namesOf(scope.through.filter(({ resolved }) => resolved?.defs[0]?.type === 'ImportBinding')),
      home: homes.get(outer) ?? -1,
      owner: owner && [owner.start, owner.end],
      importsLate: syntax.lateImporters.has(scope.block) || undefined,
    });
  }
  const isExported = ({ name, defs }: Scope['variables'][number]): boolean =>
    syntax.exported.has(name) ||
    tree.body.some(
      (statement) =>
        'declaration' in statement &&
        ([defs[0]?.node, defs[0]?.parent] as unknown[]).includes(statement.declaration),
    );
  const assignsExports =
    isModule &&
    top.variables.some((variable) => variable.references.some(isAssignment) && isExported(variable));
  return { functions, names: [...syntax.names], assignsExports };
}

function visibleFrom(scope: Scope | null): string[] {
  return scope ? [...scope.variables.map(({ name }) => name), ...visibleFrom(scope.upper)] : [];
}
