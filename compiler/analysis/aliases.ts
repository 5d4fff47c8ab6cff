import { ANY_DEPTH, ANY_KEY } from '../../runtime/manifest.js';
import {
  calledName,
  callTaking,
  contains,
  findOwn,
  inner,
  isAccess,
  isPlainAssignment,
  isShortCircuit,
  isThis,
  keyOf,
  nameOfMember,
  outer,
  parametersOf,
  type Fn,
  type CallOrNew,
} from '../syntax.js';
import { ts } from '../typescript.js';
import {
  dotted,
  GIVES_ELEMENT,
  GIVES_RECEIVER,
  GIVES_SAME_ELEMENTS,
  isPrimitive,
  isView,
  VISITS_ELEMENTS,
} from './builtins.js';
import type { Callees } from './callees.js';
import type { Symbols } from './symbols.js';

export const THIS = 'this';
export type Root = ts.Symbol | typeof THIS;

/** A variable, or a property some way below it. */
export interface AccessPath {
  readonly root: Root;
  readonly keys: readonly string[];
  /** False if it is only one of the possibilities, which is not enough to refuse a program. */
  readonly certain: boolean;
}

/** A value that is the object at a path, or that holds it under the keys in `wraps`. */
interface ValueOrigin extends AccessPath {
  readonly wraps: readonly string[];
}

const LONGEST_PATH = 5;
const MOST_ORIGINS = 24;

function step(origins: readonly ValueOrigin[], key: string): ValueOrigin[] {
  return origins.flatMap((origin) => {
    const [wrap, ...wraps] = origin.wraps;
    if (wrap === undefined) return [{ ...origin, keys: extend(origin.keys, key) }];
    if (key === ANY_DEPTH) return [{ ...origin, keys: extend(origin.keys, key), wraps: [], certain: false }];
    return wrap === key || wrap === ANY_KEY || key === ANY_KEY ? [{ ...origin, wraps }] : [];
  });
}

function extend(keys: readonly string[], key: string): readonly string[] {
  if (keys.at(-1) === ANY_DEPTH) return keys;
  return [...keys, keys.length < LONGEST_PATH ? key : ANY_DEPTH];
}

/** What is in a new container can be replaced, so it is never certain. */
function wrap(origins: readonly ValueOrigin[], key: string): ValueOrigin[] {
  return origins.map((origin) => ({
    ...origin,
    wraps: [key, ...origin.wraps],
    certain: false,
  }));
}

function uncertain(origins: readonly ValueOrigin[]): ValueOrigin[] {
  return origins.map((origin) => ({ ...origin, certain: false }));
}

/** The places that a write at `keys` below a value with these origins lands in. */
function placesBelow(origins: readonly ValueOrigin[], keys: readonly string[]): AccessPath[] {
  const owners = keys.slice(0, -1).reduce<readonly ValueOrigin[]>(step, origins);
  const last = keys.at(-1)!;
  return step(last === ANY_DEPTH ? owners : owners.filter(({ wraps }) => wraps.length === 0), last);
}

/** An optimistic account of which expressions and variables stand for the same objects. */
export class Aliases {
  readonly #symbols: Symbols;
  readonly #callees: Callees;
  readonly #sources = new Map<ts.Symbol, readonly ValueOrigin[]>();
  readonly #returns = new Map<Fn, readonly ValueOrigin[]>();

  constructor(symbols: Symbols, callees: Callees) {
    this.#symbols = symbols;
    this.#callees = callees;
  }

