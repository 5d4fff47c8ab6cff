// Some of the engine's errors quote the source, as in "work(...).sort is not a function". Where that would show a
// piece's arrow, the piece meets the same error itself, with the user's text.
import { callOf, inner, isAccess, isAssignment, isFn, isInvocation, outer } from '../syntax.js';
import { ts } from '../typescript.js';

/** Text that goes round an expression, inside its piece. */
export type Guard = readonly [before: string, after: string];

/** Whether a failure of the code round `node` may quote it. */
export function isQuoted(node: ts.Node): boolean {
  const value = outer(node);
  const { parent } = value;
  if (isInvocation(parent) || ts.isForOfStatement(parent)) return parent.expression === value;
  if (ts.isTaggedTemplateExpression(parent)) return parent.tag === value;
  if (ts.isSpreadElement(parent) || (ts.isYieldExpression(parent) && parent.asteriskToken)) return true;
  if (ts.isVariableDeclaration(parent)) return !ts.isIdentifier(parent.name);
  if (isAssignment(parent) && ts.isObjectLiteralExpression(parent.left)) return true;
  const showsOperands =
    isAccess(parent) ||
    ts.isBinaryExpression(parent) ||
    ts.isArrayLiteralExpression(parent) ||
    ts.isTemplateSpan(parent) ||
    ts.isTemplateExpression(parent) ||
    ts.isPrefixUnaryExpression(parent) ||
    ts.isPostfixUnaryExpression(parent) ||
    ts.isTypeOfExpression(parent) ||
    ts.isVoidExpression(parent) ||
    ts.isDeleteExpression(parent);
  return showsOperands && isQuoted(parent);
}

/** Gives nothing if `node` is quoted in a way that no guard can repeat. */
export function guardFor(node: ts.Node): Guard | undefined {
  if (!isQuoted(node)) return ['', ''];
  const { parent } = outer(node);
  if (ts.isSpreadElement(parent))
    return isInvocation(parent.parent) ? ['((...$ss_all) => $ss_all)(...', ')'] : ['[...', ']'];
  if (ts.isForOfStatement(parent) && !parent.awaitModifier)
    return trial(node, 'Symbol.iterator', (text) => `for (const $ss_each of ${text});`);
  const first = firstKeyTaken(parent);
  if (first) return trial(node, undefined, (text) => `let $ss_part; ({ ${first}: $ss_part } = ${text});`);
  if (!ts.isPropertyAccessExpression(parent) || !ts.isIdentifier(parent.name)) return undefined;
  const [call, { text: name }] = [callOf(parent), parent.name];
  // The guard throws before the arguments are evaluated.
  const isInert = (argument: ts.Node): boolean =>
    isFn(argument) || ts.isIdentifier(argument) || ts.isLiteralExpression(argument);
  if (
    !call ||
    !ts.isCallExpression(call) ||
    ts.isOptionalChain(call) ||
    isQuoted(call) ||
    !call.arguments.every(isInert)
  )
    return undefined;
  return trial(node, `'${name}'`, (text) => `${text}.${name}();`);
}

/** For a statement such as `({ low, high } = value)`, whose error names its first key. */
function firstKeyTaken(assignment: ts.Node): string | undefined {
  if (!isAssignment(assignment) || !ts.isObjectLiteralExpression(assignment.left)) return undefined;
  const keys = assignment.left.properties.map((property) => {
    const isPlain = ts.isShorthandPropertyAssignment(property)
      ? property.objectAssignmentInitializer === undefined
      : ts.isPropertyAssignment(property) && ts.isIdentifier(property.initializer);
    return isPlain && ts.isIdentifier(property.name!) ? property.name.text : undefined;
  });
  return ts.isExpressionStatement(outer(assignment).parent) && keys.every(Boolean) ? keys[0] : undefined;
}

/**
 * If the value has no method under `key`, or without a key if it is null or undefined, a stand-in that is quoted as
 * `node` is gives it to the statement that `use` writes.
 */
function trial(node: ts.Node, key: string | undefined, use: (text: string) => string): Guard | undefined {
  const fails = key ? `typeof $ss_value?.[${key}] !== 'function'` : '($ss_value ?? null) === null';
  const around = (failure: string): Guard => [
    `(($ss_value) => { if (${fails}) ${failure} return $ss_value; })(${key ? '$ss.readOnce(' : ''}`,
    key ? `, ${key}))` : ')',
  ];
  if (ts.isAwaitExpression(node))
    return around(
      `{ const $ss_trial = (function* () { ${use('(yield)')} })(); $ss_trial.next(); $ss_trial.next($ss_value); }`,
    );
  let [link, standIn, path] = [node, '$ss_value', ''];
  for (; ts.isCallExpression(link) || ts.isPropertyAccessExpression(link); link = inner(link.expression)) {
    if (ts.isOptionalChain(link)) return undefined;
    if (ts.isCallExpression(link)) [standIn, path] = [`() => (${standIn})`, `()${path}`];
    else if (ts.isIdentifier(link.name))
      [standIn, path] = [`{ ['${link.name.text}']: ${standIn} }`, `.${link.name.text}${path}`];
    else return undefined;
  }
  if (ts.isIdentifier(link)) return around(`{ const ${link.text} = ${standIn}; ${use(link.text + path)} }`);
  const isThis = link.kind === ts.SyntaxKind.ThisKeyword;
  return isThis ? around(`(function () { ${use(`this${path}`)} }).call(${standIn});`) : undefined;
}
