import { memoised } from '../../collections.js';
import {
  accessOn,
  callOf,
  callTaking,
  changeOf,
  findOwn,
  inner,
  isAccess,
  isAssignment,
  isFn,
  isReference,
  keyOf,
  outer,
  parametersOf,
  usesOfThis,
  walk,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { CHANGES_ARGUMENT, dotted, isPrimitive } from '../builtins.js';
import type { Callees } from '../callees.js';
import type { Symbols } from '../symbols.js';
import { areInert, arePrimitive, contentsOf, elementsOf, membersOf, type HeldValues } from './contents.js';
import { Constructors } from './constructors.js';

/** Built-ins whose result depends on their arguments alone, and has no state that matters. */
const PURE =
  /^(Math\.(?!random)\w+|Number(\.\w+)?|BigInt|String|Symbol\.for|Object\.freeze|util\.promisify|module\.createRequire|url\.fileURLToPath|path\.(join|dirname|basename)|(util\.)?Text(En|De)coder|Intl\.\w+|((Big)?(Ui|I)nt|Float)\d+Array(\.of|\.from)?|Map|Set)$/;
const CONSTANT = /^(undefined|NaN|Infinity|__dirname|__filename|(Math|Number|Symbol|console)\.\w+)$/;
/** Built-in methods that neither change their receiver nor hand out any part of it. */
const LOOKS = /^(includes|indexOf|lastIndexOf|has|hasOwnProperty|join|test|exec|encode|format|compare)$/;
/** Those that hand out its elements, and those that also hand the receiver to a callback. */
const GIVES_ELEMENTS =
  /^(at|get|slice|concat|keys|values|entries|flat|with|to(Reversed|Sorted|Spliced|String))$/;
const VISITS_ELEMENTS = /^(forEach|map|flatMap|filter|find(Last)?(Index)?|some|every|reduce(Right)?)$/;
const LISTS_MEMBERS = /^(Object\.(keys|values|entries|hasOwn)|JSON\.stringify|console\.\w+)$/;

/**
 * Tells the declarations that another thread can make again from their text, and which stay the same for
 * the whole run, from the variables whose values must travel with each call.
 */
export class Constants {
  readonly constructors: Constructors;
  readonly #symbols: Symbols;
  readonly #callees: Callees;
  readonly #isUsedEarly: (symbol: ts.Symbol) => boolean;
  readonly #verdicts = new Map<ts.Symbol, boolean>();

  constructor(
    symbols: Symbols,
    callees: Callees,
    isUsedEarly: (symbol: ts.Symbol) => boolean,
    callsBefore: (statement: ts.Node) => boolean,
  ) {
    this.constructors = new Constructors(symbols, this, callsBefore);
    this.#symbols = symbols;
    this.#callees = callees;
    this.#isUsedEarly = isUsedEarly;
  }

  isCode(symbol: ts.Symbol): boolean {
    if (!this.#verdicts.has(symbol)) {
      this.#verdicts.set(symbol, false);
      this.#verdicts.set(symbol, this.#isCode(symbol));
    }
    return this.#verdicts.get(symbol)!;
  }

  /** Whether evaluating it again gives an equal value, and does nothing else. */
  isPure(expression: ts.Node): boolean {
    const node = inner(expression);
    const symbols = this.#symbols;
    const symbol = isReference(node) || isAccess(node) ? symbols.named(node) : undefined;
    if (symbol) return this.isCode(symbol);
    if (ts.isRegularExpressionLiteral(node)) return !/\/\w*[gy]\w*$/.test(node.text);
    if (isFn(node) || ts.isLiteralExpression(node) || ts.isMetaProperty(node) || ts.isOmittedExpression(node))
      return true;
    if (
      [ts.SyntaxKind.TrueKeyword, ts.SyntaxKind.FalseKeyword, ts.SyntaxKind.NullKeyword].includes(node.kind)
    )
      return true;
    const foreign = symbols.foreign(node);
    if (foreign && !ts.isCallExpression(node) && !ts.isAwaitExpression(node)) {
      return foreign.module === ''
        ? CONSTANT.test(dotted(foreign))
        : foreign.module !== 'process' && this.#holdsCode(node);
    }
    return this.#partsOf(node)?.every((part) => this.isPure(part)) ?? false;
  }

  /** Whether the program changes a class or a function as an object: its prototype, or properties of its own. */
  readonly isPatched = memoised(
    (symbol: ts.Symbol): boolean =>
      (symbol.flags & ts.SymbolFlags.ValueModule) !== 0 ||
      this.#symbols.referencesTo(symbol).some((reference) => {
        const first = accessOn(reference);
        // Someone must have given the function this property.
        if (first && this.#symbols.functionOf(symbol) && !((keyOf(first) ?? '') in Function.prototype))
          return true;
        if (this.#symbols.functionOf(symbol) && this.#mayGainProperties(reference)) return true;
        const subject = first && keyOf(first) === 'prototype' ? first : reference;
        const access = accessOn(subject);
        const taker = callTaking(subject);
        const callee = taker && this.#symbols.foreign(taker.expression);
        if (callee && /^(Object|Reflect)\.(assign|set|define)/.test(dotted(callee)))
          return taker.arguments![0] === outer(subject);
        if (subject !== reference && changeOf(subject)) return true;
        if (access === undefined || changeOf(access) === undefined) return false;
        const member = subject === reference ? this.#symbols.of(access) : undefined;
        return !member?.valueDeclaration || !ts.isPropertyDeclaration(member.valueDeclaration);
      }),
  );

  /** Whether a property is set on the function that `use` stands for: there, or under a variable or parameter that it goes to. */
  #mayGainProperties(use: ts.Node, seen = new Set<ts.Symbol>()): boolean {
    const symbols = this.#symbols;
    const access = accessOn(use);
    if (access) return changeOf(access) !== undefined;
    const { parent } = outer(use);
    const taker = callTaking(use);
    const position = taker?.arguments!.indexOf(outer(use) as ts.Expression) ?? -1;
    const callee = taker && symbols.foreign(taker.expression);
    if (callee) return CHANGES_ARGUMENT.get(dotted(callee)) === position;
    const holders = taker ? this.#callees.of(taker).map((fn) => parametersOf(fn)[position]) : [parent];
    return holders.some((holder) => {
      const isVariable = holder && (ts.isVariableDeclaration(holder) || ts.isParameter(holder));
      const symbol = isVariable ? symbols.named(holder.name) : undefined;
      if (symbol === undefined || seen.has(symbol)) return false;
      seen.add(symbol);
      return symbols.referencesTo(symbol).some((next) => this.#mayGainProperties(next, seen));
    });
  }

  /** A part of a package that is read once must not be one that the program sets. */
  #holdsCode(node: ts.Node): boolean {
    const type = this.#symbols.checker.getTypeAtLocation(node);
    return !isAccess(node) || !isPrimitive(type);
  }

  #partsOf(node: ts.Node): readonly ts.Node[] | undefined {
    if (ts.isPrefixUnaryExpression(node)) return changeOf(node.operand) ? undefined : [node.operand];
    if (ts.isBinaryExpression(node)) return isAssignment(node) ? undefined : [node.left, node.right];
    if (ts.isConditionalExpression(node)) return [node.condition, node.whenTrue, node.whenFalse];
    if (ts.isTemplateExpression(node)) return node.templateSpans.map(({ expression }) => expression);
    if (ts.isArrayLiteralExpression(node)) return node.elements;
    if (ts.isPropertyAccessExpression(node)) {
      // The text of a class is constant, but its static fields are not.
      const { symbol } = this.#symbols.checker.getTypeAtLocation(node.expression);
      return symbol?.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Function) ? undefined : [node.expression];
    }
    if (ts.isObjectLiteralExpression(node)) {
      return node.properties.flatMap((property) => [
        ...(property.name && ts.isComputedPropertyName(property.name) ? [property.name.expression] : []),
        ts.isPropertyAssignment(property)
          ? property.initializer
          : ts.isShorthandPropertyAssignment(property)
            ? property.name
            : property,
      ]);
    }
    if (!ts.isCallExpression(node) && !ts.isNewExpression(node)) return undefined;
    const callee = this.#symbols.foreign(node.expression);
    const loads =
      this.#symbols.foreign(node)?.path.length === 0 && node.expression.kind !== ts.SyntaxKind.ImportKeyword;
    return loads ? [] : callee && PURE.test(dotted(callee)) ? (node.arguments ?? []) : undefined;
  }

  #isCode(symbol: ts.Symbol): boolean {
    const symbols = this.#symbols;
    const declaration = symbols.declarationOf(symbol)!;
    if (symbols.importOf(symbol)) return true;
    if (this.#isUsedEarly(symbol)) return false;
    if (ts.isEnumDeclaration(declaration)) {
      return (
        symbol.declarations!.length === 1 &&
        symbols.referencesTo(symbol).every((use) => this.#onlyReadsMembers(use)) &&
        declaration.members.every((member) => symbols.checker.getConstantValue(member) !== undefined)
      );
    }
    if (symbols.isReassigned(symbol)) return false;
    const value = symbols.initialiserOf(symbol);
    if (ts.isClassDeclaration(declaration) || (value && ts.isClassExpression(value)))
      return symbols.isTopLevel(symbol);
    if (symbols.functionOf(symbol))
      return !this.isPatched(symbol) || !!this.constructors.statementsOf(symbol)?.length;
    const variable = ts.isBindingElement(declaration) ? declaration.parent.parent : undefined;
    if (variable && ts.isVariableDeclaration(variable)) {
      const source = variable.initializer;
      const isPlain =
        ts.isObjectBindingPattern(declaration.parent) &&
        !(declaration as ts.BindingElement).initializer &&
        !(declaration as ts.BindingElement).dotDotDotToken;
      return (
        isPlain &&
        source !== undefined &&
        (source.getText() === 'Math' || (!!symbols.foreign(source)?.module && this.isPure(source)))
      );
    }
    const isConst =
      ts.isExportAssignment(declaration) || (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Const) !== 0;
    if (value === undefined || !(isConst || this.#namesModule(symbol, value)) || !this.isPure(value))
      return false;
    const contents = contentsOf(value, symbols);
    if (areInert(contents)) return true;
    return (
      !symbols.mayBeUsedUnseen(symbol) &&
      !this.#usesThis(value) &&
      symbols.referencesTo(symbol).every((reference) => this.#onlyLooks(reference, contents))
    );
  }

  /** As `var fs = require('fs')` does. Any other variable can travel, and so need not be trusted. */
  #namesModule({ declarations }: ts.Symbol, value: ts.Node): boolean {
    const [declaration, other] = declarations!;
    const holder = ts.isVariableDeclaration(declaration) ? declaration.parent.parent.parent : undefined;
    const alwaysRuns = holder && (ts.isSourceFile(holder) || (ts.isBlock(holder) && isFn(holder.parent)));
    const isStatement = alwaysRuns && ts.isVariableStatement(declaration.parent.parent);
    return isStatement === true && other === undefined && !!this.#symbols.foreign(value)?.module;
  }

  /** Under a second name, an enum could be changed, or be told from another thread's copy. */
  #onlyReadsMembers(use: ts.Node): boolean {
    const access = accessOn(use);
    if (access) return changeOf(access) === undefined;
    const { parent } = outer(use);
    const taker = callTaking(use);
    const callee = taker && this.#symbols.foreign(taker.expression);
    if (callee) return LISTS_MEMBERS.test(dotted(callee));
    const isSearched = ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InKeyword;
    const isUnpacked = ts.isVariableDeclaration(parent) && ts.isObjectBindingPattern(parent.name);
    const isListed = ts.isForInStatement(parent) || ts.isSpreadAssignment(parent);
    // The uses of a default export are among the references.
    return isSearched || isUnpacked || isListed || ts.isExportAssignment(parent);
  }

  /** A method in a table can change it through `this`. */
  #usesThis(value: ts.Node): boolean {
    const named = findOwn(value, isReference).flatMap((name) => {
      const symbol = this.#symbols.named(name);
      return (symbol && this.#symbols.functionOf(symbol)) ?? [];
    });
    const holders = findOwn(
      value,
      (node) => ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node),
    );
    const contents = holders.flatMap((holder) => contentsOf(holder, this.#symbols));
    return [...findOwn(value, isFn), ...named]
      .flatMap(usesOfThis)
      .some((use) => !this.#onlyLooks(use, contents));
  }

  /** Whether a use of a table neither changes it nor lets an object in it get a second name. */
  #onlyLooks(use: ts.Node, contents: HeldValues): boolean {
    const symbols = this.#symbols;
    if (changeOf(use)) return false;
    if (areInert(contents))
      return arePrimitive(contents) || callOf(use) !== undefined || !this.#mayGainProperties(use);
    const taker = callTaking(use);
    const callee = taker && symbols.foreign(taker.expression);
    // A replacer would be handed each object.
    if (callee && dotted(callee) === 'JSON.stringify')
      return (taker.arguments![1]?.getText() ?? 'null') === 'null';
    if (callee && /^Object\.(keys|hasOwn)$/.test(dotted(callee))) return true;
    const access = accessOn(use);
    const { parent } = outer(use);
    if (access === undefined) {
      const iterated = ts.isForOfStatement(parent) || ts.isSpreadElement(parent);
      return iterated && areInert(elementsOf(contents));
    }
    const key = keyOf(access);
    const call = callOf(access);
    if (call === undefined) return this.#onlyLooks(access, membersOf(contents, key, symbols));
    return contents.every((content) => {
      if (content.kind === 'primitive') return true;
      if (content.kind === 'record')
        return (
          key === 'hasOwnProperty' ||
          !((key ?? '') in Object.prototype) ||
          membersOf([content], key, symbols).length > 0
        );
      if (content.kind !== 'list' && content.kind !== 'builtIn') return false;
      if (LOOKS.test(key ?? '')) return true;
      // With options, a decoder may keep part of a character.
      if (content.kind === 'builtIn') return key === 'decode' && call.arguments?.length === 1;
      // A computed name is an index, if the elements are functions or classes.
      if (key === undefined)
        return (
          content.elements.every(({ kind }) => kind === 'function' || kind === 'unknown') &&
          !namesSymbol(access)
        );
      if (!areInert(content.elements)) return false;
      // A callback with a third parameter would be handed the list itself.
      const callback = call.arguments?.[0];
      const seesLittle =
        callback && isFn(callback) && callback.parameters.length < 3 && !takesAllArguments(callback);
      return GIVES_ELEMENTS.test(key) || (VISITS_ELEMENTS.test(key) && seesLittle === true);
    });
  }
}

/** As in `list[Symbol.iterator]`. */
function namesSymbol(access: ts.AccessExpression): boolean {
  return ts.isElementAccessExpression(access) && access.argumentExpression.getText().startsWith('Symbol.');
}

function takesAllArguments(fn: Fn): boolean {
  let takes = fn.parameters.some(({ dotDotDotToken }) => dotDotDotToken);
  walk(fn, (node) => void (takes ||= isReference(node) && node.text === 'arguments'));
  return takes;
}
