import type { SourceRange } from '../annotations/types.js';
import type { Diagnostic } from '../types.js';

export function error(code: string, place: SourceRange, message: string, fix: string): Diagnostic {
  return { severity: 'error', code, place, message, fix };
}

function warning(code: string, place: SourceRange, message: string, fix: string): Diagnostic {
  return { severity: 'warning', code, place, message, fix };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((diagnostic) => diagnostic.severity === 'error');
}

// Where tags stand

const TARGETS = {
  task: 'a function that has a body, or a statement with a call or a loop',
  speculate: 'a loop, or a statement with find, some or every',
  barrier: 'a statement',
};

export type Marker = keyof typeof TARGETS;

export function attachesToNothing(place: SourceRange, tag: Marker): Diagnostic {
  return error(
    'stray-tag',
    place,
    `@${tag} attaches to nothing: it must stand before ${TARGETS[tag]}.`,
    `Move the comment to just before ${TARGETS[tag]}, or remove the tag.`,
  );
}

export function mentionInProse(place: SourceRange, tag: Marker): Diagnostic {
  return warning(
    'tag-in-prose',
    place,
    `@${tag} is read as part of the sentence, because it does not stand before ${TARGETS[tag]}.`,
    `Move it to just before ${TARGETS[tag]}, or put it in backticks.`,
  );
}

export function cannotBeTask(place: SourceRange, what: string): Diagnostic {
  return error(
    'cannot-be-task',
    place,
    `${what} cannot be a task.`,
    'Move its work into an ordinary function or method, and put @task on that.',
  );
}

export function nothingToMove(place: SourceRange): Diagnostic {
  return warning(
    'nothing-to-move',
    place,
    'No part of this statement can run on a worker, so @task is ignored.',
    'Move its work into a function, away from any yield, eval or with, and put @task on that.',
  );
}

export function nearMiss(place: SourceRange, written: string, meant: string): Diagnostic {
  return warning(
    'near-miss',
    place,
    `@${written} is not a tag, and is ignored.`,
    `Write @${meant} if that is what you meant.`,
  );
}

export function tagWithoutTask(place: SourceRange, tag: string): Diagnostic {
  return warning(
    'tag-without-task',
    place,
    `@${tag} is ignored, because it is not on a function or a statement marked @task.`,
    'Add @task to the same comment, or remove the tag.',
  );
}

// What tags say

export function namesNothing(place: SourceRange, tag: string, example: string): Diagnostic {
  return error('empty-tag', place, `@${tag} names nothing.`, `Write, for example, @${tag} ${example}.`);
}

export function unknownName(
  place: SourceRange,
  task: string,
  name: string,
  parameters: readonly string[],
  closest: string | undefined,
): Diagnostic {
  const choices = parameters.length > 0 ? `a parameter (${parameters.join(', ')}) or ` : '';
  return error(
    'unknown-name',
    place,
    `Task ${task} has no parameter or outer variable named ${name}.`,
    closest
      ? `Did you mean ${closest}?`
      : `Name ${choices}an outer variable. A fixed path goes in quotes, and a description follows without a comma.`,
  );
}

export function unknownProperty(
  place: SourceRange,
  owner: string,
  name: string,
  closest?: string,
): Diagnostic {
  return error(
    'unknown-name',
    place,
    `${owner} has no property named ${name}.`,
    closest ? `Did you mean ${closest}?` : `Name a property that the type of ${owner} declares.`,
  );
}

export function nameInSeveralModules(
  place: SourceRange,
  name: string,
  modules: readonly string[],
): Diagnostic {
  return error(
    'ambiguous-name',
    place,
    `${name} is not in scope here, and several modules declare it: ${modules.join(', ')}.`,
    `Import the ${name} that you mean, or rename one of them.`,
  );
}

export function pathOutOfScope(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'path-out-of-scope',
    place,
    `${name} belongs to another module, so task ${task} cannot read a path from it.`,
    `Import ${name} here, or write {value} before it if it is only text.`,
  );
}

export function ambiguousList(place: SourceRange, tag: string, name: string): Diagnostic {
  return error(
    'ambiguous-list',
    place,
    `${name} is a list of strings, which may be paths or text.`,
    `Write @${tag} {file} ${name} for paths, or @${tag} {value} ${name} for text.`,
  );
}

