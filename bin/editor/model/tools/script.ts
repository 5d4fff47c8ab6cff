// For a tool that needs a shell, as for a pipe. Values reach the script as variables, so none is ever read as code.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { COMPONENT_HOLE, type ComponentWord } from '../../../../runtime/workflows/component-parts.js';
import { type ComponentDraft, holeOf, literal } from './draft.js';
import { quoteWord } from './shell.js';

/** `code` is put in the script as it is. */
export type ScriptWord = ComponentWord | { readonly code: string };

export function isCode(word: ScriptWord): word is { readonly code: string } {
  return typeof word !== 'string' && 'code' in word;
}

/** A draft's command and variables. Without any code, the words are the command. */
export function commandOf(
  words: readonly ScriptWord[],
  parameters: ComponentDraft['parameters'],
  given: Readonly<Record<string, string>>,
): Pick<ComponentDraft, 'command' | 'env'> {
  if (!words.some(isCode)) return { command: words as ComponentWord[], env: given };
  const env = { ...given };
  const variableOf = (name: string): string => {
    env[`p_${name}`] = holeOf(name);
    return `p_${name}`;
  };
  const quote = (template: string): string => {
    const pieces = template.split(new RegExp(`(${COMPONENT_HOLE.source.replace('([^}]*)', '[^}]*')})`));
    const names = pieces.filter((piece, i) => i % 2 && piece !== '$${').map((piece) => piece.slice(2, -1));
    const quoted = pieces.map((piece, i) => {
      if (i % 2) return piece === '$${' ? "'${'" : `"$${variableOf(piece.slice(2, -1))}"`;
      return piece && quoteWord(piece);
    });
    const word = quoted.join('') || "''";
    return names.filter((name) => parameters[name]?.optional).reduce(ifSet, word);
  };
  const ifSet = (code: string, name: string): string => `\${${variableOf(name)}+${code}}`;
  const write = (word: ScriptWord): string => {
    if (isCode(word)) return word.code;
    if (typeof word === 'string') return quote(word);
    const code = word.then.map(quote).join(' ');
    if (parameters[word.if].type !== 'boolean') return ifSet(code, word.if);
    if (/['"]/.test(code))
      throw new Failure(
        `The switch ${word.if} cannot be passed through a shell.`,
        'Write this component by hand.',
      );
    return `$(case $${variableOf(word.if)} in ([Tt]*) printf '%s ' ${code};; esac)`;
  };
  // A pipe fails if any of its programs does.
  const script = literal(words.map(write).join(' '));
  return { command: ['bash', '-e', '-o', 'pipefail', '-c', script], env };
}
