// What a piece leaves in a `@local` variable stays on its worker, where the rest of its call cannot see it.
import type { Analysis } from '../analysis/analysis.js';
import type { CodeEffects } from '../analysis/effects.js';
import { topLevelVariablesNamed } from '../annotations/scope.js';
import { contains, isFn, isLoop } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Cut, Piece } from './types.js';

/** The one piece that makes all of a call's uses of the `@local` variable `name`, if there is such a piece. */
export function soleUserOf(
  name: string,
  { pieces, bodies: [body] }: Cut,
  { symbols, effects }: Analysis,
): Piece | undefined {
  const { checker, files } = symbols;
  const meaningAt = (node: ts.Node): ts.Symbol | undefined => {
    const found =
      checker.resolveName(name, node, ts.SymbolFlags.Value, true) ??
      topLevelVariablesNamed(name, files, checker).at(0);
    return found && symbols.resolve(found);
  };
  const symbol = meaningAt(body.parent);
  if (symbol === undefined) return undefined;
  // What a top-level variable is made from is used wherever that is, as by a callback among a renderer's options.
  const uses = symbols.referencesTo(symbol).flatMap((use) => {
    const variable = ts.findAncestor(use, ts.isVariableDeclaration);
    const holder = variable && symbols.named(variable.name);
    const isHeld = holder && symbols.isTopLevel(holder) && !symbols.functionOf(holder);
    return isHeld && !contains(body, use) ? [use, ...symbols.referencesTo(holder)] : use;
  });
  const holdsUse = (node: ts.Node): boolean => uses.some((use) => contains(node, use));
  const callsUser = ({ calls }: CodeEffects): boolean => [...calls].some(holdsUse);
  // A closure may use it where no call shows that.
  const isAll = ({ nodes }: Piece): boolean =>
    (ts.isBlock(body) ? body.statements : [body]).every((statement, index) => statement === nodes[index]);
  const piece = pieces.find(
    (each) => isAll(each) || each.nodes.some((node) => holdsUse(node) || callsUser(effects.of(node))),
  );
  if (piece === undefined) return undefined;
  const { nodes }: { nodes: readonly ts.Node[] } = piece;
  if (!runsOnce(nodes[0], body) || meaningAt(nodes[0]) !== symbol) return undefined;

  // The program works out the arguments of a call that is a piece.
  const outside: readonly ts.Node[] = piece.kind === 'call' ? piece.nodes[0].arguments : [];
  const isUsedElsewhere =
    uses.some((use) => contains(body, use) && !nodes.some((node) => contains(node, use))) ||
    callsUser(effects.without(body, (node) => nodes.includes(node))) ||
    outside.some((node) => holdsUse(node) || callsUser(effects.of(node)));
  return isUsedElsewhere ? undefined : piece;
}

/** Where the task is a statement with a callback, each call of that callback is a call of the task. */
function runsOnce(node: ts.Node, body: ts.Node): boolean {
  if (!contains(body, node)) return false;
  const repeats: ts.Node[] = [];
  for (let at = node; at !== body; at = at.parent)
    if (isLoop(at.parent) || isFn(at.parent)) repeats.push(at.parent);
  const isSimple =
    ts.isExpressionStatement(body) || ts.isVariableStatement(body) || ts.isReturnStatement(body);
  const hasRounds = isSimple && !isLoop(body.parent);
  return repeats.length === 0 || (hasRounds && repeats.length === 1);
}
