// Makes a component from the ACD file in which EMBOSS describes one of its programs.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type ComponentParameter, wantedInstead } from '../../../../runtime/workflows/component-parts.js';
import { NUMERAL } from '../../../../runtime/workflows/values.js';
import { nameFrom } from '../names.js';
import { addParameter, type ComponentDraft, holeOf, literal } from './draft.js';

interface AcdDefinition {
  readonly type: string;
  readonly name: string;
  readonly attributes: ReadonlyMap<string, string>;
}

const TOKEN = /\s+|#.*|"([^"]*)"|'([^']*)'|([[\]:=]|[^\s[\]:="']+)|(["'])/g;
/** EMBOSS works these out from other values as it runs. */
const COMPUTED = /[$@]\(/;
const STRUCTURE = ['application', 'section', 'endsection', 'variable'];

/** All types that are not listed are text, such as a range, or the name of one of EMBOSS's own data files. */
const TYPES: readonly (readonly [RegExp, ComponentParameter['type']])[] = [
  [/^(boolean|toggle)$/, 'boolean'],
  [/^integer$/, 'integer'],
  [/^float$/, 'number'],
  [/^outdir$/, 'text'],
  [/^(out|seqout|featout|report$|align$)/, 'output'],
  [/^(directory|dirlist)$/, 'folder'],
  [
    /^(infile|seq|features|assembly|refseq|variation|xml|tree|distances|frequencies|discretestates|properties|scop)/,
    'file',
  ],
];
const DEVICES = ['svg', 'png', 'pdf', 'ps', 'data', 'none'];

function parse(text: string): AcdDefinition[] {
  const tokens = [...text.matchAll(TOKEN)].filter((match) =>
    match.slice(1).some((group) => group !== undefined),
  );
  let at = 0;
  const refuse = (wanted: string): never => {
    const line = text.slice(0, tokens[at]?.index).split('\n').length;
    const found = at < tokens.length ? `has ${tokens[at][0].slice(0, 40)}` : 'ends';
    throw new Failure(
      `Line ${line} of the ACD file ${found}, where ${wanted} should be.`,
      'Give the whole file.',
    );
  };
  const take = (...marks: string[]): boolean => marks.includes(tokens[at]?.[3]) && ++at > 0;
  const word = (wanted: string): string => {
    const [, double, single, bare] = tokens[at] ?? [];
    const value = double ?? single ?? (/^[[\]:=]$/.test(bare) ? undefined : bare) ?? refuse(wanted);
    at++;
    return value
      .replace(/\s\\\s/g, ' ')
      .replace(/\s+/g, ' ')
      .trim();
  };
  const pair = (): [string, string] => {
    const key = word('a name').toLowerCase();
    return take(':', '=') ? [key, word('a value')] : refuse('a colon');
  };
  const definitions: AcdDefinition[] = [];
  while (at < tokens.length) {
    const [given, name] = pair();
    // Its keywords may be cut short.
    const type = STRUCTURE.find((each) => given.length > 2 && each.startsWith(given)) ?? given;
    const attributes = new Map<string, string>();
    if (type === 'variable') word('a value');
    else if (take('[')) while (!take(']')) attributes.set(...pair());
    definitions.push({ type, name, attributes });
  }
  return definitions;
}

/** The codes of a menu, and what each means. */
function menuOf({ type, attributes }: AcdDefinition): (readonly [code: string, meaning: string])[] {
  const cut = (text: string, marks: string): string[] =>
    text.split(new RegExp(`[${marks.replace(/[\\\]^-]/g, '\\$&')}]`)).map((part) => part.trim());
  const entries = cut(attributes.get('values') ?? '', attributes.get('delimiter') || ';').filter(Boolean);
  return entries.map((entry, i) => {
    if (type === 'selection') return [String(i + 1), entry];
    const [code] = cut(entry, attributes.get('codedelimiter') || ':');
    return [code, entry.slice(code.length).trim().slice(1).trim()];
  });
}

function parameterOf(definition: AcdDefinition, program: string): ComponentParameter {
  const { type: kind, name, attributes } = definition;
  const fixed = (key: string): string | undefined => {
    const value = attributes.get(key);
    return value && !COMPUTED.test(value) ? value : undefined;
  };
  const isYes = (key: string): boolean => /^[yt]/i.test(fixed(key) ?? '');
  const bound = (key: string): string | undefined =>
    NUMERAL.test(fixed(key) ?? '') ? fixed(key) : undefined;
  const said = fixed('information') ?? fixed('help')?.split(/(?<=\.) /)[0] ?? fixed('knowntype');
  let description = said?.replace(/[.:]?$/, '.');
  let type = TYPES.find(([pattern]) => pattern.test(kind))?.[1] ?? 'text';
  let value = fixed('default');
  let choices: string[] | undefined;

  if (kind === 'graph' || kind === 'xygraph')
    return { type: 'choice', choices: DEVICES, default: DEVICES[0], description: 'The format of the plot.' };
  if (kind === 'list' || kind === 'selection') {
    const menu = menuOf(definition);
    const meanings = menu
      .filter(([code, meaning]) => meaning && meaning !== code)
      .map((pair) => pair.join(': '));
    const isSingle = (attributes.get('maximum') ?? '1') === '1';
    const several = isSingle ? '' : `Any of ${menu.map(([code]) => code).join(', ')}, with commas between.`;
    description = [description, several, meanings.join('; ')].filter(Boolean).join(' ');
    if (isSingle && menu.length > 0) {
      [type, choices] = ['choice', [...new Set(menu.map(([code]) => code))]];
      value = menu.find((pair) => pair.some((each) => each.toLowerCase() === value?.toLowerCase()))?.[0];
    }
  }
  if (type === 'boolean' && !COMPUTED.test(attributes.get('default') ?? '')) value = String(isYes('default'));
  const mayBeAbsent = ['nullok', 'nulldefault'].some((key) => /^[^nf]/i.test(attributes.get(key) ?? ''));
  const isAsked = (isYes('parameter') || isYes('standard')) && !mayBeAbsent;
  // The name that EMBOSS would make up depends on the input, so the next job could not know it.
  if (type === 'output')
    value = isAsked
      ? `${program}.${isYes('parameter') && name.startsWith('out') ? (fixed('extension') ?? 'out') : name}`
      : undefined;
  description ??=
    type === 'output' ? 'The file to write.' : kind.startsWith('seq') ? 'A file of sequences.' : undefined;

  const isNumber = type === 'integer' || type === 'number';
  const range = isNumber ? { min: bound('minimum'), max: bound('maximum') } : {};
  const parameter = { type, choices, ...range };
  if (value !== undefined && wantedInstead(parameter, value)) value = undefined;
  const isRequired =
    isAsked && !isNumber && !attributes.get('default') && (kind !== 'string' || isYes('parameter'));
  return {
    ...parameter,
    default: value,
    optional: (value === undefined && !isRequired) || undefined,
    description,
  };
}

/** Throws a `Failure` that names the line, if the text is not ACD. */
export function draftFromAcd(text: string): ComponentDraft {
  const definitions = parse(text);
  const application = definitions.find(({ type }) => type === 'application');
  if (!application)
    throw new Failure('The ACD file names no program.', 'It should begin with "application: NAME [".');
  const program = application.name;
  const parameters: Record<string, ComponentParameter> = {};
  const outputs = new Set<string>();
  const words = definitions
    .filter(({ type }) => !STRUCTURE.includes(type))
    .map((definition) => {
      let parameter = parameterOf(definition, program);
      if (parameter.type === 'output' && parameter.default !== undefined) {
        if (outputs.has(parameter.default))
          parameter = { ...parameter, default: `${program}.${definition.name}` };
        outputs.add(parameter.default!);
      }
      return `-${literal(definition.name)}=${holeOf(addParameter(parameters, definition.name, parameter))}`;
    });
  return {
    name: nameFrom(program, 'tool'),
    description: application.attributes.get('documentation')?.replace(/\.?$/, '.') ?? `Runs ${program}.`,
    parameters,
    // With -auto it asks no questions.
    command: [literal(program), '-auto', ...words],
    notes: [],
  };
}
