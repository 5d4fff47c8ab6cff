import { dirname } from 'node:path';

const MAX_WORDS = 4096;
const PATTERN = /[*?[]/;

/** A superset of the paths that the texts name, whether they are single arguments or shell commands. */
export function wordsOf(texts: readonly string[]): Set<string> | undefined {
  const words = new Set<string>();
  for (const text of texts) {
    const quoted = [...text.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2]);
    for (const word of [
      text,
      text.slice(text.indexOf('=') + 1),
      ...quoted,
      ...text.split(/[\s'"`<>|;&(){}=:,@]+/),
    ]) {
      words.add(word).add(word.replace(/^-\w(?=\.{0,2}\/)/, ''));
      // A pattern names the directory in which it is matched.
      if (PATTERN.test(word) && !/\s/.test(word)) words.add(dirname(`${word.split(PATTERN)[0]}_`));
    }
  }
  return words.size > MAX_WORDS ? undefined : words;
}

/** Puts `prefix` before each of the absolute `paths` where it starts a word of `text`. */
export function prefixPaths(text: string, paths: ReadonlySet<string>, prefix: string): string {
  if (paths.size === 0) return text;
  const candidates = [...paths];
  return text.replace(/(?<=^|[\s'"`<>|;&({=:,@]|(?:^|\s)-\w)\//g, (slash, at: number) => {
    const startsPath = (path: string): boolean =>
      text.startsWith(path, at) && !/[\w.-]/.test(text[at + path.length] ?? '');
    return candidates.some(startsPath) ? prefix + slash : slash;
  });
}

export function couldBePath(word: string): boolean {
  return word !== '' && word.isWellFormed() && !/[\0\n\uFFFD]/.test(word) && Buffer.byteLength(word) < 256;
}