export function unknownKind(place: SourceRange, kind: string): Diagnostic {
  return error(
    'unknown-kind',
    place,
    `{${kind}} is not a kind of name.`,
    'Write {file}, {dir} or {value}, or leave it out.',
  );
}

export function kindAfterName(place: SourceRange, tag: string, kind: string, name: string): Diagnostic {
  return error(
    'misplaced-kind',
    place,
    `${kind} must come before the name that it describes.`,
    `Write @${tag} ${kind} ${name}.`,
  );
}

export function notAPath(place: SourceRange, text: string, type: string): Diagnostic {
  return error(
    'not-a-path',
    place,
    `${text} has type ${type}, which is not a path.`,
    'Name a string, or build the path with a template such as `out/${id}.txt`.',
  );
}

export function notAVariable(
  place: SourceRange,
  tag: string,
  text: string,
  root: string | undefined,
): Diagnostic {
  return error(
    'not-a-variable',
    place,
    `${text} is an expression, and only a path can be written as one.`,
    `Name the whole variable${root ? ` (@${tag} ${root})` : ''}, or write {file} before a path.`,
  );
}

export function badExpression(place: SourceRange, tag: string, example: string): Diagnostic {
  return error(
    'bad-expression',
    place,
    `@${tag} needs one expression that changes nothing.`,
    `Write, for example, @${tag} ${example}.`,
  );
}

export function badAmount(place: SourceRange, tag: string, expected: string, example: string): Diagnostic {
  return error('bad-amount', place, `@${tag} needs ${expected}.`, `Write, for example, @${tag} ${example}.`);
}

export function repeatedTag(place: SourceRange, task: string, tag: string): Diagnostic {
  return error('repeated-tag', place, `Task ${task} has more than one @${tag}.`, 'Keep one of them.');
}

export function localIsNotOuter(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'local-not-outer',
    place,
    `@local must name an outer variable, and ${name} is passed to task ${task} by its caller.`,
    `Write @in ${name} or @inout ${name}.`,
  );
}

export function localAndShared(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'local-and-shared',
    place,
    `Task ${task} names ${name} both as @local and with a direction.`,
    'Keep @local if each worker may have its own, and the direction if the program must see the changes.',
  );
}

// What tasks do

export function changesInput(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'changes-input',
    place,
    `Task ${task} changes ${name}, which it declares @in.`,
    `Write @inout ${name}, or change a copy.`,
  );
}

export function readsOutput(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'reads-output',
    place,
    `Task ${task} reads the old contents of ${name}, which it declares @out.`,
    `Write @inout ${name}.`,
  );
}

export function localNeedsInitialiser(place: SourceRange, task: string, name: string): Diagnostic {
  return error(
    'local-needs-initialiser',
    place,
    `Task ${task} declares @local ${name}, but a worker cannot make its own ${name}.`,
    `Declare ${name} at the top level of a module, with an initialiser that can run on a worker, or write @inout ${name}.`,
  );
}

// The program's files

export function syntaxError(place: SourceRange, message: string): Diagnostic {
  return error('syntax', place, message, 'Correct the syntax here, or just before.');
}

export function missingModule(place: SourceRange, specifier: string): Diagnostic {
  return error(
    'missing-module',
    place,
    `Cannot find the module ${specifier}.`,
    'Correct the path, which is relative to this file, or create the file.',
  );
}

export function badTsconfig(place: SourceRange, message: string): Diagnostic {
  return error('tsconfig', place, message, 'Correct the TypeScript configuration.');
}

export function typeError(place: SourceRange, code: number, message: string): Diagnostic {
  return error(`TS${code}`, place, message, 'Correct the types, or build with --no-check.');
}

export function reservedName(place: SourceRange, name: string): Diagnostic {
  return error(
    'reserved-name',
    place,
    `The name ${name} is kept for generated code.`,
    'Rename it: $ss, and names that start with $ss_, cannot be used in a program with tasks.',
  );
}

// The compiler's own output

export function invalidOutput(place: SourceRange, problem: string): Diagnostic {
  return warning(
    'invalid-output',
    place,
    `The program will run sequentially, because the code written for its tasks is invalid: ${problem}`,
    'If a task uses syntax that strict mode forbids, rewrite that. If not, this is a fault in superscalar; please report it.',
  );
}
