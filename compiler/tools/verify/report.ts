// Turns the log of a run into diagnostics.
import type {
  Breach,
  LogEntry,
  TaskTally,
  UndeclaredFile,
} from '../../../runtime/plugins/verify/protocol.js';
import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { dotted, isPrimitive } from '../../analysis/builtins.js';
import type { SourceRange } from '../../annotations/types.js';
import { changesInput, readsOutput } from '../../diagnostics/catalogue.js';
import { changeOf, contains, placeOf, type Fn } from '../../syntax.js';
import type { Diagnostic } from '../../types.js';
import { ts } from '../../typescript.js';
import type { VerifiedTask } from './instrument.js';
import * as messages from './messages.js';

export interface Coverage extends Readonly<TaskTally> {
  readonly task: string;
  readonly place: SourceRange;
}

export function coverageOf(entries: readonly LogEntry[], subjects: readonly VerifiedTask[]): Coverage[] {
  const tallies = entries.find((entry) => 'tallies' in entry)?.tallies;
  return subjects.map(({ plan: { annotation } }, id) => ({
    task: annotation.name,
    place: annotation.place,
    ...(tallies?.[id] ?? { calls: 0, checked: 0 }),
  }));
}

/** One diagnostic for each tag that is wrong or missing, however many calls showed it. */
export function diagnose(
  entries: readonly LogEntry[],
  subjects: readonly VerifiedTask[],
  analysis: Analysis,
): Diagnostic[] {
  return subjects.flatMap((subject, id) => {
    const breaches = entries.flatMap((entry) => ('breach' in entry && entry.task === id ? entry.breach : []));
    const byFix = new Map<string, Diagnostic>();
    for (const breach of breaches) {
      const diagnostic = breach.kind === 'undeclared-file' ? undefined : explain(breach, subject, analysis);
      if (diagnostic && !byFix.has(diagnostic.fix)) byFix.set(diagnostic.fix, diagnostic);
    }
    const files = breaches.filter((breach) => breach.kind === 'undeclared-file');
    return [...missingTags(files, subject), ...byFix.values()];
  });
}

function explain(
  breach: Exclude<Breach, UndeclaredFile>,
  subject: VerifiedTask,
  analysis: Analysis,
): Diagnostic | undefined {
  const { plan, inputs, tags, watched } = subject;
  const { name: task, place, files, node } = plan.annotation;
  if (breach.kind === 'unstable') {
    const { random, clock } = analysis.effects.summaryOf(node as Fn);
    const cause = random ?? clock;
    return messages.differsBetweenRuns(cause ? placeOf(cause) : place, task, breach.aspect);
  }
  if ('tag' in breach) {
    const message = breach.kind === 'changed-file' ? messages.changesInputFile : messages.readsOutputFile;
    return message(files[breach.tag], task, breach.path);
  }
  if ('local' in breach) {
    const symbol = plan.locals[breach.local];
    const tag = tags.get(symbol);
    // A package's shared instance has no tag that could be wrong.
    if (tag === undefined) return undefined;
    if (breach.kind === 'local-matters')
      return messages.localMatters(tag.place, task, tag.name, breach.aspect);
    const use = useByProgram(symbol, subject, analysis);
    return use && messages.programReadsLocal(placeOf(use), task, tag.name);
  }
  const root = inputs[breach.input];
  const tag = tags.get(root);
  if (tag === undefined) {
    const isParameter = root !== THIS && plan.parameters.includes(root);
    const where = isParameter ? placeOf(analysis.symbols.declarationOf(root)!) : place;
    return messages.changesUntagged(where, task, watched.inputs[breach.input].name);
  }
  if (breach.kind === 'partial-output')
    return messages.fillsInPart(tag.place, task, tag.name, breach.missed, breach.of);
  return (breach.kind === 'changed-input' ? changesInput : readsOutput)(tag.place, task, tag.name);
}

/** Where code outside the tasks prints a `@local` variable, or uses one that holds a primitive. */
function useByProgram(symbol: ts.Symbol, { plan }: VerifiedTask, analysis: Analysis): ts.Node | undefined {
  const { symbols, annotations, effects } = analysis;
  const taskCode = [
    ...[...plan.reach.parts].map(({ root }) => root),
    ...annotations.tasks.flatMap(({ node }) => [...effects.summaryOf(node as Fn).calls]),
  ];
  const prints = (node: ts.Node): boolean => {
    const callee = ts.isCallExpression(node) ? symbols.foreign(node.expression) : undefined;
    return callee !== undefined && /^(console\.|process\.std(out|err)\.write$)/.test(dotted(callee));
  };
  const holdsPrimitive = isPrimitive(symbols.checker.getTypeOfSymbol(symbol));
  return symbols.referencesTo(symbol).find((use) => {
    if (taskCode.some((root) => contains(root, use)) || changeOf(use)) return false;
    if (ts.isImportSpecifier(use.parent) || ts.isExportSpecifier(use.parent)) return false;
    return holdsPrimitive || ts.findAncestor(use, prints) !== undefined;
  });
}

function missingTags(files: readonly UndeclaredFile[], { plan }: VerifiedTask): Diagnostic[] {
  // Calls that name one path in different ways have only a coincidence in their arguments.
  const items = new Map<string, string>();
  for (const { path, item, fixedItem } of files)
    items.set(path, (items.get(path) ?? item) === item ? item : fixedItem);

  const tags = new Map<string, { direction: UndeclaredFile['direction']; paths: Set<string> }>();
  for (const { path, direction } of files) {
    const item = items.get(path)!;
    const tag = tags.get(item) ?? { direction, paths: new Set() };
    tag.paths.add(path);
    tags.set(item, { ...tag, direction: tag.direction === direction ? direction : 'inout' });
  }
  const { place, name } = plan.annotation;
  const shown = [...tags].slice(0, messages.MOST_MISSING_TAGS);
  return [
    ...shown.map(([item, { direction, paths }]) =>
      messages.undeclaredFile(place, name, direction, item, [...paths]),
    ),
    ...(tags.size > shown.length
      ? [messages.moreUndeclaredFiles(place, name, tags.size - shown.length)]
      : []),
  ];
}
