import * as messages from '../diagnostics/catalogue.js';
import { displayPath } from '../diagnostics/format.js';
import { ts } from '../typescript.js';
import type { Excerpt, Tag } from './comments.js';
import { leadingExpression, OPERATORS, parseExpression } from './expressions.js';
import type { TaskScope } from './scope.js';
import type { Direction, FileTag, MemoryTag } from './types.js';

type TagItemKind = 'file' | 'dir' | 'value';

/** One name or path expression in the list of an `@in`, `@out`, `@inout` or `@local`. */
interface TagItem extends Excerpt {
  readonly kind: TagItemKind | undefined;
}

const KINDS: Record<string, TagItemKind | undefined> = { file: 'file', dir: 'dir', value: 'value' };
const NAME = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

/** Reads the direction tags of one task. A name that is both read and written is `inout`. */
export function readDirections(
  tags: readonly Tag[],
  scope: TaskScope,
): { memory: MemoryTag[]; files: FileTag[] } {
  const memory = new Map<ts.Symbol | undefined, MemoryTag>();
  const files = new Map<string, FileTag>();
  for (const tag of tags) {
    const direction = tag.name;
    if (direction !== 'in' && direction !== 'out' && direction !== 'inout' && direction !== 'local') continue;
    for (const item of splitList(tag, scope)) {
      const named: MemoryTag | FileTag | undefined = NAME.test(item.text)
        ? readName(item, direction, scope)
        : readPath(item, direction, scope);
      if (!named) continue;
      if ('kind' in named) {
        const differs = (files.get(named.text) ?? named).direction !== direction;
        files.set(named.text, differs ? { ...named, direction: 'inout' } : named);
        continue;
      }
      const earlier: MemoryTag['direction'] = (memory.get(named.symbol) ?? named).direction;
      if (earlier === direction) memory.set(named.symbol, named);
      else if (earlier !== 'local' && direction !== 'local')
        memory.set(named.symbol, { ...named, direction: 'inout' });
      else scope.report(messages.localAndShared(named.place, scope.name, named.name));
    }
  }
  return { memory: [...memory.values()], files: [...files.values()] };
}

/** The items before the description. Words after a mere space are items only if all on the line are. */
function splitList(tag: Tag, scope: TaskScope): TagItem[] {
  const { text, start } = tag.body;
  const listed: TagItem[] = [];
  const spaced: TagItem[] = [];
  let kind: TagItemKind | undefined;
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const match = pattern.exec(text.slice(at));
    at += match?.[0].length ?? 0;
    return match;
  };

  take(/^:?[ \t]*/);
  for (let items = listed; ;) {
    const braces = take(/^\{\s*([^{}\s]*)\s*\}[ \t]*/);
    if (braces)
      kind = Object.hasOwn(KINDS, braces[1].toLowerCase()) ? KINDS[braces[1].toLowerCase()] : undefined;
    const item = { text: leadingExpression(text.slice(at), OPERATORS.path), start: start + at, kind };
    if (braces && !kind && items === spaced) return listed;
    if (braces && (!kind || (!item.text && listed.length > 0))) {
      const place = scope.place({ text: braces[0].trimEnd(), start: item.start - braces[0].length });
      if (kind) scope.report(messages.kindAfterName(place, tag.name, `{${kind}}`, listed[0].text));
      else scope.report(messages.unknownKind(place, braces[1]));
      return [];
    }
    if (!item.text) break;
    if (items === spaced && !isNameOrPath(item, scope)) return listed;
    items.push(item);
    at += item.text.length;
    if (take(/^[ \t]*,[ \t]*(\r?\n[ \t]*)?/)) continue;
    if (!take(/^[ \t]+(?=\S)/)) break;
    items = spaced;
  }
  if (listed.length === 0) {
    const [example = 'data'] = tag.name === 'local' ? ['cache'] : scope.parameters.keys();
    scope.report(messages.namesNothing(tag.place, tag.name, example));
  }
  return [...listed, ...spaced];
}

