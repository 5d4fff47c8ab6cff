import type { Portable } from '../../analysis/function-values.js';
import { whatCannotTravel } from '../../analysis/travel.js';
import { touchedProperties } from '../../analysis/trusted/partial.js';
import { contains, usesOfThis } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { ModulePart, Reach } from './part.js';
import type { SidePlanner } from './side.js';
import type { FactoryPlan } from './types.js';

/** For each function that a thread may be sent, the code that makes it again. */
export class Factories {
  readonly #side: SidePlanner;
  readonly #parts = new Map<Portable, ModulePart<FactoryPlan>>();

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  /** Makes `body` mention the functions that its inputs may hold. Gives whether any of them is new to it. */
  offer(body: ModulePart, parameters: readonly ts.Symbol[], reach: Reach): boolean {
    const { functionValues, symbols } = this.#side.analysis;
    const isScout = this.#side.role === 'scout';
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
    const { symbols, constants } = this.#side.analysis;
    const constantsMade = [...parts].filter(
      ({ root }) =>
        ts.isVariableDeclaration(root) || ts.isPropertyDeclaration(root) || ts.isExportAssignment(root),
    );
    const isMadeTwice = ({ node, symbol }: Portable): boolean =>
      symbol
        ? !symbols.isTopLevel(symbol) &&
          constants.isCode(symbol) &&
          this.#side.declarations.isAmong(symbol, parts)
        : constantsMade.some(
            ({ root }) =>
              contains(root, node) &&
              !ts.findAncestor(node.parent, (at) => (at === root ? 'quit' : ts.isFunctionLike(at))),
          );
    return [...this.#parts].flatMap(([portable, part]) =>
      parts.has(part) && !isMadeTwice(portable) ? portable : [],
    );
  }

  all(): FactoryPlan[] {
    return [...this.#parts.values()].map(({ content }) => content);
  }

  /** Its variables would go with every call, also those that are given another function. */
  #needsOnlyWhatTravels(part: ModulePart): boolean {
    const { analysis } = this.#side;
    const isPortable = (type: ts.Type): boolean => analysis.functionValues.travels(type);
    return [...this.#side.reach(part).variables].every(
      (symbol) =>
        !whatCannotTravel(analysis.symbols.checker.getTypeOfSymbol(symbol), analysis, undefined, isPortable),
    );
  }

  #partOf(portable: Portable): ModulePart {
    const known = this.#parts.get(portable);
    if (known) return known;
    const side = this.#side;
    const { node, symbol, captured, capturesThis } = portable;
    const { symbols } = side.analysis;
    side.numbers.functions.set(node, portable);
    for (const variable of captured) side.classes.includeHeldBy(symbols.checker.getTypeOfSymbol(variable));
    for (const use of capturesThis ? usesOfThis(node).slice(0, 1) : [])
      side.classes.includeHeldBy(symbols.checker.getTypeAtLocation(use));
    const part = side.later(node, (copier): FactoryPlan => {
      if (symbol && symbols.isTopLevel(symbol)) return { portable, value: copier.name(symbol, node) };
      for (const variable of captured) copier.bound.add(variable);
      return { portable, value: copier.asExpression(node) };
    });
    this.#parts.set(portable, part);
    return part;
  }
}
