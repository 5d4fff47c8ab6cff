import { ts } from 'ts-morph';
import { ANY_KEY, type Target } from '../../../runtime/manifest.js';
import { THIS, type Root } from '../aliases.js';
import type { Analysis } from '../analysis.js';
import { dotted } from '../builtins.js';
import {
  contains,
  inner,
  isAccess,
  isAssignment,
  isFn,
  isStatic,
  keyOf,
  memoised,
  nameOfMember,
  parametersOf,
  scopeOf,
  type Fn,
  type Invocation,
} from '../syntax.js';
import { Calls, type Arguments, type Frame } from './calls.js';
import {
  fieldFor,
  INERT_KINDS,
  isNumeric,
  isVariable,
  ownerOfThis,
  PASSING_KINDS,
  PLAIN_KINDS,
} from './forms.js';
import {
  ARITHMETIC,
  cellOf,
  doubt,
  DOUBT,
  Heap,
  INHERITED,
  NOTHING,
  union,
  type Cell,
  type Outer,
  type Thing,
  type Value,
} from './heap.js';
import { isArithmetic, isPrimitiveGlobal } from './library.js';
import { CONVERSIONS } from './passive.js';

const { SyntaxKind } = ts;

/** Past this many steps a proof is not worth the build's time. */
const MOST_STEPS = 100_000;

/** All the variables through which some code reaches objects from before it, and those objects that it may change. */
export interface Changes {
  readonly roots: readonly Root[];
  readonly changed: readonly (Outer & Pick<Target, 'inTask'>)[];
  readonly prints: boolean;
}

/**
 * What running `code` may change, through all that it calls, or `undefined` if that is not certain. Results
 * depend on this, so it trusts no type and no tag. It holds if the roots reach only plain data: no function,
 * proxy or accessor that does more than look, and no instance but of `classes`. The runtime checks that.
 */
export function proveChanges(
  code: ts.Node,
  analysis: Analysis,
  classes: ReadonlySet<ts.Node>,
): Changes | undefined {
  try {
    return new Proof(code, analysis, classes).run();
  } catch (error) {
    if (error === DOUBT) return undefined;
    throw error;
  }
}

/** Runs the code on sets of objects, regardless of order and conditions, until the sets stop growing. */
class Proof {
  readonly #code: ts.Node;
  readonly #analysis: Analysis;
  readonly #heap = new Heap();
  readonly #calls: Calls;
  readonly #variables = new Map<ts.Symbol, Cell>();
  readonly #thrown: Cell = new Set();
  #steps = 0;

  constructor(code: ts.Node, analysis: Analysis, classes: ReadonlySet<ts.Node>) {
    this.#code = code;
    this.#analysis = analysis;
    this.#calls = new Calls(this.#heap, analysis, classes);
  }

