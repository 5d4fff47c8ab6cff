// The parts of well-known packages that change as they are used, and on which no result depends, where no check at run
// time can show that. The tests try those that change most.
import { fileURLToPath } from 'node:url';
import { disk } from '../files/store/disk.js';

/** For the objects that have all the properties in `has`. */
export interface ObjectRule {
  readonly has: readonly string[];
  /** Either the properties that are left out, or the only ones that are not. */
  readonly skips?: readonly string[];
  readonly keeps?: readonly string[];
  /** It does not hold for a program that keeps what a method of this name gives. */
  readonly unlessKept?: string;
  /** Nor for a task whose own code has this name. */
  readonly unlessNamed?: string;
  readonly onlyIf?: (object: object) => boolean;
}

export interface Harmless {
  /** Without the suffix by which a bundler tells them apart, as in `cache$1`. */
  readonly variables?: readonly string[];
  /** Some of them count after all in a program that keeps the value of a property of this name, or with `=`, assigns it. */
  readonly unlessKept?: readonly [property: string, variables: readonly string[]];
  readonly objects?: readonly ObjectRule[];
}

const words = (text: string): string[] => text.split(/\s+/);

/** The memoised parser of property paths, and the clock by which it stops naming its wrappers in a hot loop. */
const LODASH = { variables: words('stringToPath lastCalled count') };

/** The one parser, which each use sets up anew, and the tables of the names that have been met. */
const CSS_TREE: Harmless = {
  variables: words('source filename needPositions onParseError onParseErrorThrow keywords properties'),
  objects: [
    {
      has: words('offsetAndType consumeUntilBalanceEnd'),
      skips:
        words(`source balance offsetAndType tokenCount tokenIndex tokenType tokenStart tokenEnd eof firstCharOffset
        parseAtrulePrelude parseRulePrelude parseValue parseCustomProperty`),
    },
    { has: words('lines columns computed'), keeps: [] },
    // The lexer of a syntax compiles its grammar as it is used, from a definition that the syntax holds too.
    {
      has: words('syntax generic structure atrules properties types'),
      skips: words('atrules properties types'),
      unlessNamed: 'lexer',
      onlyIf: (lexer) => (lexer as { syntax?: { lexer?: object } }).syntax?.lexer === lexer,
    },
  ],
};

/** The frequencies of letters, which are counted anew for each input, and the ids that only tell its variables apart. */
const MINIFIER: Harmless = {
  variables: words('chars frequency LATEST_RAW TEMPLATE_RAWS readonly mangle_options'),
  objects: [{ has: words('prototype next_id'), skips: ['next_id'] }],
};

/** It also sorts its alphabet where that lies. No two letters tie, so the old order leaves no trace. */
const UGLIFY_JS: Harmless = { ...MINIFIER, variables: [...MINIFIER.variables!, 'leading'] };

/** The options of the path that is being converted. */
const SVGO = { variables: words('prevCtrlPoint roundData precision error arcThreshold arcTolerance') };

/** A language is compiled where it lies, piece by piece, from what its definition gives. */
const HIGHLIGHT_JS: Harmless = {
  objects: [
    {
      has: ['rawDefinition'],
      keeps: words('rawDefinition name aliases disableAutodetect supersetOf'),
      unlessKept: 'getLanguage',
    },
  ],
};

