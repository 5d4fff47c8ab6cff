// What a class needs, on every thread, for its instances to travel.
import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import { dotted } from '../analysis/builtins.js';
import { heritageOf } from '../analysis/callees.js';
import { isPassive } from '../analysis/changes/passive.js';
import { inner, isFn, isStatic, nameOfMember } from '../analysis/syntax.js';

function privatesOf(type: ts.ClassLikeDeclaration): ts.ClassElement[] {
  return type.members.filter(
    (member) => member.name && ts.isPrivateIdentifier(member.name) && !isStatic(member),
  );
}

export function constructorIn(type: ts.ClassLikeDeclaration): ts.ConstructorDeclaration | undefined {
  return type.members.find(
    (member): member is ts.ConstructorDeclaration => ts.isConstructorDeclaration(member) && isFn(member),
  );
}

/** Only its own constructors can give an object `#private` slots, so they are run with their work switched off. */
export function isBlankable(
  type: ts.ClassLikeDeclaration,
  { callees, constants, symbols }: Analysis,
): boolean {
  const lineage = callees.lineageOf(type);
  const root = heritageOf(lineage.at(-1)!);
  const base = root && symbols.foreign(root);
  const hasQuietParameters = (ancestor: ts.ClassLikeDeclaration): boolean =>
    constructorIn(ancestor)?.parameters.every(
      ({ name, initializer }) =>
        (initializer ? constants.isPure(initializer) : ts.isIdentifier(name)) &&
        (ts.isIdentifier(name) || isFlat(name)),
    ) ?? true;
  const isFlat = (pattern: ts.BindingPattern): boolean =>
    pattern.elements.every(
      (element) =>
        !ts.isBindingElement(element) ||
        (ts.isIdentifier(element.name) && (!element.initializer || constants.isPure(element.initializer))),
    );
  return (
    lineage.some((ancestor) => privatesOf(ancestor).length > 0) &&
    (root === undefined ||
      (base !== undefined && /^(\w*Error|Map|Set|Array|events(\.EventEmitter)?)$/.test(dotted(base)))) &&
    lineage.every(hasQuietParameters)
  );
}

/** The first member of the class. */
export function registration(type: ts.ClassLikeDeclaration, id: number, analysis: Analysis): string {
  const fields = privatesOf(type)
    .filter(ts.isPropertyDeclaration)
    .map((field) => nameOfMember(field)!);
  const read = `($ss_of) => [${fields.map((field) => `$ss_of.${field}`).join(', ')}]`;
  const write = `($ss_of, $ss_values) => { ${fields.map((field, index) => `$ss_of.${field} = $ss_values[${index}];`).join(' ')} }`;
  const privates =
    privatesOf(type).length > 0
      ? `{ names: ${JSON.stringify(fields)}, read: ${read}, write: ${write} }`
      : 'undefined';
  return `static { $ss.register(${id}, this, ${isBlankable(type, analysis)}, ${privates}, ${isPassive(type, analysis.symbols)}); }`;
}

/** The first statement of its constructor. */
export function blankExit(type: ts.ClassLikeDeclaration): string {
  return heritageOf(type) ? 'if ($ss.blanking) { super(); return; }' : 'if ($ss.blanking) return;';
}

/** Whether a field's initialiser must be switched off. A function takes its name from the field, so it stays. */
export function initialiserDoesWork({ initializer }: ts.PropertyDeclaration): boolean {
  return initializer !== undefined && !isFn(inner(initializer)) && !ts.isLiteralExpression(initializer);
}
