import { fileURLToPath } from 'node:url';
import { disk } from '../store/disk.js';

type Callable = (...args: never[]) => unknown;

function callerOf(callee: Callable): NodeJS.CallSite | undefined {
  const saved = {
    prepareStackTrace: Reflect.get(Error, 'prepareStackTrace') as unknown,
    stackTraceLimit: Error.stackTraceLimit,
  };
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Object.assign(Error, {
    prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites,
    stackTraceLimit: 1,
  });
  try {
    Error.captureStackTrace(holder, callee);
    return holder.stack?.[0];
  } finally {
    Object.assign(Error, saved);
  }
}

/** Node's loaders read modules and source maps through the same exports as the program does. */
export function isCalledByLoader(callee: Callable): boolean {
  return /^node:internal\/(modules|source_map)\//.test(callerOf(callee)?.getFileName() ?? '');
}

const STATEMENT_START =
  /(?:^|[;}]|(?<!\$)\{|\)\s|\belse\s|['"\]]\n)\s*(?:await\s+)?(?:\(0, )?(?:[\w$]+\.)*(?:[\w$]+\))?$/;
const SIMPLE_TOKEN = /'[^'\\\n]*'|"[^"\\\n]*"|`(?:[^`\\$]|\$\{[^`'"{}]*\})*`|[^'"`/]/y;
const LOOK_BEHIND = 400;

/** Whether the call at `offset` is a whole statement. Text that is not plainly so counts as not. */
export function isStatement(source: string, offset: number): boolean {
  const from = Math.max(0, offset - LOOK_BEHIND);
  // Comments go first, since one may end in a semicolon. What only may be a comment spoils the match.
  const before = `${from > 0 ? '?' : ''}${source.slice(from, offset)}`
    .replace(/^([^'"`/\n]*)\/\/.*$/gm, '$1')
    .replace(/\/\/.*/g, '?');
  const opening = /^[\w$]*\(/.exec(source.slice(offset, offset + LOOK_BEHIND));
  if (!opening || !STATEMENT_START.test(before) || /\bfor\s*\([^;]*;\s*$/.test(before)) return false;
  SIMPLE_TOKEN.lastIndex = offset + opening[0].length;
  for (let depth = 1; depth > 0;) {
    const token = SIMPLE_TOKEN.exec(source)?.[0];
    if (token === undefined) return false;
    if (token === '(') depth++;
    if (token === ')') depth--;
  }
  return /^\s*(;|\}|\n\s*(?!in\b|instanceof\b)[\w$])/.test(
    source.slice(SIMPLE_TOKEN.lastIndex, SIMPLE_TOKEN.lastIndex + LOOK_BEHIND),
  );
}

const statements = new Map<string, boolean>();

function isStatementAt(site: NodeJS.CallSite, file: string): boolean {
  const { createHash } = process.getBuiltinModule('node:crypto');
  try {
    const source = disk.readFileSync(file.startsWith('file:') ? fileURLToPath(file) : file, 'utf8');
    return (
      site.getScriptHash() === createHash('sha256').update(source).digest('hex') &&
      isStatement(source, site.getPosition())
    );
  } catch {
    return false; // The code has no file.
  }
}

/**
 * Whether the caller of `callee` throws its result away. A recursive `mkdir` returns what it had to make,
 * so a task that looked at the result would depend on whether an earlier task got there first.
 */
export function isResultDiscarded(callee: Callable): boolean {
  const site = callerOf(callee);
  const file = site?.getFileName();
  if (!site || !file) return false;
  const key = `${site.getPosition()} ${file}`;
  if (!statements.has(key)) statements.set(key, isStatementAt(site, file));
  return statements.get(key) === true;
}