  run(): Changes {
    const heap = this.#heap;
    do {
      heap.hasGrown = false;
      heap.runner = undefined;
      this.#value(this.#code);
      for (const [fn, frame] of this.#calls.frames) this.#runBody(fn, frame);
    } while (heap.hasGrown);
    if (heap.holdsCodeOutside) doubt();
    const outside = this.#calls.outsideTasks();
    const changed = [...heap.changed].map(([outer, runners]) => ({
      ...outer,
      inTask: ![...runners].some((runner) => outside.has(runner)) || undefined,
    }));
    return { roots: heap.roots, changed, prints: this.#calls.prints };
  }

  #runBody(fn: Fn | ts.PropertyDeclaration, { self, args, result }: Frame): void {
    const heap = this.#heap;
    // A task's parameters get their values before it asks for its call.
    heap.runner = this.#analysis.drivers.tasks.has(fn) ? undefined : fn;
    if (ts.isPropertyDeclaration(fn)) return heap.add(result, this.#value(fn.initializer!));
    for (const [index, parameter] of parametersOf(fn).entries()) {
      const cells = parameter.dotDotDotToken ? [...args.values()] : [args.get(index), args.get(ANY_KEY)];
      const given = union(...cells.map((cell) => [...(cell ?? [])]));
      const value = this.#bind(parameter, parameter.dotDotDotToken ? heap.list(parameter, given) : given);
      if (parameter.modifiers) heap.store([...self], (parameter.name as ts.Identifier).text, value);
    }
    heap.runner = fn;
    heap.add(result, this.#value(fn.body));
  }

  #value(wrapped: ts.Node): Value {
    if (++this.#steps > MOST_STEPS) doubt();
    const node = inner(wrapped);
    const heap = this.#heap;
    if (INERT_KINDS.has(node.kind)) return NOTHING;
    if (ts.isIdentifier(node) || isAccess(node)) return this.#read(node);
    if (ts.isBinaryExpression(node)) return this.#operate(node);
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) return this.#call(node);
    if (node.kind === SyntaxKind.ThisKeyword) return this.#this(node);
    if (ts.isArrowFunction(node) || ts.isFunctionExpression(node)) return [this.#function(node)];
    if (ts.isArrayLiteralExpression(node)) {
      const { listed, spread = NOTHING } = this.#arguments(node.elements);
      return heap.list(node, union(...listed, spread));
    }
    if (ts.isRegularExpressionLiteral(node)) return heap.list(node, NOTHING);
    if (ts.isObjectLiteralExpression(node)) return this.#record(node);
    if (ts.isConditionalExpression(node)) {
      this.#value(node.condition);
      return union(this.#value(node.whenTrue), this.#value(node.whenFalse));
    }
    this.#run(node);
    return NOTHING;
  }

  #run(node: ts.Node): void {
    const heap = this.#heap;
    if (ts.isVariableDeclarationList(node) && node.flags & ts.NodeFlags.Using) doubt();
    if (PLAIN_KINDS.has(node.kind)) ts.forEachChild(node, (child) => void this.#value(child));
    else if (ts.isVariableDeclaration(node)) this.#bind(node, NOTHING);
    else if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
      this.#value(node.operand);
      if (node.operator === SyntaxKind.PlusPlusToken || node.operator === SyntaxKind.MinusMinusToken)
        this.#assign(node.operand, NOTHING);
    } else if (ts.isDeleteExpression(node)) this.#assign(node.expression, NOTHING);
    else if (ts.isReturnStatement(node)) {
      const value = node.expression ? this.#value(node.expression) : NOTHING;
      const frame = this.#calls.frames.get(scopeOf(node) as Fn);
      if (frame) heap.add(frame.result, value);
    } else if (ts.isThrowStatement(node)) heap.add(this.#thrown, this.#value(node.expression));
    else if (ts.isCatchClause(node)) {
      if (node.variableDeclaration)
        this.#bind(node.variableDeclaration, [...this.#thrown, ...heap.tree(node)]);
      this.#value(node.block);
    } else if (ts.isForInStatement(node) || (ts.isForOfStatement(node) && !node.awaitModifier)) {
      const source = this.#value(node.expression);
      const value = ts.isForOfStatement(node) ? heap.iterate(node, source) : NOTHING;
      if (!ts.isVariableDeclarationList(node.initializer)) this.#assign(node.initializer, value);
      else if (node.initializer.flags & ts.NodeFlags.Using) doubt();
      else this.#bind(node.initializer.declarations[0], value);
      this.#value(node.statement);
    } else if (ts.isLabeledStatement(node)) this.#value(node.statement);
    else if (!ts.isFunctionDeclaration(node)) doubt();
  }

  readonly #function = memoised((fn: ts.Node): Thing => ({ kind: 'function', fn: fn as Fn }));
  readonly #class = memoised((type: ts.ClassLikeDeclaration): Thing => {
    const runsUnnamed = (member: ts.ClassElement): boolean =>
      member.name !== undefined &&
      isStatic(member) &&
      (ts.isAccessor(member) || CONVERSIONS.test(nameOfMember(member) ?? 'toString'));
    const lineage = this.#analysis.callees.lineageOf(type);
    return lineage.some(({ members }) => members.some(runsUnnamed)) ? doubt() : { kind: 'class', type };
  });

  #read(node: ts.Identifier | ts.AccessExpression): Value {
    const { symbols } = this.#analysis;
    const foreign = symbols.foreign(node);
    if (foreign)
      return isArithmetic(dotted(foreign))
        ? [ARITHMETIC]
        : isPrimitiveGlobal(dotted(foreign))
          ? NOTHING
          : doubt();
    const symbol = symbols.named(node);
    if (symbol) return this.#variable(symbol);
    if (ts.isIdentifier(node)) doubt();
    const [holders, key] = [this.#value(node.expression), this.#key(node)];
    return key !== ANY_KEY || this.#mayBeAnyName(node) || keyOf(node) !== undefined
      ? this.#load(holders, key)
      : this.#heap.load(holders, key);
  }

  #key(access: ts.AccessExpression): string {
    if (ts.isElementAccessExpression(access)) this.#value(access.argumentExpression);
    const key = fieldFor(keyOf(access));
    // The runtime looks for accessors on prototypes, where a private one does not show.
    return key.startsWith('#') && this.#analysis.symbols.membersNamed(key).some(ts.isAccessor)
      ? doubt()
      : key;
  }

  #load(holders: Value, key: string): Value {
    return union(this.#heap.load(holders, key), this.#calls.mayBeMethod(key) ? [INHERITED] : NOTHING);
  }

  #variable(symbol: ts.Symbol): Value {
    const { symbols, constants } = this.#analysis;
    const declaration = symbols.declarationOf(symbol) ?? doubt();
    const assigned = [...(this.#variables.get(symbol) ?? [])];
    if (!this.#isOuter(declaration)) {
      if (isFn(declaration)) return union(assigned, [this.#function(declaration)]);
      return isVariable(symbol) ? assigned : doubt();
    }
    if (!constants.isCode(symbol))
      return isVariable(symbol) ? union(assigned, [this.#heap.outer(symbol)]) : doubt();
    if (isFn(declaration)) return [this.#function(declaration)];
    if (ts.isEnumDeclaration(declaration)) return NOTHING;
    if (ts.isBindingElement(declaration)) {
      const source = (declaration.parent.parent as ts.VariableDeclaration).initializer!;
      return source.getText() === 'Math' ? [ARITHMETIC] : doubt();
    }
    const value = symbols.initialiserOf(symbol) ?? declaration;
    if (symbol.declarations!.filter(ts.isVariableDeclaration).length > 1) doubt();
    return ts.isClassLike(value) ? [this.#class(value)] : this.#value(value);
  }

  /** Whether the variable may have been there before the code ran. */
  #isOuter(declaration: ts.Declaration): boolean {
    const scope = scopeOf(declaration) ?? doubt();
    if (!ts.isSourceFile(scope) && !contains(scope, this.#code)) return false;
    const isScoped = (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) !== 0;
    const isCaught =
      ts.findAncestor(declaration, ts.isVariableDeclaration)?.parent.kind === SyntaxKind.CatchClause;
    const isWholeBody = !ts.isSourceFile(scope) && scope.body === this.#code;
    return !contains(this.#code, declaration) || !(isScoped || isCaught || isWholeBody);
  }

  #this(node: ts.Node): Value {
    const owner = ownerOfThis(node) ?? doubt();
    const given = [...(this.#calls.frames.get(owner as Fn)?.self ?? [])];
    if (given.includes(ARITHMETIC)) doubt();
    if (owner === ownerOfThis(this.#code))
      return isStatic(owner) ? doubt() : union(given, [this.#heap.outer(THIS)]);
    return contains(owner, this.#code) || !this.#calls.frames.has(owner as Fn) ? doubt() : given;
  }

  #operate(node: ts.BinaryExpression): Value {
    const { kind } = node.operatorToken;
    if (kind === SyntaxKind.InstanceOfKeyword) {
      this.#value(node.left);
      const { symbols } = this.#analysis;
      if (symbols.foreign(node.right)?.module !== '') this.#value(node.right);
      // A class may answer it itself.
      if (symbols.membersNamed('').some((member) => member.name && isStatic(member))) doubt();
      return NOTHING;
    }
    const left = kind === SyntaxKind.EqualsToken ? NOTHING : this.#value(node.left);
    const right = this.#value(node.right);
    const passesOn = PASSING_KINDS.has(kind);
    if (isAssignment(node)) this.#assign(node.left, passesOn ? right : NOTHING);
    return passesOn ? union(left, right) : NOTHING;
  }

  #assign(wrapped: ts.Node, value: Value): void {
    const target = inner(wrapped);
    const { symbols } = this.#analysis;
    const heap = this.#heap;
    if (ts.isIdentifier(target))
      return heap.add(cellOf(this.#variables, symbols.named(target) ?? doubt()), value);
    if (isAccess(target) && !symbols.named(target)) {
      const holders = this.#value(target.expression);
      if (this.#mayBeAnyName(target)) this.#inherit(holders, value);
      return heap.store(holders, this.#key(target), value);
    }
    if (!ts.isArrayLiteralExpression(target)) doubt();
    for (const element of target.elements)
      if (!ts.isOmittedExpression(element)) this.#assign(element, heap.iterate(target, value));
  }

  /** The holders may get `value` as their prototype. */
  #inherit(holders: Value, value: Value): void {
    // The getters and conversions of a new instance have been followed only with that instance as their `this`.
    const runsUnnamed = (member: ts.ClassElement): boolean =>
      ts.isAccessor(member) ||
      (member.name !== undefined && CONVERSIONS.test(nameOfMember(member) ?? 'toString'));
    const types = value.flatMap((thing) =>
      'fields' in thing && thing.type ? this.#analysis.callees.lineageOf(thing.type) : [],
    );
    if (types.some(({ members }) => members.some(runsUnnamed))) doubt();
    this.#heap.inherit(holders, value);
  }

  #mayBeAnyName(access: ts.AccessExpression): boolean {
    return (
      ts.isElementAccessExpression(access) &&
      keyOf(access) === undefined &&
      !isNumeric(access.argumentExpression, this.#analysis.symbols)
    );
  }

  #bind(
    { name, initializer }: ts.VariableDeclaration | ts.ParameterDeclaration | ts.BindingElement,
    given: Value,
  ): Value {
    const heap = this.#heap;
    const value = initializer ? union(given, this.#value(initializer)) : given;
    if (ts.isIdentifier(name)) {
      // A parameter property has a symbol as a member and one as a variable.
      const { symbols } = this.#analysis;
      const isProperty = ts.isParameter(name.parent) && name.parent.modifiers;
      const meanings = isProperty
        ? symbols.checker
            .getSymbolsOfParameterPropertyDeclaration(name.parent, name.text)
            .map((symbol) => symbols.resolve(symbol))
        : [symbols.named(name)];
      for (const symbol of meanings) heap.add(cellOf(this.#variables, symbol ?? doubt()), value);
      return value;
    }
    for (const element of name.elements) {
      if (ts.isOmittedExpression(element)) continue;
      const { propertyName, dotDotDotToken } = element;
      if (propertyName && ts.isComputedPropertyName(propertyName)) this.#value(propertyName);
      const key = dotDotDotToken ? ANY_KEY : fieldFor(nameOfMember({ name: propertyName ?? element.name }));
      const part = ts.isArrayBindingPattern(name) ? heap.iterate(name, value) : this.#load(value, key);
      this.#bind(element, dotDotDotToken ? heap.list(element, part) : part);
    }
    return value;
  }

  #record(node: ts.ObjectLiteralExpression): Value {
    const heap = this.#heap;
    const record = [heap.make(node, 'record')];
    for (const property of node.properties) {
      if (property.name && ts.isComputedPropertyName(property.name)) this.#value(property.name);
      const value = ts.isSpreadAssignment(property)
        ? heap.load(this.#value(property.expression), ANY_KEY)
        : ts.isMethodDeclaration(property)
          ? [this.#function(property)]
          : ts.isAccessor(property)
            ? doubt()
            : this.#value(ts.isPropertyAssignment(property) ? property.initializer : property.name);
      heap.store(record, fieldFor(nameOfMember(property)), value);
    }
    return record;
  }

  #arguments(nodes: readonly ts.Node[] = []): Arguments {
    const values = nodes.map((node) =>
      ts.isSpreadElement(node) ? this.#heap.iterate(node, this.#value(node.expression)) : this.#value(node),
    );
    const first = nodes.findIndex(ts.isSpreadElement);
    return first < 0
      ? { listed: values }
      : { listed: values.slice(0, first), spread: union(...values.slice(first)) };
  }

  #call(node: Invocation): Value {
    const { symbols } = this.#analysis;
    const calls = this.#calls;
    const callee = inner(node.expression);
    const args = this.#arguments(node.arguments);
    const foreign = symbols.foreign(callee);
    if (foreign) return calls.callForeign(node, dotted(foreign), args);
    if (ts.isNewExpression(node)) return calls.construct(node, this.#value(callee), args);
    const isMethod = isAccess(callee) && !symbols.named(callee);
    const name = isMethod ? this.#key(callee) : undefined;
    if (name === ANY_KEY) doubt();
    const head = isMethod ? callee.expression : callee;
    if (head.kind === SyntaxKind.SuperKeyword)
      return calls.callSuper(ts.findAncestor(node, ts.isClassLike) ?? doubt(), this.#this(head), name, args);
    return name === undefined
      ? calls.call(this.#value(head), args)
      : calls.callMethod(node, this.#value(head), name, args);
  }
}
