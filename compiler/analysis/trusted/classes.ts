import { addTo, memoised } from '../../collections.js';
import {
  accessOn,
  changeOf,
  constructorIn,
  type Class,
  hasModifier,
  heritageOf,
  inner,
  isFn,
  isStatic,
  outer,
  usesOfThis,
  walk,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { dotted } from '../builtins.js';
import type { Callees } from '../callees.js';
import type { Symbols } from '../symbols.js';
import type { Constants } from './constants.js';

export function privatesOf(type: Class): ts.ClassElement[] {
  return type.members.filter(
    (member) => member.name && ts.isPrivateIdentifier(member.name) && !isStatic(member),
  );
}

/** Whether a field's initialiser must be switched off. A function takes its name from the field, so it stays. */
export function initialiserDoesWork({ initializer }: ts.PropertyDeclaration): boolean {
  return initializer !== undefined && !isFn(inner(initializer)) && !ts.isLiteralExpression(initializer);
}

function isDecorated(node: ts.Node): boolean {
  return (
    (ts.canHaveDecorators(node) && ts.getDecorators(node) !== undefined) ||
    hasModifier(node, ts.SyntaxKind.AccessorKeyword) ||
    (isFn(node) && node.parameters.some(isDecorated))
  );
}

/** Which of the program's classes another thread can make again from their text, and how their instances can travel. */
export class ClassFacts {
  readonly #symbols: Symbols;
  readonly #callees: Callees;
  readonly #constants: Constants;
  readonly #subclasses = new Map<Class | undefined, Class[]>();
  #implementers: Map<ts.Symbol, Class[]> | undefined;

  constructor(symbols: Symbols, callees: Callees, constants: Constants) {
    this.#symbols = symbols;
    this.#callees = callees;
    this.#constants = constants;
    for (const type of symbols.classes) addTo(this.#subclasses, callees.baseOf(type), type);
  }

  symbolOf(type: Class): ts.Symbol | undefined {
    const named = ts.isClassExpression(type) ? outer(type).parent : type;
    const isNamed = named === type || ts.isVariableDeclaration(named);
    return isNamed ? this.#symbols.resolve((named as unknown as { symbol: ts.Symbol }).symbol) : undefined;
  }

  subclassesOf(type: Class): readonly Class[] {
    return this.#subclasses.get(type) ?? [];
  }

  /** The classes that say that they implement an interface. */
  implementersOf(symbol: ts.Symbol): readonly Class[] {
    if (this.#implementers === undefined) {
      const { checker, classes } = this.#symbols;
      this.#implementers = new Map();
      for (const type of classes) {
        const clause = type.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ImplementsKeyword);
        for (const named of clause?.types ?? [])
          addTo(this.#implementers, checker.getTypeAtLocation(named).symbol, type);
      }
    }
    return this.#implementers.get(symbol) ?? [];
  }

  readonly canCopy = memoised((type: Class): boolean => {
    const [callees, constants] = [this.#callees, this.#constants];
    const symbol = this.symbolOf(type);
    const [heritage, base] = [heritageOf(type), callees.baseOf(type)];
    if (!symbol || !constants.isCode(symbol) || constants.isPatched(symbol)) return false;
    if (isDecorated(type) || type.members.some(isDecorated)) return false;
    // `this.count++` in an inherited static method makes a field on the subclass that nothing declares.
    const inherited = base ? callees.lineageOf(base).flatMap(({ members }) => members.filter(isStatic)) : [];
    if (inherited.flatMap(usesOfThis).some((use) => accessOn(use) && changeOf(accessOn(use)!))) return false;
    return base
      ? !callees.lineageOf(base).includes(type) && this.canCopy(base)
      : !heritage || this.#symbols.foreign(heritage) !== undefined;
  });

  /** The class in which a copy of `node` must stand to see private names and `super`, or `none` if it needs one in vain. */
  readonly homeOf = memoised((node: ts.Node): { type: Class; isStatic: boolean } | 'none' | undefined => {
    const member = ts.findAncestor(
      node,
      (found) => found.parent !== undefined && ts.isClassLike(found.parent) && ts.isClassElement(found),
    );
    const type = member?.parent as Class | undefined;
    if (member && type && this.canCopy(type)) return { type, isStatic: isStatic(member) };
    let needsHome = false;
    walk(
      node,
      (found) =>
        void (needsHome ||= ts.isPrivateIdentifier(found) || found.kind === ts.SyntaxKind.SuperKeyword),
    );
    return needsHome ? 'none' : undefined;
  });

  /** Only its own constructors can give an object `#private` slots, so they are run with their work switched off. */
  readonly isBlankable = memoised((type: Class): boolean => {
    const constants = this.#constants;
    const lineage = this.#callees.lineageOf(type);
    const root = heritageOf(lineage.at(-1)!);
    const base = root && this.#symbols.foreign(root);
    const hasQuietParameters = (ancestor: Class): boolean =>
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
  });
}
