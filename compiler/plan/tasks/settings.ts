import { IMPLICIT_MEMBERS } from '../../analysis/builtins.js';
import type { SettingStatement } from '../../analysis/set-up.js';
import { boundNames } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Copier } from '../module/copier.js';
import type { Reach } from '../module/part.js';
import type { SettingPlan } from './types.js';

export function affects({ packages, locals, patches }: SettingStatement, reach: Reach): boolean {
  const isNoticed = (name: string): boolean =>
    name === '' || IMPLICIT_MEMBERS.has(name) || reach.has(`name:${name}`) || reach.has('any-package');
  return (
    [...locals].some((symbol) => reach.variables.has(symbol)) ||
    [...packages].some((module) => reach.has(`module:${module}`)) ||
    patches.some(isNoticed)
  );
}

export function planSetting(setting: SettingStatement, copier: Copier): SettingPlan {
  const { id, node, copies, values, awaits, locals } = setting;
  const { analysis, numbers } = copier.side;
  const { symbols } = analysis;
  const own = ts.isVariableStatement(node) ? [...copies, ...node.declarationList.declarations] : copies;
  const variables = own.flatMap(({ name }) => boundNames(name)).map((name) => symbols.named(name)!);
  for (const variable of [...variables, ...values.keys()]) copier.bound.add(variable);
  const localAt = new Map(
    [...locals].map((each) => [symbols.declarationOf(each) as ts.VariableDeclaration, each]),
  );
  const rank = (declaration: ts.Node): number => symbols.rankOf(declaration.getSourceFile());
  const steps = [...own, ...localAt.keys()]
    .sort((a, b) => rank(a) - rank(b) || a.pos - b.pos)
    .map((declaration): SettingPlan['steps'][number] => {
      const { name, initializer } = declaration;
      const symbol = localAt.get(declaration);
      const target = symbol ? copier.name(symbol, declaration) : copier.target(name);
      // The initialiser of a `@local` variable is copied again, so that it sees the copies of constants.
      const value = initializer && copier.copy(initializer);
      return symbol
        ? { kind: 'local', symbol, value, id: numbers.variables.of(symbol) }
        : { kind: 'assign', target, value };
    });
  return {
    id,
    node,
    variables: variables.filter((symbol) => !values.has(symbol)),
    values,
    awaits,
    steps,
    statement: ts.isVariableStatement(node) ? undefined : copier.copy(node),
  };
}
