import type { Analysis } from '../../analysis/analysis.js';
import { IMPLICIT_MEMBERS, isPrimitive } from '../../analysis/builtins.js';
import { walkHeldTypes } from '../../analysis/held-types.js';
import { initialiserDoesWork, privatesOf } from '../../analysis/trusted/classes.js';
import {
  constructorIn,
  type Class,
  hasModifier,
  heritageOf,
  isErased,
  isFn,
  isStatic,
  nameOfMember,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { SourceCopy } from '../code.js';
import type { Copier } from './copier.js';
import type { ModulePart } from './part.js';
import type { SidePlanner } from './side.js';
import type {
  ClassHome,
  ClassPlan,
  ClassRegistration,
  Construction,
  MemberPlan,
  MethodPlan,
} from './types.js';

const DEEPEST_TYPE = 8;

function isCodeMember(member: ts.ClassElement): boolean {
  return !isErased(member) && !hasModifier(member, ts.SyntaxKind.AbstractKeyword);
}

function isJavaScript(node: ts.Node): boolean {
  return /\.[cm]?jsx?$/.test(node.getSourceFile().fileName);
}

function fieldsOf(type: Class): ts.PropertyDeclaration[] {
  return type.members
    .filter(isCodeMember)
    .filter(ts.isPropertyDeclaration)
    .filter((field) => !isStatic(field));
}

export function planRegistration(type: Class, id: number, { classes }: Analysis): ClassRegistration {
  const privates = privatesOf(type);
  const fields = privates.filter(ts.isPropertyDeclaration).map((field) => nameOfMember(field)!);
  return {
    id,
    isBlankable: classes.isBlankable(type),
    privateFields: privates.length > 0 ? fields : undefined,
  };
}

/** The classes of one side of the task module. Each has only the members that are reached; the rest give up. */
export class IncludedClasses {
  /** The part that stands for each class itself holds its `extends` clause. */
  readonly included = new Map<Class, ModulePart<SourceCopy | undefined>>();
  readonly #side: SidePlanner;
  readonly #constructions = new Map<Class, ModulePart<Construction>>();
  readonly #members = new Map<ts.ClassElement, ModulePart<MemberPlan>>();
  readonly #walked = new Set<ts.Type>();

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  define(type: Class): ModulePart {
    const known = this.included.get(type);
    if (known) return known;
    const heritage = heritageOf(type);
    const part = this.#side.later(type, (copier) => heritage && copier.copy(heritage));
    this.included.set(type, part);
    this.#side.numbers.classes.of(type);
    for (const subclass of this.#side.analysis.classes.subclassesOf(type)) this.include(subclass);
    return part;
  }

  include(type: Class): void {
    const { analysis, declarations } = this.#side;
    if (analysis.classes.canCopy(type)) declarations.declare(analysis.classes.symbolOf(type)!);
  }

  /** Includes the classes whose instances a value of this type may hold. */
  includeHeldBy(root: ts.Type): void {
    const { symbols, classes } = this.#side.analysis;
    const propertiesOf = (type: ts.Type): ts.Symbol[] => type.getProperties();
    if (root.flags & ts.TypeFlags.Any) this.#includeUntyped(() => true);
    // The classes that may stand in for one of these types have fields of their own.
    const others: Class[] = [];
    walkHeldTypes(root, symbols, DEEPEST_TYPE, propertiesOf, (type, declaration) => {
      if (this.#walked.has(type)) return false;
      this.#walked.add(type);
      if (type.flags & ts.TypeFlags.Any) this.#includeUntyped(isJavaScript);
      if (declaration && ts.isClassLike(declaration)) this.include(declaration);
      else if (declaration && isFn(declaration)) this.#includeConstructors((fn) => fn === declaration);
      if (declaration) others.push(...classes.implementersOf(type.symbol));
      if (declaration && ts.isClassLike(declaration)) others.push(...classes.subclassesOf(declaration));
      return true;
    });
    for (const other of others) {
      this.include(other);
      this.includeHeldBy(symbols.checker.getTypeAtLocation(other));
    }
  }

  /**
   * JavaScript does not say what a value is, and nor does an input of type `any`. A class that derives from a package's
   * would have every worker load that.
   */
  #includeUntyped(isUntyped: (node: ts.Node) => boolean): void {
    const { symbols, callees } = this.#side.analysis;
    this.#includeConstructors(isUntyped);
    for (const type of symbols.classes) {
      if (isUntyped(type) && heritageOf(callees.lineageOf(type).at(-1)!) === undefined) this.include(type);
    }
  }

  #includeConstructors(test: (fn: Fn) => boolean): void {
    const { analysis, declarations } = this.#side;
    for (const symbol of analysis.constants.constructors.all())
      if (test(analysis.symbols.functionOf(symbol)!)) declarations.declare(symbol);
  }

  /** Includes the class that generated code from `node` must stand in, if any. */
  homeFor(node: ts.Node): ClassHome | undefined {
    const { classes } = this.#side.analysis;
    const home = classes.homeOf(node);
    if (typeof home !== 'object') return undefined;
    this.include(home.type);
    return { symbol: classes.symbolOf(home.type)!, isStatic: home.isStatic };
  }

  /** The constructor and the initialisers of the instance's fields. */
  constructionOf(type: Class): ModulePart {
    if (!this.#constructions.has(type))
      this.#constructions.set(
        type,
        this.#side.later(type, (copier) => this.#construction(type, copier)),
      );
    return this.#constructions.get(type)!;
  }

  mentionMember(member: ts.ClassElement, from: ModulePart, at: number): void {
    this.include(member.parent as Class);
    const part = this.#memberOf(member);
    if (part) from.mention(part, at);
  }

  /** The members that code may reach by this name. */
  named(name: string): ModulePart[] {
    if (name === 'constructor') return [...this.included.keys()].map((type) => this.constructionOf(type));
    return this.#side.analysis.symbols.membersNamed(name).flatMap((member) => this.#memberOf(member) ?? []);
  }

  /** The members that the language and built-ins call without naming them, and the constructors, which have all of theirs. */
  implicit(): ModulePart[] {
    const { symbols } = this.#side.analysis;
    return ['', ...IMPLICIT_MEMBERS]
      .flatMap((name) => symbols.membersNamed(name))
      .flatMap((member) => (isFn(member) && this.#memberOf(member)) || [])
      .concat(this.#side.declarations.constructors);
  }

  planOf(node: Class, symbol: ts.Symbol): ClassPlan {
    const { analysis, numbers } = this.#side;
    return {
      kind: 'class',
      symbol,
      node,
      base: this.included.get(node)!.content,
      registration: planRegistration(node, numbers.classes.of(node), analysis),
      construction: this.#constructions.get(node)?.content,
      privateFields: fieldsOf(node).filter(({ name }) => ts.isPrivateIdentifier(name)),
      members: node.members
        .filter(isCodeMember)
        .map((member) => this.#members.get(member)?.content ?? { kind: 'unreached', node: member }),
    };
  }

  #construction(type: Class, copier: Copier): Construction {
    const base = this.#side.analysis.callees.baseOf(type);
    if (base) copier.part.mention(this.constructionOf(base));
    const fields = fieldsOf(type).map((field) => ({
      value: field.initializer && copier.copy(field.initializer),
      name: copier.copy(field.name),
      doesWork: initialiserDoesWork(field),
    }));
    const constructor = constructorIn(type);
    // A field that is assigned, and not defined, runs the setter of its name.
    if (!this.#side.layout.semantics.useDefineForClassFields) {
      for (const field of [...fieldsOf(type), ...(constructor?.parameters ?? [])])
        copier.part.mention(nameOfMember(field) ?? '');
    }
    return { fields, method: constructor && this.#method(constructor, undefined, copier) };
  }

  #memberOf(member: ts.ClassElement): ModulePart | undefined {
    const known = this.#members.get(member);
    if (known || !this.included.has(member.parent as Class)) return known;
    if (!isCodeMember(member) || ts.isConstructorDeclaration(member)) return undefined;
    const isField =
      ts.isPropertyDeclaration(member) && isStatic(member) && nameOfMember(member) !== undefined;
    if (!isField && !isFn(member)) return undefined;
    const part = this.#side.later(member, (copier) =>
      isFn(member)
        ? this.#method(member, this.#side.numberMethod(copier.part), copier)
        : this.#staticField(member as ts.PropertyDeclaration, copier),
    );
    this.#members.set(member, part);
    return part;
  }

  #method(fn: Fn, id: number | undefined, copier: Copier): MethodPlan {
    const body = this.#side.bodyOf(fn, copier) ?? copier.inside(fn.body, fn.body.getStart() + 1);
    return { kind: 'method', id, body, head: copier.copy(fn, fn.getStart(), fn.body.pos) };
  }

  #staticField(node: ts.PropertyDeclaration, copier: Copier): MemberPlan {
    const { symbols, constants } = this.#side.analysis;
    const symbol = symbols.of(node.name)!;
    const value = node.initializer;
    const isConstant =
      value !== undefined &&
      (isFn(value) || hasModifier(node, ts.SyntaxKind.ReadonlyKeyword)) &&
      !symbols.isReassigned(symbol) &&
      constants.isPure(value) &&
      (isFn(value) || isPrimitive(symbols.checker.getTypeAtLocation(value)));
    if (isConstant) return { kind: 'static-constant', node, value: copier.copy(value) };
    copier.part.mention(symbol);
    return { kind: 'static-variable', node, id: this.#side.numbers.variables.of(symbol) };
  }
}
