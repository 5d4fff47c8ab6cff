import type { Annotations } from '../annotations/types.js';
import type { ts } from '../typescript.js';
import { Aliases } from './aliases.js';
import { Callees } from './callees.js';
import { Drivers } from './drivers.js';
import { EffectAnalysis } from './effects.js';
import { FunctionValues } from './function-values.js';
import { PackageInstances } from './instances.js';
import { isScratch } from './scratch.js';
import { findSettings, type SettingStatement } from './set-up.js';
import { Symbols } from './symbols.js';
import { ClassFacts } from './trusted/classes.js';
import { Constants } from './trusted/constants.js';
import { Memos } from './trusted/memos.js';
import { earlyUses } from './trusted/early-uses.js';

/** What is known of a program. Most of it is worked out on demand, and no later pass changes it. */
export interface Analysis {
  readonly annotations: Annotations;
  readonly symbols: Symbols;
  readonly callees: Callees;
  readonly aliases: Aliases;
  readonly memos: Memos;
  readonly effects: EffectAnalysis;
  readonly drivers: Drivers;
  readonly constants: Constants;
  readonly classes: ClassFacts;
  readonly functionValues: FunctionValues;
  readonly instances: PackageInstances;
  /** The `@local` variables of which each call is sent a copy. */
  readonly scratch: ReadonlySet<ts.Symbol>;
  /** Whether or not they affect a task. */
  readonly settings: readonly SettingStatement[];
}

export function analyse(
  checker: ts.TypeChecker,
  files: readonly ts.SourceFile[],
  annotations: Annotations,
  isLibrary = false,
): Analysis {
  const symbols = new Symbols(checker, files, isLibrary);
  const callees = new Callees(symbols);
  const aliases = new Aliases(symbols, callees);
  const localTags = annotations.tasks.flatMap(({ memory }) =>
    memory.filter(({ direction }) => direction === 'local'),
  );
  const locals = new Set(localTags.flatMap(({ symbol }) => (symbol && symbols.resolve(symbol)) ?? []));
  const memos = new Memos(symbols, annotations.tasks);
  const effects = new EffectAnalysis(symbols, callees, aliases, memos);
  const drivers = new Drivers(symbols, callees, annotations);
  const constants = new Constants(symbols, callees, earlyUses(symbols, drivers, effects), (statement) =>
    drivers.sitesIn(statement.getSourceFile()).some(({ call }) => call.pos < statement.end),
  );
  const tagged = annotations.tasks.flatMap(({ memory }) =>
    memory.flatMap(
      ({ symbol, direction }) => (symbol && direction !== 'in' && symbols.resolve(symbol)) || [],
    ),
  );
  const instances = new PackageInstances({ symbols, callees, constants, drivers }, new Set(tagged), locals);
  const scratch = new Set(
    [...locals].filter((local) => isScratch(local, { symbols, effects, drivers, constants })),
  );
  const made = new Set([...locals, ...instances.shared].filter((symbol) => !scratch.has(symbol)));
  const settings = findSettings({ symbols, constants, drivers, locals: made });
  const analysis = {
    annotations,
    symbols,
    callees,
    aliases,
    instances,
    scratch,
    settings,
    memos,
    effects,
    drivers,
    constants,
    classes: new ClassFacts(symbols, callees, constants),
  };
  return { ...analysis, functionValues: new FunctionValues(analysis) };
}
