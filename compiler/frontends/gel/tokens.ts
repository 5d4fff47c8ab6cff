import type { Problem, TextSpan } from '../types.js';

export interface Token extends TextSpan {
  readonly kind: 'name' | 'keyword' | 'variable' | 'string' | 'number' | 'symbol' | 'end';
  /** A string's value, a variable's name, or the token as it is written. */
  readonly value: string;
}

export class SyntaxProblem extends Error {
  readonly problem: Problem;

  constructor({ start, end }: TextSpan, message: string, fix: string, code = 'syntax') {
    super(message);
    this.problem = { code, span: { start, end }, message, fix };
  }
}

export const KEYWORDS: readonly string[] =
  'if then else endif while do endwhile for to endfor pfor endpfor pforeach of endpforeach'.split(' ');

const TOKEN =
  /(?<blank>\s+|#[^\r\n]*)|(?<name>[A-Za-z_]\w*)|\$(?<variable>[A-Za-z_]\w*)|(?<number>-?\d+)|(?<symbol>:=|\|\||[|;,(){}=.%])|(?<string>")/y;

const ADVICE: readonly [RegExp, string][] = [
  [/['`‘’“”]/, 'Put text in straight double quotes: "text".'],
  [/\$/, 'Write a variable as $name, and join it to text with a dot: "part" . $name.'],
  [/\//, 'Put a path in double quotes. A comment starts with #.'],
  [/&/, 'Write A ; B to run B after A, and A || B to run them together.'],
  [/[<>]/, 'There is no shell. To redirect, write stdin = "file" or stdout = "file".'],
  [/:/, 'Define a job with :=, and give an attribute with =.'],
];

/** The last is of the kind `end`. */
export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    TOKEN.lastIndex = start;
    const groups: Record<string, string | undefined> =
      TOKEN.exec(text)?.groups ?? refuseCharacter(text, start);
    const [kind, value] = Object.entries(groups).find(([, found]) => found !== undefined)! as [
      string,
      string,
    ];
    end = TOKEN.lastIndex;
    if (kind === 'string') {
      end = endOfString(text, start);
      tokens.push({ kind, value: readString(text, { start, end }), start, end });
    } else if (kind !== 'blank') {
      const isKeyword = kind === 'name' && KEYWORDS.includes(value);
      tokens.push({ kind: isKeyword ? 'keyword' : (kind as Token['kind']), value, start, end });
    }
  }
  const last = tokens.at(-1)?.end ?? 0;
  return [...tokens, { kind: 'end', value: '', start: last, end: last }];
}

function refuseCharacter(text: string, start: number): never {
  const character = String.fromCodePoint(text.codePointAt(start)!);
  throw new SyntaxProblem(
    { start, end: start + character.length },
    `The character ${JSON.stringify(character)} has no meaning here.`,
    ADVICE.find(([characters]) => characters.test(character))?.[1] ??
      'Put text in double quotes. A name has only the letters A to Z, digits and _.',
  );
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  for (; at < text.length && !/[\r\n]/.test(text[at]); at++) {
    if (text[at] === '"') return at + 1;
    if (text[at] === '\\' && /["\\]/.test(text.charAt(at + 1))) at++;
  }
  throw new SyntaxProblem(
    { start, end: at },
    'This string does not end on its line.',
    String.raw`Close it with ". Inside a string, write \" for a quote and \n for a line break.`,
  );
}

function readString(text: string, span: TextSpan): string {
  let value: string;
  try {
    value = JSON.parse(text.slice(span.start, span.end)) as string;
  } catch {
    throw new SyntaxProblem(
      span,
      'This string has an unknown escape, or a control character such as a tab.',
      String.raw`Write it as in JSON: \\ for a backslash, \t for a tab.`,
    );
  }
  if (!value.includes('\0') && value.isWellFormed()) return value;
  throw new SyntaxProblem(
    span,
    'This string holds a character that no program can be given.',
    String.raw`Remove the \u escape.`,
  );
}
