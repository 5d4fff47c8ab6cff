import { badAmount, badExpression, repeatedTag } from '../diagnostics/catalogue.js';
import type { Excerpt, Tag } from './comments.js';
import { leadingExpression, OPERATORS, parseExpression } from './expressions.js';
import type { TaskScope } from './scope.js';
import type { TagExpression, TaskAnnotation } from './types.js';

type Scheduling = Pick<
  TaskAnnotation,
  'retries' | 'timeoutMs' | 'limit' | 'cost' | 'resources' | 'requires' | 'unordered'
>;

const MILLISECONDS: readonly [RegExp, number][] = [
  [/^(ms|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  [/^(m|mins?|minutes?)$/i, 60_000],
  [/^(h|hours?)$/i, 3_600_000],
];

/** Timers cannot wait much longer. */
const LONGEST_TIMEOUT_MS = 24 * 24 * 3_600_000;

/** Reads `@retries`, `@timeout`, `@limit`, `@cost`, `@resources`, `@requires` and `@unordered`. */
export function readScheduling(tags: readonly Tag[], scope: TaskScope): Scheduling {
  const read = <T>(name: string, parse: (tag: Tag) => T | undefined): T | undefined => {
    const [tag, repeat] = tags.filter((each) => each.name === name);
    if (repeat) scope.report(repeatedTag(repeat.place, scope.name, name));
    return tag && parse(tag);
  };
  return {
    retries: read('retries', (tag) => readCount(tag, 0, scope)),
    timeoutMs: read('timeout', (tag) => readDuration(tag, scope)),
    limit: read('limit', (tag) => readCount(tag, 1, scope)),
    cost: read('cost', (tag) => readExpression(tag, OPERATORS.number, [], 'n ** 3 / 1e9', scope)),
    resources: read('resources', (tag) => readExpression(tag, OPERATORS.path, [], '({ cores: 4 })', scope)),
    requires: read('requires', (tag) =>
      readExpression(tag, OPERATORS.condition, ['host'], 'host.memoryGb >= 8', scope),
    ),
    unordered: read('unordered', () => true),
  };
}

function argumentOf({ body }: Tag): Excerpt {
  const text = body.text.replace(/^:?[ \t]*/, '');
  return { text, start: body.start + body.text.length - text.length };
}

function readCount(tag: Tag, least: number, scope: TaskScope): number | undefined {
  const count = Number(/^\d+(?![.,]?\w)/.exec(argumentOf(tag).text)?.[0]);
  if (Number.isSafeInteger(count) && count >= least) return count;
  return scope.report(badAmount(tag.place, tag.name, `a whole number, ${least} or more`, '2'));
}

function readDuration(tag: Tag, scope: TaskScope): number | undefined {
  const [, amount, unit = ''] = /^(\d*\.?\d+) ?([a-z]+)\b/i.exec(argumentOf(tag).text) ?? [];
  const milliseconds = Number(amount) * (MILLISECONDS.find(([names]) => names.test(unit))?.[1] ?? NaN);
  if (milliseconds >= 1 && milliseconds <= LONGEST_TIMEOUT_MS) return Math.round(milliseconds);
  const expected = 'a time from 1 ms to 24 days, with its unit (ms, s, m or h)';
  return scope.report(badAmount(tag.place, tag.name, expected, '30s'));
}

function readExpression(
  tag: Tag,
  operators: RegExp,
  given: readonly string[],
  example: string,
  scope: TaskScope,
): TagExpression | undefined {
  const { text, start } = argumentOf(tag);
  const excerpt = { text: leadingExpression(text, operators), start };
  const expression = parseExpression(excerpt.text);
  if (expression) return scope.bind(expression, excerpt, given);
  return scope.report(badExpression(excerpt.text ? scope.place(excerpt) : tag.place, tag.name, example));
}
