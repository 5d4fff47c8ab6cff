import { closest } from '../../runtime/spelling.js';
import type { Marker } from '../diagnostics/catalogue.js';

const MARKERS = ['task', 'speculate', 'barrier'];
const SCHEDULING = ['retries', 'timeout', 'limit', 'cost', 'resources', 'requires', 'unordered'];
const TAGS = [...MARKERS, 'in', 'out', 'inout', 'local', ...SCHEDULING];

const SYNONYMS = new Map(
  Object.entries({
    in: ['input', 'inputs', 'ins'],
    out: ['output', 'outputs', 'outs'],
    inout: ['outin', 'inoutput', 'inputoutput'],
    speculate: ['speculative', 'speculation', 'speculatively'],
    retries: ['retry', 'retrys'],
  }).flatMap(([tag, words]) => words.map((word) => [word, tag] as const)),
);

/** Words of other tools that happen to be one letter away from a tag. */
const FOREIGN = new Set([
  'const',
  'cast',
  'host',
  'post',
  'locale',
  'mask',
  'require',
  'required',
  'resource',
]);

export function isTag(word: string): boolean {
  return TAGS.includes(word);
}

export function isMarker(word: string): word is Marker {
  return MARKERS.includes(word);
}

/** The tag for which a lower-case word that is no tag was probably meant. */
export function intendedTag(word: string): string | undefined {
  if (isTag(word) || FOREIGN.has(word)) return undefined;
  return (
    SYNONYMS.get(word) ??
    (word.length > 3
      ? closest(
          word,
          TAGS.filter((tag) => tag.length > 3),
          1,
        )
      : undefined)
  );
}
