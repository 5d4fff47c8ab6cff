import { ts } from 'ts-morph';
import { CHANGES_ARGUMENT, dotted, isPrimitive } from './builtins.js';
import { isPackage, type Symbols } from './symbols.js';
import {
  accessOn,
  outer,
  calledName,
  inner,
  isAccess,
  isAssignment,
  isFn,
  isPlainAssignment,
  keyOf,
  walk,
} from './syntax.js';

/** A statement by which the program changes how a package, a global or a `@local` variable behaves. */
export interface Setting {
  readonly id: number;
  /** A statement, if it is repeatable. */
  readonly node: ts.Node;
  /** The package or built-in module. Empty for a global. */
  readonly module?: string;
  /** For a global, the name by which code would notice it. Absent if it could be any. */
  readonly name?: string;
  readonly local?: ts.Symbol;
  /** Whether doing it again on a worker has the same effect, and no other. */
  readonly repeatable: boolean;
}

const SETS =
  /^(use|set|config|register|unregister|add|extend|enable|disable|init|define|mixin|plugin|locale|option|install|load|default|update|import|precision)/i;
const SURELY_SETS = /^(use|setOptions|setDefaults|config|configure|register\w*|mixin|plugin|seed)$/;
const ACTS =
  /^(log|info|warn|error|debug|trace|fatal|verbose|print|write|append|ensure|mkdir|remove|rm|rimraf|copy|move|output|empty|assert|expect|each|forEach|times|test|it|describe|before|after|ok|equal|deepEqual|strictEqual|on|once|emit|close|end|destroy|stop|start)/;
/** The process is sent with each call, and the console is checked at retirement. */
const NOT_SETTINGS = /^(process|console|module|exports|require)\b/;

/** The first expression of a chain of calls and accesses, and the names along it. */
function chainOf(expression: ts.Node): { head: ts.Node; calls: string[] } {
  const node = inner(expression);
  if (ts.isAwaitExpression(node) || isAccess(node)) return chainOf(node.expression);
  if (!ts.isCallExpression(node)) return { head: node, calls: [] };
  const { head, calls } = chainOf(node.expression);
  return { head, calls: [...calls, calledName(node) ?? ''] };
}

export function findSettings(symbols: Symbols, locals: ReadonlySet<ts.Symbol>): Map<ts.Node, Setting> {
  const settings = new Map<ts.Node, Setting>();
  for (const file of symbols.files) {
    walk(file, (node) => {
      const setting = ts.isExpressionStatement(node)
        ? settingAt(node, symbols, locals)
        : settingInExpression(node, symbols);
      if (setting) settings.set(node, { ...setting, id: settings.size, node });
    });
  }
  return settings;
}

type Found = Omit<Setting, 'id' | 'node'> | undefined;

/** As in `plugins.forEach((plugin) => marked.use(plugin))`. Here a result may be wanted, so few names count. */
function settingInExpression(node: ts.Node, symbols: Symbols): Found {
  const isCall = ts.isCallExpression(node) && SURELY_SETS.test(calledName(node) ?? '');
  if ((!isCall && !isAssignment(node)) || ts.isExpressionStatement(outer(node).parent) || accessOn(node))
    return undefined;
  if (isAssignment(node)) {
    const found = isAccess(inner(node.left)) ? assignment(node, node.left, symbols, false) : undefined;
    return found && { ...found, repeatable: false };
  }
  const foreign = symbols.foreign((node as ts.CallExpression).expression);
  return foreign && isPackage(foreign) ? { module: foreign.module, repeatable: false } : undefined;
}

function settingAt(
  statement: ts.ExpressionStatement,
  symbols: Symbols,
  locals: ReadonlySet<ts.Symbol>,
): Found {
  const node = inner(statement.expression);
  const changed = isAssignment(node) ? node.left : ((node as ts.PostfixUnaryExpression).operand ?? node);
  const { head, calls } = chainOf(changed);
  if (!ts.isIdentifier(head)) return undefined;
  // A generator that is seeded once gives each worker the same numbers.
  const isSeed = /seed/i.test(statement.getText());
  const symbol = symbols.named(head);
  if (symbol && locals.has(symbol)) {
    return ts.isSourceFile(statement.parent) && !calls.some((name) => ACTS.test(name))
      ? { local: symbol, repeatable: !isSeed }
      : undefined;
  }
  const foreign = symbols.foreign(head);
  if (foreign === undefined || NOT_SETTINGS.test(dotted(foreign))) return undefined;
  if (calls.length === 0) return changed === node ? undefined : assignment(node, changed, symbols, isSeed);

  const call = ts.isAwaitExpression(node) ? inner(node.expression) : node;
  const [first, second] = ts.isCallExpression(call) ? call.arguments : [];
  const callee = ts.isCallExpression(call) ? symbols.foreign(call.expression) : undefined;
  const target =
    callee && first && CHANGES_ARGUMENT.get(dotted(callee)) === 0 ? symbols.foreign(first) : undefined;
  if (target && !NOT_SETTINGS.test(dotted(target))) {
    return {
      module: target.module,
      name: second && ts.isStringLiteral(second) ? second.text : undefined,
      repeatable: !isSeed,
    };
  }
  const isOwnGlobal = foreign.module === '' && !(foreign.path[0] in globalThis) && foreign.path.length > 0;
  if (isOwnGlobal) return { module: '', name: foreign.path[0], repeatable: false };
  if (!isPackage(foreign) || calls.some((name) => ACTS.test(name))) return undefined;
  // A chain such as `_.range(3).map(show)` works on a value that the package has made.
  if (calls.length > 1 && !calls.some((name) => SETS.test(name))) return undefined;
  // As in `_.merge(options, more)`, which works on its argument.
  const subject = second && symbols.named(inner(first));
  if (subject && !symbols.foreign(first) && !isPrimitive(symbols.checker.getTypeOfSymbol(subject)))
    return undefined;
  return {
    module: foreign.module,
    repeatable: !isSeed && call === node && calls.every((name) => SETS.test(name)),
  };
}

function assignment(node: ts.Node, target: ts.Node, symbols: Symbols, isSeed: boolean): Found {
  const foreign = symbols.foreign(target);
  if (foreign === undefined || NOT_SETTINGS.test(dotted(foreign))) return undefined;
  const value = isPlainAssignment(node) ? inner(node.right) : undefined;
  // What a call returns may have state of its own, and an object may be changed later.
  const isStateless =
    value !== undefined &&
    !ts.isCallExpression(value) &&
    (isFn(value) || isPrimitive(symbols.checker.getTypeAtLocation(value)));
  const isOption =
    foreign.module !== '' &&
    value !== undefined &&
    (ts.isArrayLiteralExpression(value) || ts.isObjectLiteralExpression(value));
  const key = isAccess(inner(target)) ? keyOf(inner(target) as ts.PropertyAccessExpression) : foreign.path[0];
  return { module: foreign.module, name: key, repeatable: (isStateless || isOption) && !isSeed };
}
