// Variables and properties of well-known packages that change as they are used, and on which no result depends. The tests try each.
import { fileURLToPath } from 'node:url';
import { disk } from '../files/store/disk.js';

/** The memoised parser of property paths, and the clock by which it stops naming its wrappers in a hot loop. */
const LODASH = ['stringToPath', 'lastCalled', 'count'];

const HARMLESS: Readonly<Record<string, readonly string[]>> = {
  // Patterns for lists of keywords.
  'acorn@8': ['regexpCache'],
  // A decoder that is tried once for streaming, and then given only whole texts.
  'fflate@0': ['td'],
  'lodash@4': LODASH,
  'lodash-es@4': LODASH,
  // The shared tokenizer and renderer point to their latest user, which each new one sets before it starts.
  'marked@18': ['.lexer', '.parser'],
  // Entropy, which only a generator without a fixed seed draws on.
  'seedrandom@3': ['pool'],
};

/** The properties that are harmless in the instances of some package's classes. */
export const HARMLESS_KEYS = Object.values(HARMLESS)
  .flat()
  .flatMap((name) => (name.startsWith('.') ? name.slice(1) : []));

/** Those of the script at `url`. A property is given with its dot. */
export function harmlessVariables(url: string): readonly string[] {
  const [, folder, name] = /^(.*[/\\]node_modules[/\\]([^/\\]+))/.exec(url) ?? [];
  if (!Object.keys(HARMLESS).some((entry) => entry.startsWith(`${name}@`))) return [];
  const file = `${folder}/package.json`;
  const text = disk.readFileSync(url.startsWith('file:') ? fileURLToPath(file) : file, 'utf8');
  return HARMLESS[`${name}@${parseInt((JSON.parse(text) as { version: string }).version)}`] ?? [];
}
