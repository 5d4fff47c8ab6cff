// What a function needs, on every thread, to travel as a value.
import { ts } from 'ts-morph';
import { holderOf, nameFromPlace, type Portable } from '../analysis/function-values.js';
import { touchedProperties } from '../analysis/partial.js';
import { contains, isAsync, isErased, outer, usesOfThis, type Fn } from '../analysis/syntax.js';
import { whatCannotTravel } from '../analysis/travel.js';
import type { Bundle } from './bundle.js';
import type { Guard } from './guards.js';
import type { Insertions } from './insertions.js';
import type { Names } from './names.js';
import type { Part, Reach } from './part.js';
import type { Renderer } from './render.js';

type Naming = (symbol: ts.Symbol) => string;

function identify({ id, captured, capturesThis }: Portable, nameOf: Naming): string {
  const values = [...captured.map(nameOf), ...(capturesThis ? ['this'] : [])];
  return `'${id}', ${values.length > 0 ? `() => [${values.join(', ')}]` : 'undefined'}`;
}

/** The call that registers it, to go round its value or its object literal. */
export function registrationOf(portable: Portable, nameOf: Naming): Guard {
  const key = holderOf(portable.node)?.key;
  const method = key === undefined ? 'add(' : `addAt(${JSON.stringify(key)}, `;
  return [`$ss.functions.${method}${identify(portable, nameOf)}, `, ')'];
}

/** Where it is registered. A declaration is hoisted, so that is at the top of its block. */
export function siteOf({ node, symbol }: Portable): ts.Node {
  if (symbol === undefined) return holderOf(node)?.literal ?? node;
  if (!ts.isFunctionDeclaration(node)) return outer(node).parent.parent.parent;
  return (node.parent as ts.Block).statements.find(
    (statement) =>
      !isErased(statement) &&
      !(ts.isExpressionStatement(statement) && ts.isStringLiteral(statement.expression)),
  )!;
}

/** What goes round its site. */
export function surroundingOf(portable: Portable, nameOf: Naming): Guard {
  const call = registrationOf(portable, nameOf);
  const name = portable.symbol ? undefined : nameFromPlace(portable.node);
  if (name !== undefined)
    return [`${call[0]}{ ${JSON.stringify(name)}: `, ` }[${JSON.stringify(name)}]${call[1]}`];
  if (portable.symbol === undefined) return call;
  const statement = `; ${call.join(nameOf(portable.symbol))}; `;
  return ts.isFunctionDeclaration(portable.node) ? [statement, ''] : ['', statement];
}

/** Makes the main program register each of them as it makes it. */
export function registerFunctions(names: Names, insertions: Insertions): void {
  for (const portable of names.functions.values()) {
    const [before, after] = surroundingOf(portable, (symbol) => names.declared(symbol)!);
    if (ts.isFunctionDeclaration(portable.node))
      insertions.wrapInside(portable.node.parent as ts.Block, before);
    else insertions.wrap(siteOf(portable), before, after);
  }
}

/** The text of a function declaration, or of a method, as an expression. */
export function asExpression(fn: Fn, renderer: Renderer): string {
  if (ts.isMethodDeclaration(fn)) return `Object.values({ ${renderer.inside(fn)} })[0]`;
  if (ts.isArrowFunction(fn)) return renderer.inside(fn);
  const keyword = fn.getChildren().find(({ kind }) => kind === ts.SyntaxKind.FunctionKeyword)!;
  return (isAsync(fn) ? 'async ' : '') + renderer.inside(fn, keyword.getStart());
}

function lengthOf({ parameters }: Fn): number {
  const optional = parameters.findIndex(({ initializer, dotDotDotToken }) => initializer ?? dotDotDotToken);
  return optional < 0 ? parameters.length : optional;
}

