// The functions, tables of functions and classes whose properties a task may read or change. The runtime checks them.
import type { Exposed } from '../../../runtime/manifest.js';
import type { Analysis } from '../../analysis/analysis.js';
import { handsOutClass, handsOutFunction } from '../../analysis/trusted/escapes.js';
import { isAccess, isFn, isReference, isStatic, nameOfMember, scopeOf, walk, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { ModulePart, Reach } from '../module/part.js';
import type { SidePlanner } from '../module/side.js';

export interface ExposedPlan {
  readonly constants: readonly ts.Symbol[];
  readonly classes: Exposed['classes'];
}

const handedOut = new WeakMap<ModulePart, readonly ts.Symbol[]>();

function handedOutIn(part: ModulePart, { symbols, constants }: Analysis): readonly ts.Symbol[] {
  if (handedOut.has(part)) return handedOut.get(part)!;
  const found: ts.Symbol[] = [];
  const { root } = part;
  // What a table holds is checked with the table, if that is handed out.
  const isConstant = ts.isVariableDeclaration(root) || ts.isExportAssignment(root);
  for (const code of part.copied) {
    walk(code, (use) => {
      const symbol = isReference(use) || isAccess(use) ? symbols.named(use) : undefined;
      if (!symbol || !symbols.declarationOf(symbol) || (isConstant && scopeOf(use) === scopeOf(root))) return;
      if (!symbols.importOf(symbol) && constants.isCode(symbol) && handsOutFunction(use, symbol, symbols))
        found.push(symbol);
    });
  }
  handedOut.set(part, found);
  return found;
}

export function planExposed(reach: Reach, { analysis, declarations, numbers }: SidePlanner): ExposedPlan {
  const { symbols } = analysis;
  const used = new Set([...reach.parts].flatMap((part) => handedOutIn(part, analysis)));
  const classes = [...reach.parts].flatMap(({ root }) =>
    ts.isClassLike(root) && numbers.classes.keys.includes(root) ? root : [],
  );
  const isHandedOut = (type: ts.ClassLikeDeclaration): boolean => {
    const symbol = analysis.classes.symbolOf(type);
    return (
      !!symbol &&
      (symbols.mayBeUsedUnseen(symbol) ||
        symbols.referencesTo(symbol).some((use) => handsOutClass(use, symbols)))
    );
  };
  return {
    constants: [...used].filter((symbol) => declarations.isAmong(symbol, reach.parts)),
    classes: [...new Set(classes)]
      .filter(isHandedOut)
      .map((type) => [
        numbers.classes.of(type),
        type.members.filter(isStatic).map((member) => nameOfMember(member) ?? ''),
      ]),
  };
}

/** The name and the length that a function has from its text, unless it takes its name from its place. */
export function signatureOf(fn: Fn | undefined): string | undefined {
  const holder = fn && (fn.name ? fn : fn.parent);
  if (!fn || !holder || !(isFn(holder) || ts.isVariableDeclaration(holder)) || !nameOfMember(holder))
    return undefined;
  const parameters = fn.parameters.filter(({ name }) => name.getText() !== 'this');
  const optional = parameters.findIndex(({ initializer, dotDotDotToken }) => initializer ?? dotDotDotToken);
  return `${nameOfMember(holder)}/${optional < 0 ? parameters.length : optional}`;
}
