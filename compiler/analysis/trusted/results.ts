// A piece of a task is called from one place, so the text shows which properties of its result the program reads.
import type { ReadKeys } from '../../../runtime/manifest.js';
import { accessOn, callOf, changeOf, keyOf, nameOfMember, outer } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';
import { isExported } from './moves.js';

/** A way down from a value. What it ends at is used whole. */
type Path = readonly string[];

const WHOLE: Path[] = [[]];

function pathsFrom(value: ts.Node, symbols: Symbols): Path[] {
  const { parent } = outer(value);
  const access = accessOn(value);
  if (access) {
    const key = keyOf(access);
    const needsReceiver = callOf(access) !== undefined || ts.isTaggedTemplateExpression(outer(access).parent);
    if (key === undefined || key.startsWith('#') || needsReceiver || changeOf(access)) return WHOLE;
    return pathsFrom(access, symbols).map((path) => [key, ...path]);
  }
  const isTested = ts.isPrefixUnaryExpression(parent) && parent.operator === ts.SyntaxKind.ExclamationToken;
  if (isTested || ts.isExpressionStatement(parent) || ts.isIfStatement(parent)) return [];
  if (!ts.isVariableDeclaration(parent)) return WHOLE;
  const { name } = parent;
  if (ts.isObjectBindingPattern(name)) {
    return name.elements.map(({ dotDotDotToken, propertyName, name: bound }) => {
      const key = dotDotDotToken ? undefined : nameOfMember({ name: propertyName ?? bound });
      return key === undefined ? [] : [key];
    });
  }
  const isConstant = (parent.parent.flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Const;
  const symbol = isConstant && ts.isIdentifier(name) && !isExported(parent, name.text) && symbols.named(name);
  return symbol ? symbols.referencesTo(symbol).flatMap((use) => pathsFrom(use, symbols)) : WHOLE;
}

function treeOf(paths: readonly Path[]): ReadKeys | null {
  if (paths.some(({ length }) => length === 0)) return null;
  const keys = [...new Set(paths.map(([key]) => key))].sort();
  return keys.map((key) => [
    key,
    treeOf(paths.filter((path) => path[0] === key).map((path) => path.slice(1))),
  ]);
}

/** For an arrow that outlining has made. Gives nothing if all of the result may be used. */
export function keysReadOfResult(piece: ts.FunctionLikeDeclaration, symbols: Symbols): ReadKeys | undefined {
  const call = callOf(piece)!;
  const keys = treeOf(pathsFrom(piece.modifiers ? call.parent : call, symbols));
  // The record that a block returns has only what is needed.
  const isRecord =
    ts.isBlock(piece.body!) && keys?.every(([key, below]) => below === null && /^(exit|value\d*)$/.test(key));
  return isRecord ? undefined : (keys ?? undefined);
}