/** By name and major version. */
const CATALOGUE: Readonly<Record<string, Harmless>> = {
  // Patterns for lists of keywords.
  'acorn@8': { variables: ['regexpCache'] },
  'css-tree@2': CSS_TREE,
  'css-tree@3': CSS_TREE,
  // Numbers that only tell declarations apart.
  'csso@5': { variables: ['fingerprintId'] },
  // A decoder that is tried once for streaming, and then given only whole texts.
  'fflate@0': { variables: ['td'] },
  // The one parser and lexer, and what a template is handed at each use.
  'handlebars@4': {
    variables: ['yy'],
    objects: [
      { has: words('symbols_ productions_'), skips: words('yy parseError') },
      {
        has: words('EOF setInput rules'),
        skips: words(`_input _less _more conditionStack done match matched matches offset yy yyleng yylineno
          yylloc yytext`),
      },
      {
        has: words('escapeExpression invokePartial programs'),
        skips: words('helpers partials decorators hooks protoAccessControl'),
      },
    ],
  },
  // The instances behind the one-step functions, each of which starts by resetting its own.
  'hash-wasm@4': { variables: words('wasmCache wasmModuleCache mutex wasmMutex') },
  'highlight.js@10': HIGHLIGHT_JS,
  'highlight.js@11': HIGHLIGHT_JS,
  // The patterns by which it tells a key from a sentence.
  'i18next@26': { variables: ['looksLikeObjectPathRegExpCache'] },
  'lodash@4': LODASH,
  'lodash-es@4': LODASH,
  // Formatters and patterns by their options, and the first guess at an offset, which rests on the clock.
  'luxon@3': {
    variables:
      words(`dtfCache intlLFCache intlDTCache intlNumCache intlRelCache intlResolvedOptionsCache sysLocaleCache
      weekInfoCache digitRegexCache dummyDateTimeCache zoneOffsetTs zoneOffsetGuessCache`),
    unlessKept: ['now=', ['zoneOffsetTs']],
  },
  // The shared tokenizer and renderer point to their latest user, which each new one sets before it starts.
  'marked@18': {
    objects: [
      { has: words('options rules lexer'), skips: ['lexer'] },
      { has: words('options parser'), skips: ['parser'] },
    ],
  },
  // Compiled formats.
  'moment@2': { variables: ['formatFunctions'] },
  // Entropy, which only a generator without a fixed seed draws on.
  'seedrandom@3': { variables: ['pool'] },
  // Parsed ranges, whose lists a `Range` hands out as its `set`.
  'semver@7': { variables: ['cache'], unlessKept: ['set', ['cache']] },
  // Its private parser of colours, whose hundreds of converters never change and are slow to read.
  'sharp@0': { variables: ['color'] },
  'svgo@3': SVGO,
  'svgo@4': SVGO,
  'terser@5': MINIFIER,
};

const NOTHING: Harmless = {};
const byFolder = new Map<string, Harmless>();

/** UglifyJS joins its files into one function, which has no URL. */
const UGLIFY = /^\(function anonymous\([^]{0,400}github\.com\/mishoo\/UglifyJS/;

/** For the script at `url`, which has this text. */
export function harmlessIn(url: string, text: string): Harmless {
  if (url === '') return UGLIFY.test(text) ? UGLIFY_JS : NOTHING;
  const [, folder, name] = /^(.*[/\\]node_modules[/\\]([^/\\]+))/.exec(url) ?? [];
  if (!byFolder.has(folder)) byFolder.set(folder, harmlessInPackage(folder, name));
  return byFolder.get(folder)!;
}

function harmlessInPackage(folder: string, name: string): Harmless {
  if (!Object.keys(CATALOGUE).some((entry) => entry.startsWith(`${name}@`))) return NOTHING;
  const file = `${folder}/package.json`;
  const json = disk.readFileSync(folder.startsWith('file:') ? fileURLToPath(file) : file, 'utf8');
  return CATALOGUE[`${name}@${parseInt((JSON.parse(json) as { version: string }).version)}`] ?? NOTHING;
}

/** `ownNames` are the task's. */
export function isHarmlessVariable(
  { variables, unlessKept }: Harmless,
  name: string,
  ownNames: readonly string[],
): boolean {
  if (variables === undefined) return false;
  const plain = name.replace(/(?<=.)\$\w{1,2}$/, '');
  if (unlessKept?.[1].includes(plain) && ownNames.includes(`kept:${unlessKept[0]}`)) return false;
  return variables.includes(plain);
}

/** Gives a test for the properties of the object that are left out, if any is. */
export function harmlessKeysOf(
  object: object,
  rules: Iterable<ObjectRule>,
): ((key: string | symbol) => boolean) | undefined {
  for (const { has, skips, keeps, onlyIf } of rules) {
    if (!Object.hasOwn(object, has[0]) || !has.every((key) => Object.hasOwn(object, key))) continue;
    if (onlyIf?.(object) === false) continue;
    return (key) => (keeps ? !keeps.includes(key as string) : skips!.includes(key as string));
  }
  return undefined;
}
