import { hash } from 'node:crypto';
import { memoised } from '../collections.js';
import {
  accessOn,
  calledName,
  callOf,
  callTaking,
  changeOf,
  contains,
  inner,
  isAccess,
  isErased,
  isFn,
  isPlainAssignment,
  isReference,
  isStatic,
  keyOf,
  nameOfMember,
  outer,
  scopeOf,
  usesOfThis,
  walk,
  type Class,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { THIS } from './aliases.js';
import type { Analysis } from './analysis.js';
import { STORES } from './builtins.js';
import { walkHeldTypes } from './held-types.js';
import { findMemberValues, type MemberValue } from './member-values.js';
import { loadBehind } from './loads.js';
import type { Symbols } from './symbols.js';

/** A function that can go to a worker as a value, where it is made again from its text. */
export interface Portable {
  /** A class and its methods are made with the class. What `bind` gives is made from its target and arguments. */
  readonly kind: 'function' | 'class' | 'method' | 'bound';
  /** The same in every build in which its text is, since checkpoints keep it. */
  readonly id: string;
  readonly node: ts.Node;
  /** The name that always stands for it, if it has one. */
  readonly symbol: ts.Symbol | undefined;
  /** Where it is registered: round its value or its object literal, or beside the statement that declares it. */
  readonly site: ts.Node;
  /** Its key in that object literal. */
  readonly key: string | undefined;
  /** The name that it takes from what it initialises, unless that is `symbol`. */
  readonly placeName: string | undefined;
  /** The variables of enclosing functions and blocks, whose values go with it. */
  readonly captured: readonly ts.Symbol[];
  /** An arrow's `this` goes with it too. */
  readonly capturesThis: boolean;
  /** So do `exports` and `module.exports`, through which a CommonJS helper calls its fellows. These are its uses of them. */
  readonly exportsUses: readonly ts.Node[];
  /** A task or a driver. It goes to the scout, which must make its calls. */
  readonly leadsToTasks: boolean;
  /** If not, it has state of its own. A copy of that is still good enough for the scout. */
  readonly goesToWorkers: boolean;
}

const DEEPEST_TYPE = 6;

/** The object literal of which it is a member. */
function holderOf(fn: Fn): { literal: ts.ObjectLiteralExpression; key: string | undefined } | undefined {
  const member = ts.isMethodDeclaration(fn) ? fn : outer(fn).parent;
  const literal = member.parent;
  if (!literal || !ts.isObjectLiteralExpression(literal) || ts.isSpreadAssignment(member)) return undefined;
  const key = nameOfMember(member as ts.ObjectLiteralElement);
  const later = literal.properties.filter(({ pos }) => pos >= member.end);
  const mayBeReplaced = later.some((other) => (nameOfMember(other) ?? key) === key);
  return {
    literal,
    key: mayBeReplaced || key === '__proto__' || ts.isShorthandPropertyAssignment(member) ? undefined : key,
  };
}

/** The name that it takes from the field, parameter or variable that it initialises. */
function nameFromPlace(node: ts.Node): string | undefined {
  const { parent } = outer(node);
  const isField = ts.isPropertyDeclaration(parent) && !isStatic(parent);
  const isVariable =
    ts.isParameter(parent) || ts.isVariableDeclaration(parent) || ts.isBindingElement(parent);
  return isField || isVariable ? nameOfMember(parent) : undefined;
}

/** A declaration is hoisted, so it is registered at the top of its block. */
function siteOf(node: Fn, symbol: ts.Symbol | undefined): ts.Node {
  if (symbol === undefined) return holderOf(node)?.literal ?? node;
  if (!ts.isFunctionDeclaration(node)) return outer(node).parent.parent.parent;
  return (node.parent as ts.Block).statements.find(
    (statement) =>
      !isErased(statement) &&
      !(ts.isExpressionStatement(statement) && ts.isStringLiteral(statement.expression)),
  )!;
}

/** Whether a call can be put round it without costing it its name. */
function canBeWrapped(node: ts.Node): boolean {
  const { parent } = outer(node);
  return (
    nameFromPlace(node) !== undefined ||
    (isPlainAssignment(parent) && isAccess(inner(parent.left))) ||
    callTaking(node) !== undefined ||
    ts.isArrayLiteralExpression(parent) ||
    ts.isConditionalExpression(parent) ||
    ts.isReturnStatement(parent) ||
    ts.isArrowFunction(parent)
  );
}

function usesOfExports(fn: Fn, symbols: Symbols): ts.Node[] {
  const uses: ts.Node[] = [];
  walk(fn, (node) => {
    if (!isReference(node) || !/^(exports|module)$/.test(node.text)) return;
    const declaration = symbols.named(node)?.valueDeclaration;
    if (declaration && !ts.isSourceFile(declaration) && !ts.isIdentifier(declaration)) return;
    const use = node.text === 'module' ? accessOn(node) : node;
    if (use && /^(module\.)?exports$/.test(use.getText()) && !changeOf(use)) uses.push(use);
  });
  return uses;
}

/** The methods of a class stay with the class. */
function fieldsOf(type: ts.Type): ts.Symbol[] {
  return type
    .getProperties()
    .filter(({ valueDeclaration: member }) => !(member && isFn(member) && ts.isClassLike(member.parent)));
}

/** Finds the functions that the program handles as values, and those of them that a task may be given. */
export class FunctionValues {
  readonly #analysis: Omit<Analysis, 'functionValues'>;
  readonly #ids = new Map<string, number>();
  #handled: Fn[] | undefined;
  #members: readonly MemberValue[] | undefined;

  constructor(analysis: Omit<Analysis, 'functionValues'>) {
    this.#analysis = analysis;
  }

  /** The portable functions that a variable may hold, at any depth. */
  readonly heldBy = memoised((symbol: ts.Symbol): Portable[] => {
    const { symbols } = this.#analysis;
    const own = symbols.functionOf(symbol);
    if (own) return [this.#portable(own) ?? []].flat();
    const load = loadBehind(symbol);
    const type = load ? symbols.checker.getTypeAtLocation(load) : symbols.checker.getTypeOfSymbol(symbol);
    if (!(type.flags & ts.TypeFlags.Any)) return this.within(type);
    // Without types, a call is the only sign of a function.
    const uses = symbols.referencesTo(symbol);
    const keys = new Set(
      uses.flatMap((use) => (accessOn(use) && callOf(accessOn(use)!) && keyOf(accessOn(use)!)) ?? []),
    );
    const isCalled = uses.some(callOf);
    return this.keptUnder((key) => isCalled || keys.has(key));
  });

  /** Those that are kept in a property whose name passes the test, with their fellows in an object literal. */
  keptUnder(isWanted: (key: string) => boolean): Portable[] {
    const holders = new Set(
      this.#all()
        .filter((fn) => isWanted(this.#nameOf(fn) ?? ''))
        .map((fn) => holderOf(fn)?.literal ?? fn),
    );
    const functions = this.#all().filter((fn) => holders.has(holderOf(fn)?.literal ?? fn));
    const members = this.#allMembers().filter(({ use, field }) =>
      isWanted(field?.key ?? nameOfMember(outer(use).parent as ts.NamedDeclaration) ?? ''),
    );
    return [...functions.flatMap((fn) => this.#portable(fn) ?? []), ...members.flatMap(this.#portablesOf)];
  }

  /** Those in only these properties, if any are given. */
  withinPart(type: ts.Type, keys: readonly string[] | undefined): Portable[] {
    const { checker } = this.#analysis.symbols;
    if (keys === undefined || type.isUnion() || this.#isCallable(type)) return this.within(type);
    const fields = fieldsOf(checker.getApparentType(type)).filter(({ name }) => keys.includes(name));
    return [
      ...fields.flatMap((field) => this.within(checker.getTypeOfSymbol(field))),
      ...this.#storedIn(type)
        .filter(({ field }) => keys.includes(field!.key ?? ''))
        .flatMap(this.#portablesOf),
    ];
  }

  readonly within = memoised((root: ts.Type): Portable[] => {
    const found = new Set<Fn>();
    const members: MemberValue[] = [];
    walkHeldTypes(root, this.#analysis.symbols, DEEPEST_TYPE, fieldsOf, (type) => {
      if (this.#isCallable(type)) for (const fn of this.#fitting(type)) found.add(fn);
      members.push(...this.#fittingMembers(type), ...this.#storedIn(type));
    });
    return [...[...found].flatMap((fn) => this.#portable(fn) ?? []), ...members.flatMap(this.#portablesOf)];
  });

  /** Whether a value of this type may hold a function that the compiler has not seen. */
  readonly mayHoldUnseen = memoised((root: ts.Type): boolean => {
    let may = false;
    walkHeldTypes(root, this.#analysis.symbols, DEEPEST_TYPE, fieldsOf, (type) => {
      may ||=
        (type.flags & ts.TypeFlags.Any) !== 0 ||
        this.#isCallable(type) ||
        type.getConstructSignatures().length > 0;
    });
    return may;
  });

  /** Whether a value of this function type is likely to be portable. */
  travels(type: ts.Type): boolean {
    const declaration = type.symbol?.valueDeclaration;
    const candidates = declaration && isFn(declaration) ? [declaration] : this.#fitting(type);
    const members = this.#fittingMembers(type).flatMap(this.#portablesOf);
    return [...candidates.map(this.#portable), ...members].some((portable) => portable?.goesToWorkers);
  }

  /** The type `Function`, which JSDoc comments favour, has no signatures. */
  #isCallable(type: ts.Type): boolean {
    const isAnyFunction =
      type.symbol?.name === 'Function' && !this.#analysis.symbols.declarationOf(type.symbol);
    return isAnyFunction || type.getCallSignatures().length > 0;
  }

  #allMembers(): readonly MemberValue[] {
    return (this.#members ??= findMemberValues(this.#analysis));
  }

  #storedIn(type: ts.Type): MemberValue[] {
    const { symbols, callees } = this.#analysis;
    const declaration = symbols.checker.getApparentType(type).symbol?.valueDeclaration;
    if (!declaration || !ts.isClassLike(declaration)) return [];
    const isRelated = (owner: Class): boolean =>
      callees.lineageOf(declaration).includes(owner) || callees.lineageOf(owner).includes(declaration);
    return this.#allMembers().filter(({ field }) => field?.owner && isRelated(field.owner));
  }

  readonly #fittingMembers = memoised((type: ts.Type): MemberValue[] => {
    const { checker } = this.#analysis.symbols;
    const constructs = type.getConstructSignatures().length > 0;
    const declaration = type.symbol?.valueDeclaration;
    if (!constructs && !this.#isCallable(type)) return [];
    return this.#allMembers().filter(({ use, targets }) => {
      if (ts.isClassLike(targets[0]) !== constructs) return false;
      if (declaration && ts.isMethodSignature(declaration))
        return nameOfMember(outer(use).parent as ts.NamedDeclaration) === nameOfMember(declaration);
      return this.#isGeneric(type) || checker.isTypeAssignableTo(checker.getTypeAtLocation(use), type);
    });
  });

  /** A type parameter stands for whatever the caller has. */
  #isGeneric(type: ts.Type): boolean {
    const { checker } = this.#analysis.symbols;
    return [...type.getCallSignatures(), ...type.getConstructSignatures()].some((signature) =>
      [signature.getReturnType(), ...signature.parameters.map((each) => checker.getTypeOfSymbol(each))].some(
        ({ flags }) => flags & ts.TypeFlags.Instantiable,
      ),
    );
  }

  readonly #portablesOf = memoised(({ use, targets, bound }: MemberValue): Portable[] => {
    const portables = targets.flatMap((target) =>
      ts.isClassLike(target) || ts.isClassLike(target.parent)
        ? this.#member(target)
        : (this.#portable(target) ?? []),
    );
    if (bound === undefined || portables.length === 0) return portables;
    const leadsToTasks = portables.some((each) => each.leadsToTasks);
    const goesToWorkers = portables.some((each) => each.goesToWorkers);
    return [...portables, { ...this.#fixed('bound', use), site: bound, leadsToTasks, goesToWorkers }];
  });

  readonly #member = memoised((node: Class | Fn): Portable => {
    if (ts.isClassLike(node)) return this.#fixed('class', node);
    const { drivers } = this.#analysis;
    const isDriver = drivers.isDriver(node as ts.Node);
    const leadsToTasks = isDriver || drivers.tasks.has(node);
    return {
      ...this.#fixed('method', node),
      leadsToTasks,
      goesToWorkers: !isDriver && !this.#changesOuter(node),
    };
  });

  /** One that captures no variables. */
  #fixed(kind: Portable['kind'], node: ts.Node): Portable {
    const unnamed = { symbol: undefined, key: undefined, placeName: undefined };
    const traits = {
      captured: [],
      exportsUses: [],
      capturesThis: false,
      leadsToTasks: false,
      goesToWorkers: true,
    };
    return { kind, id: this.#idOf(node), node, site: node, ...unnamed, ...traits };
  }

  #idOf(node: ts.Node): string {
    const stem = hash('sha1', node.getText(), 'base64url').slice(0, 10);
    const count = this.#ids.get(stem) ?? 0;
    this.#ids.set(stem, count + 1);
    return `${stem}${count || ''}`;
  }

  /** With such a function, each call would wait for the one before. */
  #changesOuter(node: Fn): boolean {
    const { symbols, effects } = this.#analysis;
    return effects
      .summaryOf(node)
      .writes.some(
        ({ root, weak }) => !weak && root !== THIS && !contains(node, symbols.declarationOf(root)!),
      );
  }

  readonly #fitting = memoised((type: ts.Type): Fn[] => {
    const { checker } = this.#analysis.symbols;
    // An interface's method is mostly a class's, and must not bring in every function of its shape.
    const declaration = type.symbol?.valueDeclaration;
    if (declaration && ts.isMethodSignature(declaration))
      return this.#all().filter((fn) => this.#nameOf(fn) === nameOfMember(declaration));
    const fitsAny = this.#isGeneric(type);
    return this.#all().filter((fn) => {
      const own = checker.getTypeAtLocation(fn);
      // What a generic function makes, as `memoise` does, has the type that its caller has chosen.
      const { parent } = outer(fn);
      const maker = ts.isReturnStatement(parent) ? scopeOf(parent) : parent;
      const isMadeFor = isFn(maker) && maker.typeParameters !== undefined;
      return fitsAny || isMadeFor || checker.isTypeAssignableTo(own, type);
    });
  });

  #all(): Fn[] {
    if (this.#handled) return this.#handled;
    const { symbols, drivers } = this.#analysis;
    const handled: Fn[] = (this.#handled = []);
    for (const file of symbols.files) {
      walk(file, (node) => {
        if (isFn(node) && !ts.isClassLike(node.parent) && this.#isValue(node)) handled.push(node);
        return !drivers.tasks.has(node);
      });
    }
    return handled;
  }

  #isValue(fn: Fn): boolean {
    const { symbols } = this.#analysis;
    const symbol = this.#symbolOf(fn);
    if (symbol === undefined) return this.#isHandedOn(fn);
    const isExported = ts.getCombinedModifierFlags(symbols.declarationOf(symbol)!) & ts.ModifierFlags.Export;
    return (
      (isExported !== 0 && symbols.hasUnseenUses) ||
      symbols.referencesTo(symbol).some((use) => this.#isHandedOn(use))
    );
  }

  /** A callback of a built-in, as in `xs.map((x) => 2 * x)`, goes no further. */
  #isHandedOn(use: ts.Node): boolean {
    const taker = ts.isExpression(use) ? callTaking(use) : undefined;
    if (taker === undefined) return !callOf(use) && !accessOn(use);
    const { symbols, callees } = this.#analysis;
    const callee = inner(taker.expression);
    if (callees.of(taker).length > 0) return true;
    return isAccess(callee)
      ? STORES.has(calledName(taker) ?? '') && !calledName(taker)!.startsWith('reduce')
      : !symbols.foreign(callee);
  }

  #nameOf(fn: Fn): string | undefined {
    const { parent } = outer(fn);
    const target = isPlainAssignment(parent) ? inner(parent.left) : undefined;
    return this.#symbolOf(fn)?.name ?? (target && isAccess(target) ? keyOf(target) : holderOf(fn)?.key);
  }

  #symbolOf(fn: Fn): ts.Symbol | undefined {
    const { symbols } = this.#analysis;
    const declaration = ts.isFunctionDeclaration(fn) ? fn : outer(fn).parent;
    const isNamed = declaration === fn || ts.isVariableDeclaration(declaration);
    const name = isNamed ? (declaration as ts.NamedDeclaration).name : undefined;
    const symbol = name && ts.isIdentifier(name) ? symbols.named(name) : undefined;
    return symbol && symbols.functionOf(symbol) === fn && !symbols.isReassigned(symbol) ? symbol : undefined;
  }

  readonly #portable = memoised((node: Fn): Portable | undefined => {
    const { symbols, drivers, constants } = this.#analysis;
    const symbol = this.#symbolOf(node);
    const statement = symbol && (ts.isFunctionDeclaration(node) ? node : outer(node).parent.parent.parent);
    const canRegister = statement
      ? constants.isCode(symbol) &&
        ts.isStatement(statement) &&
        !ts.isIterationStatement(statement, false) &&
        (ts.isSourceFile(statement.parent) || ts.isBlock(statement.parent))
      : holderOf(node)
        ? holderOf(node)!.key !== undefined
        : ts.isExpression(node) && canBeWrapped(node);
    if (!canRegister || ts.isAccessor(node)) return undefined;
    const leadsToTasks = drivers.tasks.has(node) || drivers.isDriver(node as ts.Node);

    const captured = new Set<ts.Symbol>();
    const exportsUses = symbol ? [] : usesOfExports(node, symbols);
    let isTied = false;
    walk(node, (part) => {
      if (exportsUses.includes(part)) return false;
      isTied ||=
        ts.isPrivateIdentifier(part) ||
        part.kind === ts.SyntaxKind.SuperKeyword ||
        (ts.isMetaProperty(part) && part.keywordToken === ts.SyntaxKind.NewKeyword);
      const used = isReference(part) ? symbols.named(part) : undefined;
      if (used && !symbols.isTopLevel(used) && !contains(node, symbols.declarationOf(used)!))
        captured.add(used);
      return true;
    });
    // A copy of a variable is as good as the variable only if nothing that a task can call assigns it.
    const isAssignedWithin = (variable: ts.Symbol): boolean =>
      symbols
        .referencesTo(variable)
        .some((use) => changeOf(use) && scopeOf(use) !== scopeOf(symbols.declarationOf(variable)!));
    const goesToWorkers =
      !this.#changesOuter(node) &&
      !drivers.isDriver(node as ts.Node) &&
      ![...captured].some(isAssignedWithin);
    if (isTied) return undefined;

    return {
      kind: 'function',
      id: this.#idOf(node),
      node,
      symbol,
      site: siteOf(node, symbol),
      key: holderOf(node)?.key,
      placeName: symbol ? undefined : nameFromPlace(node),
      captured: [...captured],
      exportsUses,
      leadsToTasks,
      goesToWorkers,
      capturesThis: ts.isArrowFunction(node) && usesOfThis(node).length > 0,
    };
  });
}