/** For each function that a thread may be sent, the code that makes it again. */
export class Factories {
  readonly #bundle: Bundle;
  readonly #parts = new Map<Portable, Part>();

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
  }

  /** Makes `body` mention the functions that its inputs may hold. Gives whether any of them is new to it. */
  offer(body: Part, parameters: readonly ts.Symbol[], reach: Reach): boolean {
    const { functionValues, symbols } = this.#bundle.analysis;
    const isScout = this.#bundle.role === 'scout';
    const receiverTypes = (root: ts.Node): ts.Type[] =>
      usesOfThis(root)
        .slice(0, 1)
        .map((use) => symbols.checker.getTypeAtLocation(use));
    // The scout is sent all of an object, and a task only the properties that it names.
    const keysOf = (uses: readonly ts.Node[]): string[] | undefined =>
      isScout ? undefined : touchedProperties(uses, symbols);
    const heldBy = (symbol: ts.Symbol): Portable[] => {
      const all = functionValues.heldBy(symbol);
      if (all.length === 0) return all;
      const uses = symbols
        .referencesTo(symbol)
        .filter((use) => [...reach.parts].some(({ root }) => contains(root, use)));
      const keys = keysOf(uses);
      return keys ? functionValues.withinPart(symbols.checker.getTypeOfSymbol(symbol), keys) : all;
    };
    const held = new Set([
      ...[...parameters, ...reach.variables].flatMap(heldBy),
      ...receiverTypes(body.root).flatMap((type) =>
        functionValues.withinPart(type, keysOf(usesOfThis(body.root))),
      ),
    ]);
    for (const { node, captured, capturesThis } of held) {
      const inReceiver = capturesThis ? receiverTypes(node).flatMap(functionValues.within) : [];
      for (const inner of [...captured.flatMap(functionValues.heldBy), ...inReceiver]) held.add(inner);
    }
    const missing = [...held]
      .filter(({ leadsToTasks, goesToWorkers }) => (isScout ? leadsToTasks : goesToWorkers))
      .map((portable) => this.#partOf(portable))
      .filter((part) => !body.mentions.has(part) && (isScout || this.#needsOnlyWhatTravels(part)));
    for (const part of missing) body.mention(part);
    return missing.length > 0;
  }

  /** Those that a task with this reach may be given. One that it also makes as part of a constant would exist twice. */
  admittedBy({ parts }: Reach): Portable[] {
    const { symbols, constants } = this.#bundle.analysis;
    const constantsMade = [...parts].filter(
      ({ root }) =>
        ts.isVariableDeclaration(root) || ts.isPropertyDeclaration(root) || ts.isExportAssignment(root),
    );
    const isMadeTwice = ({ node, symbol }: Portable): boolean =>
      symbol
        ? !symbols.isTopLevel(symbol) && constants.isCode(symbol) && this.#bundle.declares(symbol, parts)
        : constantsMade.some(
            ({ root }) =>
              contains(root, node) &&
              !ts.findAncestor(node.parent, (at) => (at === root ? 'quit' : ts.isFunctionLike(at))),
          );
    return [...this.#parts].flatMap(([portable, part]) =>
      parts.has(part) && !isMadeTwice(portable) ? portable : [],
    );
  }

  statements(): string[] {
    return [...this.#parts].map(([{ id }, { text }]) => `$ss.functions.define('${id}', () => { ${text} });`);
  }

  /** Its variables would go with every call, also those that are given another function. */
  #needsOnlyWhatTravels(part: Part): boolean {
    const { analysis } = this.#bundle;
    const isPortable = (type: ts.Type): boolean => analysis.functionValues.travels(type);
    return [...this.#bundle.reach(part).variables].every(
      (symbol) =>
        !whatCannotTravel(analysis.symbols.checker.getTypeOfSymbol(symbol), analysis, undefined, isPortable),
    );
  }

  #partOf(portable: Portable): Part {
    const known = this.#parts.get(portable);
    if (known) return known;
    const bundle = this.#bundle;
    const { node, symbol, captured, capturesThis } = portable;
    const { symbols } = bundle.analysis;
    bundle.names.functions.set(node, portable);
    for (const variable of captured) bundle.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(variable));
    for (const use of capturesThis ? usesOfThis(node).slice(0, 1) : [])
      bundle.classes.includeHeldBy(symbols.checker.getTypeAtLocation(use));
    const part = bundle.later(node, (renderer) => {
      if (symbol && symbols.isTopLevel(symbol)) return `return [${renderer.name(symbol, node)}];`;
      for (const variable of captured) renderer.bound.add(variable);
      const list = [...captured.map(bundle.names.of), ...(capturesThis ? ['$ss_this'] : [])].join(', ');
      const accessors = `() => [${list}], ($ss_values) => { [${list}] = $ss_values; }`;
      const text = asExpression(node, renderer);
      // Its `this` is not there yet when it is made, since that may hold the function.
      const made = capturesThis
        ? `Object.defineProperty(${isAsync(node) ? 'async ' : ''}(...$ss_given) => (function () { return ${text}; }).call($ss_this)(...$ss_given), 'length', { value: ${lengthOf(node)} })`
        : text;
      return `${list && `let ${list};`} return [${made}, ${accessors}];`;
    });
    this.#parts.set(portable, part);
    return part;
  }
}
