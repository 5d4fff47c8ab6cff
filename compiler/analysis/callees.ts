import { addTo, memoised } from '../collections.js';
import { heritageOf, inner, isAccess, isFn, isStatic, keyOf, type Fn, type CallOrNew } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Symbols } from './symbols.js';

/** Which of the program's functions a call may run. */
export class Callees {
  readonly #symbols: Symbols;

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  readonly of = memoised((call: CallOrNew): readonly Fn[] => {
    const callee = inner(call.expression);
    if (callee.kind === ts.SyntaxKind.SuperKeyword) {
      return this.#constructorOf(this.baseOf(ts.findAncestor(call, ts.isClassLike)!));
    }
    return ts.isNewExpression(call) ? this.#constructorOf(this.classOf(callee)) : this.functionsOf(callee);
  });

  /** The functions that an expression may stand for. */
  functionsOf(expression: ts.Node): Fn[] {
    const node = inner(expression);
    if (isFn(node)) return [node];
    const symbols = this.#symbols;
    const symbol =
      symbols.named(node) ?? (ts.isPropertyAccessExpression(node) ? symbols.of(node.name) : undefined);
    const direct = symbol && this.#functionBehind(symbol);
    const overriding = isAccess(node) && !symbols.named(node) ? this.#implementations(node) : [];
    return [...new Set([...(direct ? [direct] : []), ...overriding])];
  }

  classOf(expression: ts.Node): ts.ClassLikeDeclaration | undefined {
    const symbol = this.#symbols.named(inner(expression));
    const found = symbol && [this.#symbols.declarationOf(symbol), this.#symbols.initialiserOf(symbol)];
    return found?.find((node) => node !== undefined && ts.isClassLike(node));
  }

  baseOf(derived: ts.ClassLikeDeclaration): ts.ClassLikeDeclaration | undefined {
    const base = heritageOf(derived);
    return base && this.classOf(base);
  }

  /** The class, then its ancestors among the program's own. */
  lineageOf(derived: ts.ClassLikeDeclaration): ts.ClassLikeDeclaration[] {
    const lineage = new Set([derived]);
    for (const member of lineage) lineage.add(this.baseOf(member) ?? member);
    return [...lineage];
  }

  #functionBehind(symbol: ts.Symbol, depth = 0): Fn | undefined {
    const symbols = this.#symbols;
    const declaration = symbols.declarationOf(symbol);
    const alias =
      declaration && ts.isShorthandPropertyAssignment(declaration)
        ? declaration.name
        : symbols.initialiserOf(symbol);
    const next = alias && depth < 4 ? symbols.named(alias) : undefined;
    return symbols.functionOf(symbol) ?? (next && this.#functionBehind(next, depth + 1));
  }

  /** The methods of that name in classes that the receiver may be an instance of. */
  #implementations(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): Fn[] {
    const { checker } = this.#symbols;
    const methods = this.#methodsNamed(keyOf(access) ?? '*');
    if (methods.all.length === 0 || access.expression.kind === ts.SyntaxKind.SuperKeyword) return [];
    const receiver = checker.getApparentType(
      checker.getNonNullableType(checker.getTypeAtLocation(access.expression)),
    );
    const declared = receiver.symbol?.valueDeclaration;
    if (declared && ts.isClassLike(declared)) return methods.byAncestor.get(declared) ?? [];
    return receiver.flags & ts.TypeFlags.Any ? [] : methods.fitting(receiver);
  }

  /** Indexed, since a large program has hundreds of classes with an `add` or a `get`. */
  readonly #methodsNamed = memoised((name: string) => {
    const { checker } = this.#symbols;
    const all = this.#symbols
      .membersNamed(name)
      .filter(
        (member): member is Fn & ts.ClassElement =>
          ts.isMethodDeclaration(member) && !isStatic(member) && isFn(member),
      );
    const byAncestor = new Map<ts.Node, Fn[]>();
    for (const method of all)
      for (const ancestor of this.lineageOf(method.parent as ts.ClassLikeDeclaration))
        addTo(byAncestor, ancestor, method);
    const fitting = memoised((receiver: ts.Type): Fn[] =>
      all.filter(({ parent }) => checker.isTypeAssignableTo(checker.getTypeAtLocation(parent), receiver)),
    );
    return { all, byAncestor, fitting };
  });

  #constructorOf(type: ts.ClassLikeDeclaration | undefined): Fn[] {
    const members = type ? this.lineageOf(type).flatMap((ancestor) => [...ancestor.members]) : [];
    return members
      .filter((member): member is Fn & ts.ClassElement => ts.isConstructorDeclaration(member) && isFn(member))
      .slice(0, 1);
  }
}
