import * as messages from '../diagnostics/catalogue.js';
import type { Diagnostic } from '../types.js';
import { ts } from '../typescript.js';
import { findTags, type Tag } from './comments.js';
import { readDirections } from './directions.js';
import { readScheduling } from './scheduling.js';
import { searchAt } from './searches.js';
import { type ReportProblem, TaskScope } from './scope.js';
import {
  canBeTask,
  describeKind,
  functionAt,
  loopAt,
  nameNodeOf,
  statementAt,
  unlabelled,
  workAt,
} from './targets.js';
import type { Annotations, StatementTask, TaskAnnotation, TaskFunction } from './types.js';
import { intendedTag, isMarker } from './vocabulary.js';

/** Reads the tags of a program's own files. Tasks come in the order of the files, then of the text. */
export function readAnnotations(
  files: readonly ts.SourceFile[],
  checker: ts.TypeChecker,
): { annotations: Annotations; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  const report: ReportProblem = (diagnostic) => void diagnostics.push(diagnostic);
  const speculated = new Set<ts.Statement>();
  const barriers = new Set<ts.Statement>();
  // Overloads let several comments describe one function.
  const described = new Map<ts.FunctionLikeDeclaration, Tag[]>();
  const statements: StatementTask[] = [];

  for (const { token, tags } of files.flatMap(findTags)) {
    const target = functionAt(token);
    const isMarked = !target && tags.some(({ name, inSentence }) => name === 'task' && !inSentence);
    const work = isMarked ? workAt(token) : undefined;
    if (work) statements.push(describeStatement(work, tags));
    for (const tag of tags) {
      const meant = intendedTag(tag.name);
      const loop = tag.name === 'speculate' && (loopAt(token) ?? (!target && searchAt(token)));
      const statement = tag.name === 'barrier' && statementAt(token);
      if (meant) {
        if (target || work || isMarker(meant)) report(messages.nearMiss(tag.place, tag.name, meant));
      } else if (loop) speculated.add(loop);
      else if (statement) barriers.add(statement);
      else if (!(target || work) || tag.name === 'speculate' || tag.name === 'barrier')
        reportStray(tag, report);
      else if (target) described.set(target, [...(described.get(target) ?? []), tag]);
    }
  }

  const tasks: TaskAnnotation[] = [];
  for (const [node, tags] of described) {
    const marker = tags.find((tag) => tag.name === 'task');
    if (!marker) for (const tag of tags) reportStray(tag, report);
    else if (canBeTask(node)) tasks.push(readTask(node, tags, files, checker, report));
    else report(messages.cannotBeTask(marker.place, describeKind(node)));
  }

  diagnostics.sort(
    (a, b) => files.indexOf(a.place.file) - files.indexOf(b.place.file) || a.place.start - b.place.start,
  );
  return { annotations: { tasks, statements, speculated, barriers }, diagnostics };
}

export function describeStatement(node: ts.Statement, tags: readonly Tag[]): StatementTask {
  const [file, start, bare] = [node.getSourceFile(), node.getStart(), unlabelled(node)];
  const kind = ts.isIterationStatement(bare, false) ? 'loop' : ts.isBlock(bare) ? 'block' : 'statement';
  const name = `${kind}@${file.getLineAndCharacterOfPosition(start).line + 1}`;
  return { node, name, place: { file, start, end: node.getFirstToken()!.end }, tags };
}

function reportStray({ name, place, inSentence }: Tag, report: ReportProblem): void {
  if (isMarker(name))
    report((inSentence ? messages.mentionInProse : messages.attachesToNothing)(place, name));
  // JSDoc has a `@requires` of its own, and `@resources` is as likely to be another tool's.
  else if (name !== 'requires' && name !== 'resources' && !inSentence)
    report(messages.tagWithoutTask(place, name));
}

export function readTask(
  node: TaskFunction,
  tags: readonly Tag[],
  files: readonly ts.SourceFile[],
  checker: ts.TypeChecker,
  report: ReportProblem,
  given?: string,
): TaskAnnotation {
  const nameNode = nameNodeOf(node);
  const isDefault = ts.isFunctionDeclaration(node) || ts.isExportAssignment(node.parent);
  const written = nameNode && ts.isStringLiteral(nameNode) ? nameNode.text : nameNode?.getText();
  const name = given ?? written ?? (isDefault ? 'default' : 'anonymous');
  const anchor = nameNode ?? node.getFirstToken() ?? node;
  const scope = new TaskScope(node, name, checker, files, report);
  return {
    node,
    name,
    place: { file: node.getSourceFile(), start: anchor.getStart(), end: anchor.end },
    tags,
    ...readDirections(tags, scope),
    ...readScheduling(tags, scope),
  };
}
