import { ts } from 'ts-morph';
import { heritageOf } from '../analysis/callees.js';
import { IMPLICIT_MEMBERS, isPrimitive } from '../analysis/builtins.js';
import { walkHeldTypes } from '../analysis/held-types.js';
import {
  accessOn,
  changeOf,
  usesOfThis,
  hasModifier,
  isErased,
  isFn,
  isStatic,
  memoised,
  nameOfMember,
  outer,
  type Fn,
} from '../analysis/syntax.js';
import type { Bundle } from './bundle.js';
import { blankExit, constructorIn, initialiserDoesWork, registration } from './class-support.js';
import type { Part } from './part.js';
import type { Renderer } from './render.js';

type Class = ts.ClassLikeDeclaration;

const DEEPEST_TYPE = 8;

function isDecorated(node: ts.Node): boolean {
  return (
    (ts.canHaveDecorators(node) && ts.getDecorators(node) !== undefined) ||
    hasModifier(node, ts.SyntaxKind.AccessorKeyword) ||
    (isFn(node) && node.parameters.some(isDecorated))
  );
}

function isCodeMember(member: ts.ClassElement): boolean {
  return !isErased(member) && !hasModifier(member, ts.SyntaxKind.AbstractKeyword);
}

/** The classes of one side of the task module. Each has only the members that are reached; the rest give up. */
export class Classes {
  readonly included = new Map<Class, Part>();
  readonly #bundle: Bundle;
  readonly #members = new Map<ts.Node, Part>();
  readonly #added = new Map<Class, Part[]>();
  readonly #walked = new Set<ts.Type>();

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
  }

  symbolOf(type: Class): ts.Symbol | undefined {
    const named = ts.isClassExpression(type) ? outer(type).parent : type;
    const isNamed = named === type || ts.isVariableDeclaration(named);
    return isNamed
      ? this.#bundle.analysis.symbols.resolve((named as unknown as { symbol: ts.Symbol }).symbol)
      : undefined;
  }

  readonly canInclude = memoised((type: Class): boolean => {
    const { symbols, callees, constants } = this.#bundle.analysis;
    const symbol = this.symbolOf(type);
    const [heritage, base] = [heritageOf(type), callees.baseOf(type)];
    if (!symbol || !constants.isCode(symbol) || constants.isPatched(symbol)) return false;
    if (isDecorated(type) || type.members.some(isDecorated)) return false;
    // `this.count++` in an inherited static method makes a field on the subclass that nothing declares.
    const inherited = base ? callees.lineageOf(base).flatMap(({ members }) => members.filter(isStatic)) : [];
    if (inherited.flatMap(usesOfThis).some((use) => accessOn(use) && changeOf(accessOn(use)!))) return false;
    return base
      ? !callees.lineageOf(base).includes(type) && this.canInclude(base)
      : !heritage || symbols.foreign(heritage) !== undefined;
  });

  /** The part that stands for the class itself. Its text is its `extends` clause. */
  define(type: Class): Part {
    const known = this.included.get(type);
    if (known) return known;
    const heritage = heritageOf(type);
    const part = this.#bundle.later(type, (renderer) =>
      heritage ? `extends ${renderer.render(heritage)}` : '',
    );
    this.included.set(type, part);
    this.#bundle.names.classes.of(type);
    const { symbols, callees } = this.#bundle.analysis;
    for (const other of symbols.classes) if (callees.baseOf(other) === type) this.include(other);
    return part;
  }

  include(type: Class): void {
    if (this.canInclude(type)) this.#bundle.declare(this.symbolOf(type)!);
  }

  /** Includes the classes whose instances a value of this type may hold. */
  includeHeldBy(root: ts.Type): void {
    const { symbols } = this.#bundle.analysis;
    const fieldsOf = (type: ts.Type): ts.Symbol[] => type.getProperties();
    walkHeldTypes(root, symbols, DEEPEST_TYPE, fieldsOf, (type, declaration) => {
      if (this.#walked.has(type)) return false;
      this.#walked.add(type);
      if (declaration && ts.isClassLike(declaration)) this.include(declaration);
      if (declaration && ts.isInterfaceDeclaration(declaration)) this.#includeImplementers(type);
      return true;
    });
  }

  /** The constructor and the initialisers of the instance's fields. */
  constructorOf(type: Class): Part {
    return this.#partFor(type, (renderer) => {
      const base = this.#bundle.analysis.callees.baseOf(type);
      if (base) renderer.part.mention(this.constructorOf(base));
      const fields = this.#fieldsOf(type).map((field) => {
        const value = field.initializer && renderer.render(field.initializer);
        const guarded = initialiserDoesWork(field) ? `$ss.blanking ? undefined : (${value})` : value;
        return `${renderer.render(field.name)}${guarded ? ` = ${guarded}` : ''};`;
      });
      const constructor = constructorIn(type);
      // A field that is assigned, and not defined, runs the setter of its name.
      if (!this.#bundle.layout.semantics.useDefineForClassFields) {
        for (const field of [...this.#fieldsOf(type), ...(constructor?.parameters ?? [])])
          renderer.part.mention(nameOfMember(field) ?? '');
      }
      const text = constructor && this.#withFirstStatement(constructor, blankExit(type), renderer);
      return [...fields, text ?? ''].join('\n');
    });
  }

  mentionMember(member: ts.ClassElement, from: Part, at: number): void {
    const type = member.parent as Class;
    this.include(type);
    const part = this.included.has(type) ? this.#memberOf(member) : undefined;
    if (part) from.mention(part, at);
  }

  /** The members that code may reach by this name. */
  named(name: string): Part[] {
    if (name === 'constructor') return [...this.included.keys()].map((type) => this.constructorOf(type));
    const members = this.#bundle.analysis.symbols.membersNamed(name);
    return members.flatMap(
      (member) => (this.included.has(member.parent as Class) && this.#memberOf(member)) || [],
    );
  }

  /** The members that the language and built-ins call without naming them. */
  implicit(): Part[] {
    const { symbols } = this.#bundle.analysis;
    const members = ['', ...IMPLICIT_MEMBERS].flatMap((name) =>
      symbols.membersNamed(name).filter(isFn),
    ) as ts.Node[] as ts.ClassElement[];
    return members.flatMap(
      (member) => (this.included.has(member.parent as Class) && this.#memberOf(member)) || [],
    );
  }

  /** Generated code that needs the class's private names. */
  addMember(type: Class, part: Part): void {
    this.#added.set(type, [...(this.#added.get(type) ?? []), part]);
  }

  textOf(type: Class): string {
    const { analysis, names } = this.#bundle;
    const unbuilt = `${this.#fieldsOf(type)
      .filter(({ name }) => ts.isPrivateIdentifier(name))
      .map(({ name }) => `${name.getText()};`)
      .join(' ')}
      constructor() { ${blankExit(type)} $ss.refuse(); }`;
    const members = type.members
      .filter(isCodeMember)
      .map((member) => this.#members.get(member)?.text ?? stubOf(member));
    const name = type.name?.text ?? names.declared(this.symbolOf(type)!) ?? '';
    return [
      `class ${name} ${this.included.get(type)!.text} {`,
      registration(type, names.classes.of(type), analysis),
      this.#members.get(type)?.text ?? unbuilt,
      ...members,
      ...(this.#added.get(type) ?? []).map(({ text }) => text),
      '}',
    ]
      .filter(Boolean)
      .join('\n');
  }

  #includeImplementers(type: ts.Type): void {
    const { checker, classes } = this.#bundle.analysis.symbols;
    for (const candidate of classes) {
      const clause = candidate.heritageClauses?.find(
        ({ token }) => token === ts.SyntaxKind.ImplementsKeyword,
      );
      if (clause?.types.some((named) => checker.getTypeAtLocation(named).symbol === type.symbol))
        this.include(candidate);
    }
  }

  #fieldsOf(type: Class): ts.PropertyDeclaration[] {
    return type.members
      .filter(isCodeMember)
      .filter(ts.isPropertyDeclaration)
      .filter((field) => !isStatic(field));
  }

  #partFor(node: ts.Node, write: (renderer: Renderer) => string): Part {
    if (!this.#members.has(node)) this.#members.set(node, this.#bundle.later(node, write));
    return this.#members.get(node)!;
  }

  #memberOf(member: ts.ClassElement): Part | undefined {
    if (!isCodeMember(member) || ts.isConstructorDeclaration(member)) return undefined;
    if (isFn(member))
      return this.#partFor(member, (renderer) =>
        this.#withFirstStatement(member, this.#bundle.guardFor(renderer.part), renderer),
      );
    if (!ts.isPropertyDeclaration(member) || !isStatic(member) || nameOfMember(member) === undefined)
      return undefined;
    return this.#partFor(member, (renderer) => this.#staticField(member, renderer));
  }

  #withFirstStatement(fn: ts.FunctionLikeDeclaration, statement: string, renderer: Renderer): string {
    const replaced = this.#bundle.bodyOf(fn as Fn, renderer);
    const rest = replaced?.slice(1) ?? renderer.inside(fn.body!, fn.body!.getStart() + 1);
    return `${renderer.render(fn, fn.getStart(), fn.body!.pos)} { ${statement} ${rest}`;
  }

  #staticField(field: ts.PropertyDeclaration, renderer: Renderer): string {
    const { symbols, constants } = this.#bundle.analysis;
    const symbol = symbols.of(field.name)!;
    const name = field.name.getText();
    const value = field.initializer;
    const isConstant =
      value !== undefined &&
      (isFn(value) || hasModifier(field, ts.SyntaxKind.ReadonlyKeyword)) &&
      !symbols.isReassigned(symbol) &&
      constants.isPure(value) &&
      (isFn(value) || isPrimitive(symbols.checker.getTypeAtLocation(value)));
    if (isConstant) return `static ${name} = ${renderer.render(value)};`;
    renderer.part.mention(symbol);
    const access = ts.isStringLiteral(field.name) ? `$ss_class[${name}]` : `$ss_class.${name}`;
    return `static ${name}; static { const $ss_class = this; $ss_static${this.#bundle.names.variables.of(symbol)} = { get value() { return ${access}; }, set value($ss_value) { ${access} = $ss_value; } }; }`;
  }
}

function stubOf(member: ts.ClassElement): string {
  if (member.name === undefined || ts.isComputedPropertyName(member.name)) return '';
  const [prefix, name] = [isStatic(member) ? 'static ' : '', member.name.getText()];
  if (ts.isPropertyDeclaration(member))
    return prefix && `static get ${name}() { $ss.refuse(); } static set ${name}(_) { $ss.refuse(); }`;
  if (!isFn(member)) return '';
  if (ts.isSetAccessorDeclaration(member)) return `${prefix}set ${name}(_) { $ss.refuse(); }`;
  return `${prefix}${ts.isGetAccessorDeclaration(member) ? 'get ' : ''}${name}() { $ss.refuse(); }`;
}
