// Guesses from names and types what a call into unseen code is for. A wrong guess costs speed, and never a result.
import type { Analysis } from '../analysis/analysis.js';
import { dotted, reachesOut } from '../analysis/builtins.js';
import { isPackage, type ForeignName } from '../analysis/symbols.js';
import { ancestorsOf, calledName, changeOf, inner, isAccess, outer, type CallOrNew } from '../syntax.js';
import { ts } from '../typescript.js';

/** `outside` needs the main thread. */
export type CallKind = 'cheap' | 'work' | 'outside';

const LOGS =
  /^(log|info|warn(ing)?|error|debug|trace|verbose|silly|fatal|notice|success|succeed|fail|tick|increment|emit|report\w*)$/;
const SENDS =
  /^(prepare|run|exec(ute)?|query|(insert|update|upsert|delete|save|send|publish|enqueue)\w*|post|put|patch|request|write|append|commit)$/;
const CLIENTS = /^(axios|got|ky|undici|node-fetch|superagent)$/;
const FORMATTERS =
  /^(chalk|kleur|colou?rs|colorette|\w+colors|ansi\S*|pretty-\w+|filesize|bytes|ms|slash|upath|pathe)$/;
const COSTLY_MODULES = /^(fs|zlib|crypto|child_process|vm|stream|timers)$/;
const CHEAP_BUILT_INS = /\.(exists|l?stat|access|mkdir|realpath|random(UUID|Int|Bytes))(Sync)?$/;
const CHANGES_PROCESS = /^(process\.(chdir|kill|on|once|send|stdin\..*)|sqlite\..*)$/;
const DEFERS = /^(timers\.)?(set(Timeout|Interval|Immediate)|queueMicrotask|process\.nextTick)$/;
const GOES_OVER_DATA =
  /^(sort|toSorted|split|match(All)?|replace(All)?|map|flatMap|filter|reduce|parse|stringify|structuredClone)$/;
const STANDARD_TYPES = /\/lib\.[\w.]+\.d\.ts$|\/undici-types\/|\/@types\/node\/(buffer|url|util|fs\.d)/;
/** By name, since the first use of `Response` makes Node load its HTTP client. */
const STANDARD_CLASSES = [
  'String',
  'Array',
  'Number',
  'Map',
  'Set',
  'RegExp',
  'Date',
  'Promise',
  'Response',
] as const;

/** A built-in whose time grows with its data. It is worth a worker's while if it stands beside no other work. */
export function goesOverData(call: CallOrNew): boolean {
  return GOES_OVER_DATA.test(calledName(call) ?? '');
}

export function isAwaited(call: ts.Node): boolean {
  return ts.isAwaitExpression(outer(call).parent);
}

function isResultUnused(call: ts.Node): boolean {
  const { parent } = outer(call);
  return ts.isExpressionStatement(parent) || ts.isVoidExpression(parent);
}

/** The first expression of a chain of calls and accesses. */
export function headOf(expression: ts.Node): ts.Node {
  const node = inner(expression);
  return isAccess(node) || ts.isCallExpression(node) || ts.isAwaitExpression(node)
    ? headOf(node.expression)
    : node;
}

function kindOfForeign(call: CallOrNew, foreign: ForeignName, isUnordered: boolean): CallKind {
  const name = dotted(foreign);
  if (CLIENTS.test(foreign.module) || reachesOut(name) === 'uses the network')
    return isUnordered ? 'work' : 'outside';
  if (isPackage(foreign)) {
    if (FORMATTERS.test(foreign.module)) return 'cheap';
    return isResultUnused(call) && LOGS.test(foreign.path.at(-1) ?? '') ? 'outside' : 'work';
  }
  if (DEFERS.test(name)) {
    const makesPromise = ts.findAncestor(
      call,
      (node) => ts.isNewExpression(node) && calledName(node) === 'Promise',
    );
    return makesPromise || ancestorsOf(call).some(ts.isAwaitExpression) || !isResultUnused(call)
      ? 'work'
      : 'outside';
  }
  if (CHANGES_PROCESS.test(name)) return 'outside';
  const isCostly = COSTLY_MODULES.test(foreign.module) || /^(Atomics\.wait|WebAssembly\..*)$/.test(name);
  return isCostly && !CHEAP_BUILT_INS.test(name) ? 'work' : 'cheap';
}

/** For a call of none of the program's functions. `isShared` says whether other calls of the task use an object too. */
export function kindOfUnseenCall(
  call: CallOrNew,
  { symbols }: Analysis,
  isShared: (head: ts.Node) => boolean,
  isUnordered: boolean,
): CallKind {
  const foreign = symbols.foreign(call.expression);
  if (foreign) return kindOfForeign(call, foreign, isUnordered);
  const [callee, name] = [inner(call.expression), calledName(call) ?? ''];
  if (ts.isNewExpression(call)) return 'cheap';
  const head = headOf(callee);
  if (isAccess(callee)) {
    const declaration = symbols.checker.getSymbolAtLocation(callee)?.declarations?.[0];
    // Without types, only its name leads to a method of the program's.
    const mayBeOwn = symbols.membersNamed(name).length > 0 || symbols.accessesNamed(name).some(changeOf);
    if (declaration === undefined && mayBeOwn && !LOGS.test(name)) return 'work';
    const isStandard = declaration
      ? STANDARD_TYPES.test(declaration.getSourceFile().fileName)
      : STANDARD_CLASSES.some((each) => name in globalThis[each].prototype);
    if (isStandard) return 'cheap';
    const origin = symbols.foreign(head);
    if (origin) return FORMATTERS.test(origin.module) ? 'cheap' : 'work';
  }
  if (isResultUnused(call) && LOGS.test(name)) return 'outside';
  if (!isShared(head)) return 'work';
  // A function that is given nothing has state, as a seeded generator does.
  if (!isAccess(callee)) return isResultUnused(call) || call.arguments.length === 0 ? 'outside' : 'work';
  // An element is most likely the round's own.
  if (isResultUnused(call) && !ts.isElementAccessExpression(inner(callee.expression))) return 'outside';
  for (let link: ts.Node = call; link !== head; link = inner((link as ts.CallExpression).expression))
    if (ts.isCallExpression(link) && SENDS.test(calledName(link) ?? ''))
      return isUnordered ? 'work' : 'outside';
  return 'work';
}
