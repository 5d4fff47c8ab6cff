// Part of the bundle with the parser.
import type { Scope, Variable } from 'eslint-scope';
import type * as ES from 'estree';
import type { Link, ScriptFacts } from './scopes.js';

const nameOf = (node: ES.Identifier | ES.Literal): string =>
  'name' in node ? node.name : String(node.value);

/** Empty unless the variable follows an export of another module. */
export function linkOf(name: string, { defs: [definition] }: Variable): Link[] {
  if (definition?.type !== 'ImportBinding' || definition.node.type === 'ImportNamespaceSpecifier') return [];
  const { node, parent } = definition;
  return [[name, String(parent.source.value), 'imported' in node ? nameOf(node.imported) : 'default']];
}

export function describeExports(
  { body }: ES.Program,
  top: Scope,
  mayChange: (variable: Variable) => boolean,
): Pick<ScriptFacts, 'assignedExports' | 'passesOn'> {
  const [assignedExports, passesOn]: [string[], Link[]] = [[], []];
  const note = (name: string, variable: Variable): void => {
    if (mayChange(variable)) assignedExports.push(name);
    passesOn.push(...linkOf(name, variable));
  };
  const declared = new Map<unknown, ES.Node>();
  for (const statement of body) {
    if (statement.type === 'ExportAllDeclaration' && !statement.exported)
      passesOn.push(['*', String(statement.source.value), '*']);
    if ('declaration' in statement && statement.declaration) declared.set(statement.declaration, statement);
    if (statement.type !== 'ExportNamedDeclaration') continue;
    for (const { local, exported } of statement.specifiers) {
      if (statement.source) passesOn.push([nameOf(exported), String(statement.source.value), nameOf(local)]);
      else note(nameOf(exported), top.set.get(nameOf(local))!);
    }
  }
  for (const variable of top.variables) {
    for (const { node, parent } of variable.defs) {
      const statement = declared.get(node) ?? declared.get(parent);
      if (statement)
        note(statement.type === 'ExportDefaultDeclaration' ? 'default' : variable.name, variable);
    }
  }
  return { assignedExports, passesOn };
}
