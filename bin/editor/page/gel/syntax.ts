// Colours and completion for GEL's text.
import { completeAnyWord, completeFromList, ifNotIn } from '@codemirror/autocomplete';
import { StreamLanguage } from '@codemirror/language';
import { ATTRIBUTES } from '../../../../compiler/frontends/gel/model.js';
import { WORDS } from '../../model/gel/names.js';

const PATTERNS: readonly (readonly [RegExp, string])[] = [
  [/^#.*/, 'comment'],
  [/^"(?:[^"\\]|\\.)*"?/, 'string'],
  [/^\$\w+(\.[A-Za-z_]\w*)?/, 'variableName.special'],
  [/^-?\d+/, 'number'],
  [new RegExp(`^(${WORDS.join('|')})\\b`), 'keyword'],
  [new RegExp(`^(${ATTRIBUTES.join('|')})(?=\\s*=)`), 'propertyName'],
  [/^\w+/, 'variableName'],
  [/^\S/, 'operator'],
];

const language = StreamLanguage.define({
  token: (stream) => (stream.eatSpace() ? null : PATTERNS.find(([pattern]) => stream.match(pattern))![1]),
  languageData: { commentTokens: { line: '#' }, closeBrackets: { brackets: ['(', '{', '"'] } },
});

export const gelSyntax = [
  language,
  ...[completeFromList([...WORDS, ...ATTRIBUTES]), completeAnyWord].map((source) =>
    language.data.of({ autocomplete: ifNotIn(['string', 'comment'], source) }),
  ),
];
