// Splits a command line as a POSIX shell does, and writes words back for one.
import { Failure } from '../../../../compiler/diagnostics/failure.js';

export interface ShellToken {
  /** As it was typed. */
  readonly source: string;
  /** What a program would be given. Undefined for an operator, and for a word that the shell would expand. */
  readonly text: string | undefined;
  readonly isOperator: boolean;
  /** Its offset in the line. */
  readonly start: number;
}

const SPACE = /(?:[ \t\r\u00a0]|\\\r?\n|#.*)*/y;
const OPERATOR = /\d?(?:>>|>&\d|<<|[<>])|&>|&&|\|\||[|&;()\n]/y;
/** A part of a word. In a study, `${...}` is no business of the shell's, and may hold spaces. */
const PART =
  /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\\r?\n|\\(.)|(\$\{[^}\n]*\})|(\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$)|([^\s\u00a0'"\\|&;()<>$`]+)/sy;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** With `hasHoles`, a `${...}` is kept as text. */
export function splitCommand(line: string, hasHoles = false): ShellToken[] {
  const tokens: ShellToken[] = [];
  for (let at = 0; (at += matchAt(SPACE, line, at)![0].length) < line.length;) {
    const operator = matchAt(OPERATOR, line, at)?.[0];
    if (operator) {
      tokens.push({ source: operator, text: undefined, isOperator: true, start: at });
      at += operator.length;
      continue;
    }
    const start = at;
    let [text, expands] = ['', line[at] === '~'];
    for (let part; (part = matchAt(PART, line, at)); at += part[0].length) {
      const [, single, double, escaped, hole, substitution, bare] = part;
      const unescaped = double?.replace(hasHoles ? /\\.|\$\{[^}\n]*\}/gs : /\\./gs, '');
      expands ||=
        /[$`]/.test(unescaped ?? '') ||
        /[*?]|\[.+\]|\{.*(,|\.\.).*\}/.test(bare ?? '') ||
        (substitution !== undefined && !(hasHoles && line.startsWith('$${', at))) ||
        (hole !== undefined && !hasHoles);
      text +=
        single ??
        double?.replace(/\\([$`"\\])|\\\r?\n/g, '$1') ??
        escaped ??
        hole ??
        substitution ??
        bare ??
        '';
    }
    if (at === start || /['"\\`]/.test(line[at] ?? ''))
      throw new Failure(`The ${line[at]} in the command is never closed.`, 'Close it, or remove it.');
    tokens.push({
      source: line.slice(start, at),
      text: expands ? undefined : text,
      isOperator: false,
      start,
    });
  }
  return tokens;
}

/** With `hasHoles`, a `${...}` needs no quotes. */
export function quoteWord(word: string, hasHoles = false): string {
  const rest = hasHoles ? word.replace(/\$?\$\{[^}\n]*\}/g, 'x') : word;
  if (/^[\p{L}\p{N}_@%+=:,./^-]+$/u.test(rest)) return word;
  const inQuotes = hasHoles ? word.replace(/\$\{[^}\n"\\]*\}/g, 'x') : word;
  return word.includes("'") && !/["$`\\]/.test(inQuotes) ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
