// The main program and the task module are bundled apart, and a bundler names the variables of each in its own way.
import type { Scope, Variable } from 'eslint-scope';
import type * as ES from 'estree';

const SPELLING = new Set(['start', 'end', 'range', 'raw', 'shorthand']);

/** Gives the syntax of a script's functions, with numbers for its variables. */
export class Outlines {
  readonly #scopes: readonly Scope[];
  #variables: Map<unknown, Variable> | undefined;

  constructor(scopes: readonly Scope[]) {
    this.#scopes = scopes;
  }

  of(node: ES.Node): () => string {
    let outline: string | undefined;
    return () => (outline ??= this.#write(node));
  }

  #write(node: ES.Node): string {
    const variables = (this.#variables ??= variablesByIdentifier(this.#scopes));
    const numbers = new Map<Variable | string, number>();
    // One copy of a function may be declared, and the other assigned.
    const type = node.type.replace(/Declaration|Expression/, '');
    return JSON.stringify({ ...node, type, id: undefined }, (key, value: unknown) => {
      if (SPELLING.has(key)) return undefined;
      const variable = variables.get(value) ?? otherNameOf(key, value as ES.Node | null);
      if (variable === undefined) return typeof value === 'bigint' ? `${value}n` : value;
      if (!numbers.has(variable)) numbers.set(variable, numbers.size);
      return numbers.get(variable);
    });
  }
}

/**
 * A worker's copy of sloppy code has `catch (e) { if (...) $ss.refuse(...); { ... } }`. It does what the program's
 * does, or gives the call up, so the check is no part of its outline.
 */
export function removeCatchChecks(node: ES.Node): void {
  const [check, block, other] = node.type === 'CatchClause' ? node.body.body : [];
  if (node.type === 'CatchClause' && !other && block?.type === 'BlockStatement' && isRefusal(check)) {
    node.body = block;
    if (node.param?.type === 'Identifier' && node.param.name === '$ss_caught') node.param = null;
  }
  for (const child of Object.values(node).flat() as (ES.Node | null)[])
    if (typeof child?.type === 'string') removeCatchChecks(child);
}

function isRefusal(statement: ES.Statement): boolean {
  const action = statement.type === 'IfStatement' ? statement.consequent : undefined;
  const call = action?.type === 'ExpressionStatement' ? action.expression : undefined;
  const callee = call?.type === 'CallExpression' ? call.callee : undefined;
  return callee?.type === 'MemberExpression' && (callee.object as ES.Identifier).name === '$ss';
}

/** A minifier renames labels and private names too. */
function otherNameOf(key: string, node: ES.Node | null): string | undefined {
  if (node?.type === 'PrivateIdentifier') return `#${node.name}`;
  return key === 'label' && node?.type === 'Identifier' ? node.name : undefined;
}

function variablesByIdentifier(scopes: readonly Scope[]): Map<unknown, Variable> {
  const found = new Map<unknown, Variable>();
  for (const variable of scopes.flatMap(({ variables }) => variables)) {
    for (const identifier of variable.identifiers) found.set(identifier, variable);
    for (const { identifier } of variable.references) found.set(identifier, variable);
  }
  return found;
}
