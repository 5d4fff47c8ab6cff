import type { Portable } from '../../analysis/function-values.js';
import { findStranded } from '../../analysis/travel.js';
import { touchedProperties } from '../../analysis/trusted/partial.js';
import {
  accessOn,
  calledName,
  callOf,
  contains,
  inner,
  isAccess,
  isStatic,
  keyOf,
  nameOfMember,
  usesOfThis,
  walk,
  type Class,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Copier } from './copier.js';
import type { ModulePart, Reach } from './part.js';
import type { SidePlanner } from './side.js';
import type { FactoryPlan } from './types.js';

function isOfClass({ kind }: Portable): boolean {
  return kind === 'class' || kind === 'method';
}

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
    // An object of unknown type may hold, at any depth, whatever the code calls by name.
    const isUnknownObject = (symbol: ts.Symbol): boolean =>
      (symbols.checker.getTypeOfSymbol(symbol).flags & ts.TypeFlags.Any) !== 0 &&
      symbols.referencesTo(symbol).some(accessOn);
    const called = [...parameters, ...reach.variables].some(isUnknownObject) && this.#methodsCalledIn(reach);
    const held = new Set([
      ...(called ? functionValues.keptUnder((key) => called.has(key)) : []),
      ...[...parameters, ...reach.variables].flatMap(heldBy),
      ...receiverTypes(body.root).flatMap((type) =>
        functionValues.withinPart(type, keysOf(usesOfThis(body.root))),
      ),
    ]);
    for (const { node, captured, capturesThis, exportsUses } of held) {
      for (const use of exportsUses)
        for (const fellow of functionValues.within(symbols.checker.getTypeAtLocation(use))) held.add(fellow);
      const inReceiver = capturesThis ? receiverTypes(node).flatMap(functionValues.within) : [];
      for (const each of [...captured.flatMap(functionValues.heldBy), ...inReceiver]) held.add(each);
    }
    const inputs = [
      ...[...parameters, ...reach.variables].map((each) => symbols.checker.getTypeOfSymbol(each)),
      ...receiverTypes(body.root),
    ];
    if (!isScout && symbols.loadsComputedPath && inputs.some(functionValues.mayHoldUnseen))
      body.traits.add('context').add('shares-badly');
    // The scout may take a class or a method by its name, and must then know what it is.
    for (const known of isScout ? this.#side.numbers.functions.values() : [])
      if (isOfClass(known)) held.add(known);
    const isCalled = isScout && held.size > 0 ? this.#calledIn(reach) : undefined;
    const missing = [...held]
      .filter((portable) =>
        isScout
          ? portable.leadsToTasks || this.#isKnownMember(portable) || isCalled!(portable)
          : portable.goesToWorkers,
      )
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

  #isKnownMember(portable: Portable): boolean {
    return isOfClass(portable) && this.#side.numbers.functions.has(portable.node);
  }

  /** Whoever is given a class can construct it, and use all that is static in it. */
  #mentionClass({ node }: Portable, copier: Copier): FactoryPlan['value'] {
    const { classes, analysis } = this.#side;
    const type = (ts.isClassLike(node) ? node : node.parent) as Class;
    const name = copier.name(analysis.classes.symbolOf(type)!, node);
    if (type === node) copier.part.mention(classes.constructionOf(type));
    const statics = analysis.callees.lineageOf(type).flatMap(({ members }) => members.filter(isStatic));
    for (const member of type === node ? statics : [node as ts.ClassElement])
      classes.mentionMember(member, copier.part, node.pos);
    return name;
  }

  #methodsCalledIn({ parts }: Reach): Set<string | undefined> {
    const { symbols } = this.#side.analysis;
    const names = new Set<string | undefined>();
    const note = (node: ts.Node): void => {
      if (isAccess(node) && callOf(node) && !symbols.named(node) && !symbols.foreign(node))
        names.add(keyOf(node));
    };
    for (const { copied } of parts) for (const root of copied) walk(root, note);
    return names;
  }

  /** Tells the functions that this code may call from those that it only hands on, for which a stand-in will do. */
  #calledIn({ parts }: Reach): (portable: Portable) => boolean {
    const { symbols, drivers, constants, functionValues } = this.#side.analysis;
    const names = new Set<string | undefined>();
    const fitting = new Set<Portable>();
    const note = (call: ts.Node): void => {
      if (!ts.isCallExpression(call) || drivers.sitesAt(call).length > 0) return;
      const name = calledName(call);
      const whole = inner(call.expression);
      const callee = isAccess(whole) && (name === 'call' || name === 'apply') ? whole.expression : whole;
      const variable = symbols.named(callee);
      if (symbols.foreign(callee) || (variable && constants.isCode(variable))) return;
      if (isAccess(callee)) names.add(keyOf(callee));
      const type = symbols.checker.getTypeAtLocation(callee);
      const own = type.symbol?.declarations?.some((declaration) => symbols.isOwn(declaration));
      const held = variable ? functionValues.heldBy(variable) : own ? functionValues.within(type) : [];
      // As in `names.map(helper)`.
      const given = call.arguments.flatMap((argument) => symbols.named(inner(argument)) ?? []);
      const callbacks = given.filter((each) => symbols.checker.getTypeOfSymbol(each).getCallSignatures()[0]);
      for (const portable of [...held, ...callbacks.flatMap(functionValues.heldBy)]) fitting.add(portable);
    };
    for (const { copied } of parts) for (const root of copied) walk(root, note);
    return (portable) =>
      fitting.has(portable) ||
      names.has(nameOfMember({ name: ts.getNameOfDeclaration(portable.node as Fn) }) ?? '');
  }

  /** Its variables would go with every call, also those that are given another function. */
  #needsOnlyWhatTravels(part: ModulePart): boolean {
    const { analysis } = this.#side;
    const isPortable = (type: ts.Type): boolean => analysis.functionValues.travels(type);
    return [...this.#side.reach(part).variables].every(
      (symbol) =>
        !findStranded(analysis.symbols.checker.getTypeOfSymbol(symbol), analysis, undefined, isPortable),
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
      if (portable.kind === 'bound') return { portable, value: undefined };
      if (isOfClass(portable)) return { portable, value: this.#mentionClass(portable, copier) };
      if (symbol && symbols.isTopLevel(symbol)) return { portable, value: copier.name(symbol, node) };
      for (const variable of captured) copier.bound.add(variable);
      for (const use of portable.exportsUses) copier.replaced.set(use, { kind: 'exports', use });
      return { portable, value: copier.asExpression(node as Fn) };
    });
    this.#parts.set(portable, part);
    return part;
  }
}