function isNameOrPath({ text, kind }: TagItem, scope: TaskScope): boolean {
  const isVariable = (name: string): boolean => {
    const symbol = scope.visible(name) ?? scope.elsewhere(name)[0];
    return symbol !== undefined && (scope.resolveAlias(symbol).flags & ts.SymbolFlags.Variable) !== 0;
  };
  const [root] = text.split('.');
  if (root === 'this' ? scope.hasThis() : isVariable(root)) return true;
  return kind !== undefined && kind !== 'value' && /^['"`]/.test(text);
}

function readName(
  item: TagItem,
  direction: Direction | 'local',
  scope: TaskScope,
): MemoryTag | FileTag | undefined {
  const { text: name, kind } = item;
  const place = scope.place(item);

  if (direction === 'local' && (name === 'this' || scope.parameters.has(name))) {
    return scope.report(messages.localIsNotOuter(place, scope.name, name));
  }
  if (name === 'this' && scope.hasThis()) {
    if (kind === 'file' || kind === 'dir') return scope.report(messages.notAPath(place, name, 'object'));
    return { direction, name, symbol: undefined, place };
  }

  const visible = scope.visible(name);
  const candidates = visible ? [visible] : scope.elsewhere(name);
  if (candidates.length === 0) return scope.reportUnknown(item);
  if (candidates.length > 1) {
    const modules = candidates.map((each) => displayPath(each.declarations![0].getSourceFile().fileName));
    return scope.report(messages.nameInSeveralModules(place, name, modules));
  }

  // It may name the import of a package, whose own declaration is none of the program's.
  if (direction === 'local') return { direction, name, symbol: candidates[0], place };
  const symbol = scope.resolveAlias(candidates[0]);
  if (kind === 'value') return { direction, name, symbol, place };
  const shape = shapeOf(scope.checker.getTypeOfSymbol(symbol), scope.checker);
  if (!kind && shape === 'strings') return scope.report(messages.ambiguousList(place, direction, name));
  if (!kind && shape !== 'string') return { direction, name, symbol, place };
  return visible
    ? readPath(item, direction, scope)
    : scope.report(messages.pathOutOfScope(place, scope.name, name));
}

function readPath(item: TagItem, direction: Direction | 'local', scope: TaskScope): FileTag | undefined {
  const { text, kind } = item;
  const place = scope.place(item);
  const expression = parseExpression(text);
  if (!expression) return scope.report(messages.badExpression(place, direction, '{file} job.source'));
  const bound = scope.bind(expression, item);
  if (!bound) return undefined;

  const type = scope.typeOf(expression, item);
  const shape = type && shapeOf(type, scope.checker);
  if (direction === 'local' || kind === 'value' || (!kind && shape !== 'string' && shape !== 'strings')) {
    scope.report(messages.notAVariable(place, direction, text, /^[\w$]+(?=[.[])/.exec(text)?.[0]));
  } else if (!kind && shape === 'strings') {
    scope.report(messages.ambiguousList(place, direction, text));
  } else if (type && shape === 'scalar') {
    scope.report(messages.notAPath(place, text, scope.checker.typeToString(type)));
  } else {
    return { ...bound, direction, kind: kind ?? 'path' };
  }
  return undefined;
}

/** `undefined` and `null` in a union do not count: an optional path is a path. */
export function shapeOf(type: ts.Type, checker: ts.TypeChecker): 'string' | 'strings' | 'scalar' | 'other' {
  const { StringLike, NumberLike, BooleanLike, BigIntLike, Undefined, Null } = ts.TypeFlags;
  const members = (whole: ts.Type): ts.Type[] => {
    const known = checker.getBaseConstraintOfType(whole) ?? whole;
    return (known.isUnion() ? known.types : [known]).filter((each) => !(each.flags & (Undefined | Null)));
  };
  const all = (whole: ts.Type | undefined, test: (member: ts.Type) => boolean): boolean =>
    whole !== undefined && members(whole).length > 0 && members(whole).every(test);
  const isString = (member: ts.Type): boolean =>
    member.isIntersection() ? member.types.some(isString) : (member.flags & StringLike) !== 0;
  const isList = (member: ts.Type): boolean =>
    checker.isArrayLikeType(member) && all(member.getNumberIndexType(), isString);

  if (all(type, isString)) return 'string';
  if (all(type, (member) => isString(member) || isList(member))) return 'strings';
  return all(type, (member) => (member.flags & (NumberLike | BooleanLike | BigIntLike)) !== 0)
    ? 'scalar'
    : 'other';
}
