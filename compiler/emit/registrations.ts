// The code by which every thread tells the runtime of its classes, functions and roots of packages' state.
import type { Portable } from '../analysis/function-values.js';
import type { ClassRegistration, RootPlan } from '../plan/module/types.js';
import { heritageOf, isStatic, nameOfMember } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Names } from './names.js';

/** The text that goes before and after a node. */
export type Wrapping = readonly [string, string];

type Naming = (symbol: ts.Symbol) => string | undefined;

/** The first member of the class. */
export function registerClass({ id, isBlankable, privateFields }: ClassRegistration): string {
  const fields = privateFields ?? [];
  const read = `($ss_of) => [${fields.map((field) => `$ss_of.${field}`).join(', ')}]`;
  const write = `($ss_of, $ss_values) => { ${fields.map((field, index) => `$ss_of.${field} = $ss_values[${index}];`).join(' ')} }`;
  const privates = privateFields
    ? `{ names: ${JSON.stringify(fields)}, read: ${read}, write: ${write} }`
    : 'undefined';
  return `static { $ss.register(${id}, this, ${isBlankable}, ${privates}); }`;
}

/** For a class that is written as a function, once it has all its members. */
export function registerConstructor(id: number, name: string): string {
  return `$ss.registerConstructor(${id}, ${name});`;
}

/** The first statement of its constructor. */
export function blankExit(type: ts.ClassLikeDeclaration): string {
  return heritageOf(type) ? 'if ($ss.blanking) { super(); return; }' : 'if ($ss.blanking) return;';
}

/** What a copy of a function calls this `exports` or `module.exports`. */
export function exportsName(use: ts.Node): string {
  return `$ss_${use.getText().replace('.', '_')}`;
}

/** The call that registers a function, to go round its value or its object literal. */
export function registerFunction(
  { id, key, captured, capturesThis, exportsUses }: Portable,
  nameOf: Naming,
  { sent }: Names,
): Wrapping {
  const method = key === undefined ? 'add(' : `addAt(${JSON.stringify(key)}, `;
  const values = [
    ...captured.map((symbol) => sent(symbol, nameOf(symbol))),
    ...(capturesThis ? ['this'] : []),
    ...new Set(exportsUses.map((use) => use.getText())),
  ];
  const read = values.length > 0 ? `() => [${values.join(', ')}]` : 'undefined';
  return [`$ss.functions.${method}'${id}', ${read}, `, ')'];
}

/** The statement that registers a class or a method. `owner` is the class. */
export function registerMember({ id, node }: Portable, owner: string): string {
  if (ts.isClassLike(node)) return `$ss.functions.addClass('${id}', ${owner});`;
  const key = JSON.stringify(nameOfMember(node as ts.ClassElement));
  return `$ss.functions.addMethod('${id}', ${owner}${isStatic(node) ? '' : '.prototype'}[${key}]);`;
}

/** What goes round its site. */
export function registerAtSite(portable: Portable, nameOf: Naming, names: Names): Wrapping {
  const { node, symbol, placeName } = portable;
  if (portable.kind === 'bound') return ['$ss.functions.binder(', ')'];
  const call = registerFunction(portable, nameOf, names);
  const key = JSON.stringify(placeName);
  if (placeName !== undefined) return [`${call[0]}{ ${key}: `, ` }[${key}]${call[1]}`];
  if (symbol === undefined) return call;
  const statement = `; ${call.join(nameOf(symbol))}; `;
  return ts.isFunctionDeclaration(node) ? [statement, ''] : ['', statement];
}

/** What goes round the node of a draw. */
export function drawFrom(site: number, key: string | undefined): Wrapping {
  return [
    `$ss.random.${key === undefined ? 'of' : 'in'}(${site}, `,
    key === undefined ? ')' : `, ${JSON.stringify(key)})`,
  ];
}

export function registerRoot({ id, isMadeUp }: RootPlan, name: string): string {
  const value = isMadeUp ? `(${name}.__esModule ? ${name} : ${name}.default)` : name;
  return `$ss.roots.define(${id}, () => ${value}); `;
}