  /** Where a write at `keys` below the value of `expression` lands. */
  below(expression: ts.Node, keys: readonly string[]): AccessPath[] {
    return placesBelow(this.#originsOf(expression), keys);
  }

  /** The path, and the same place as reached from what its variable was given: only those declared `within`. */
  expand(path: AccessPath, within?: ts.Node, seen: readonly Root[] = []): AccessPath[] {
    const { root, keys } = path;
    if (root === THIS || keys.length === 0 || seen.length > 6) return [path];
    if (within && !contains(within, this.#symbols.declarationOf(root)!)) return [path];
    const certain = path.certain && !this.#symbols.isReassigned(root);
    const sources = this.#sourcesOf(root);
    // As in `link = link.next`: it may be any distance away.
    const loops = sources.some((source) => source.root === root && source.keys.length > 0);
    const others = sources.filter((source) => source.root !== root && !seen.includes(source.root));
    const places = [...placesBelow(others, keys), ...(loops ? placesBelow(others, [ANY_DEPTH]) : [])];
    const expanded = places.flatMap((place) =>
      this.expand({ ...place, certain: certain && place.certain }, within, [...seen, root]),
    );
    return [{ ...path, certain }, ...expanded.slice(0, MOST_ORIGINS)];
  }

  /** The expression that gives a callee's `this` or parameter its value in `call`. */
  argumentFor(root: Root, callee: Fn, call: CallOrNew): { value: ts.Node; keys: string[] } | undefined {
    if (root === THIS) {
      const target = inner(call.expression);
      if (isThis(target)) return { value: target, keys: [] };
      return isAccess(target) && ts.isCallExpression(call)
        ? { value: target.expression, keys: [] }
        : undefined;
    }
    const { declaration, keys } = this.#binding(root);
    const value = call.arguments?.[parametersOf(callee).indexOf(declaration as ts.ParameterDeclaration)];
    return value && !(declaration as ts.ParameterDeclaration).dotDotDotToken ? { value, keys } : undefined;
  }

  /** The declaration that binds a name, and the keys that destructuring follows to it. */
  #binding(symbol: ts.Symbol): { declaration: ts.Node; keys: string[]; isRest: boolean } {
    let declaration: ts.Node = this.#symbols.declarationOf(symbol)!;
    const keys: string[] = [];
    let isRest = false;
    for (; ts.isBindingElement(declaration); declaration = declaration.parent.parent) {
      isRest ||= declaration.dotDotDotToken !== undefined;
      const named = ts.isObjectBindingPattern(declaration.parent);
      const index = String(declaration.parent.elements.indexOf(declaration));
      keys.unshift(
        named ? (nameOfMember({ name: declaration.propertyName ?? declaration.name }) ?? ANY_KEY) : index,
      );
    }
    return { declaration, keys, isRest };
  }

  #sourcesOf(symbol: ts.Symbol): readonly ValueOrigin[] {
    const known = this.#sources.get(symbol);
    if (known) return known;
    this.#sources.set(symbol, []);
    const { declaration, keys, isRest } = this.#binding(symbol);
    const initial = isRest ? [] : keys.reduce(stepOrIndex, this.#initialOrigins(declaration));
    const assigned = this.#symbols.referencesTo(symbol).flatMap((reference) => {
      const { parent } = outer(reference);
      if (isPlainAssignment(parent) && parent.left === outer(reference)) return this.#originsOf(parent.right);
      const swap = ts.isArrayLiteralExpression(parent) ? parent.parent : undefined;
      return swap && isPlainAssignment(swap) && swap.left === parent
        ? step(this.#originsOf(swap.right), ANY_KEY)
        : [];
    });
    const sources = [...initial, ...uncertain(assigned)].slice(0, MOST_ORIGINS);
    this.#sources.set(symbol, sources);
    return sources;
  }

  #initialOrigins(declaration: ts.Node): ValueOrigin[] {
    if (ts.isVariableDeclaration(declaration)) {
      const loop = declaration.parent.parent;
      if (ts.isForOfStatement(loop)) return step(this.#originsOf(loop.expression), ANY_KEY);
      return declaration.initializer ? this.#originsOf(declaration.initializer) : [];
    }
    const call = ts.isParameter(declaration) ? callTaking(declaration.parent) : undefined;
    const method = call && inner(call.expression);
    if (!method || !isAccess(method) || this.#callees.of(call).length > 0) return [];
    const position = VISITS_ELEMENTS.has(keyOf(method) ?? '') ? 0 : keyOf(method) === 'reduce' ? 1 : -1;
    const isElement = (declaration.parent as Fn).parameters[position] === declaration;
    return isElement ? step(this.#originsOf(method.expression), ANY_KEY) : [];
  }

  #originsOf(expression: ts.Node): ValueOrigin[] {
    const node = inner(expression);
    const root = isThis(node) ? THIS : this.#symbols.named(node);
    if (root) return [{ root, keys: [], wraps: [], certain: true }];
    if (isAccess(node)) return step(this.#originsOf(node.expression), keyOf(node) ?? ANY_KEY);
    if (ts.isAwaitExpression(node)) return this.#originsOf(node.expression);
    if (ts.isConditionalExpression(node))
      return uncertain([node.whenTrue, node.whenFalse].flatMap((part) => this.#originsOf(part)));
    if (isShortCircuit(node))
      return uncertain([node.left, node.right].flatMap((part) => this.#originsOf(part)));
    if (ts.isArrayLiteralExpression(node))
      return node.elements.flatMap((element) => this.#held(element, ANY_KEY));
    if (ts.isObjectLiteralExpression(node)) {
      return node.properties.flatMap((property) => {
        const value = ts.isPropertyAssignment(property)
          ? property.initializer
          : ts.isShorthandPropertyAssignment(property)
            ? property.name
            : property;
        return this.#held(value, nameOfMember(property) ?? ANY_KEY);
      });
    }
    return ts.isCallExpression(node) || ts.isNewExpression(node) ? this.#resultOf(node) : [];
  }

  #held(part: ts.Node, key: string): ValueOrigin[] {
    if (ts.isSpreadElement(part) || ts.isSpreadAssignment(part)) {
      return wrap(step(this.#originsOf(part.expression), ANY_KEY), ANY_KEY);
    }
    if (!ts.isExpression(part) || isPrimitive(this.#symbols.checker.getTypeAtLocation(part))) return [];
    return wrap(this.#originsOf(part), key);
  }

  #resultOf(call: CallOrNew): ValueOrigin[] {
    const callees = this.#callees.of(call);
    if (callees.length > 0)
      return ts.isNewExpression(call) ? [] : callees.flatMap((callee) => this.#returned(callee, call));
    const { checker } = this.#symbols;
    const foreign = this.#symbols.foreign(call.expression);
    const [first] = call.arguments ?? [];
    if (foreign && first) {
      const name = dotted(foreign);
      const buffer = inner(first);
      if (ts.isPropertyAccessExpression(buffer) && buffer.name.text === 'buffer')
        return this.#originsOf(buffer.expression);
      const elements = step(this.#originsOf(first), ANY_KEY);
      if (name === 'Object.values' || (name === 'Array.from' && call.arguments!.length === 1))
        return wrap(elements, ANY_KEY);
      return name === 'Object.entries' ? wrap(wrap(elements, '1'), ANY_KEY) : [];
    }
    const method = inner(call.expression);
    if (!isAccess(method)) return [];
    const name = calledName(call) ?? '';
    const receiver = this.#originsOf(method.expression);
    if (receiver.length === 0 || GIVES_RECEIVER.has(name)) return receiver;
    const type = checker.getTypeAtLocation(method.expression);
    if (isView(type)) return name === 'slice' && type.symbol?.name === 'Buffer' ? receiver : [];
    const elements = step(receiver, ANY_KEY);
    if (GIVES_ELEMENT.has(name)) return elements;
    if (name === 'entries') return wrap(wrap(elements, '1'), ANY_KEY);
    return GIVES_SAME_ELEMENTS.has(name) ? wrap(elements, ANY_KEY) : [];
  }

  #returned(callee: Fn, call: CallOrNew): ValueOrigin[] {
    if (!this.#returns.has(callee)) {
      this.#returns.set(callee, []);
      const values = ts.isBlock(callee.body)
        ? findOwn(callee.body, ts.isReturnStatement).flatMap(({ expression }) => expression ?? [])
        : [callee.body];
      const origins = values
        .flatMap((value) => this.#originsOf(value))
        .flatMap((origin) => this.#outside(origin, callee, 0));
      this.#returns.set(callee, (values.length > 1 ? uncertain(origins) : origins).slice(0, MOST_ORIGINS));
    }
    return this.#returns.get(callee)!.flatMap((origin) => {
      if (origin.root !== THIS && !contains(callee, this.#symbols.declarationOf(origin.root)!))
        return [origin];
      const argument = this.argumentFor(origin.root, callee, call);
      return argument
        ? rebase(origin, argument.keys.reduce(stepOrIndex, this.#originsOf(argument.value)))
        : [];
    });
  }

  /** The same origin in terms of the parameters and outer variables of `fn`. */
  #outside(origin: ValueOrigin, fn: Fn, depth: number): ValueOrigin[] {
    if (origin.root === THIS || !contains(fn.body, this.#symbols.declarationOf(origin.root)!))
      return [origin];
    if (depth > 4) return [];
    const sources = rebase(origin, this.#sourcesOf(origin.root));
    return (this.#symbols.isReassigned(origin.root) ? uncertain(sources) : sources).flatMap((source) =>
      this.#outside(source, fn, depth + 1),
    );
  }
}

/** Positions in a pair tell its parts apart, but in a path they are indices like any other. */
function stepOrIndex(origins: ValueOrigin[], key: string): ValueOrigin[] {
  return origins.flatMap((origin) =>
    step([origin], origin.wraps.length === 0 && /^\d/.test(key) ? ANY_KEY : key),
  );
}

/** `origin`, with its root replaced by each of `sources`. */
function rebase(origin: ValueOrigin, sources: readonly ValueOrigin[]): ValueOrigin[] {
  return origin.keys.reduce<readonly ValueOrigin[]>(step, sources).map((source) => ({
    ...source,
    wraps: [...origin.wraps, ...source.wraps],
    certain: origin.certain && source.certain,
  }));
}
