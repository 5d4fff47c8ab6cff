import { firstAfter } from '../values/versions.js';

/** The bytes of a buffer from `start` to `end` are those of a block, from the address `at` on. */
export interface Reflection {
  readonly start: number;
  readonly end: number;
  readonly block: number;
  readonly at: number;
}

function agree(a: Reflection, b: Reflection): boolean {
  return a.block === b.block && a.at - a.start === b.at - b.start;
}

/** Which blocks of shared memory one of the program's buffers is known to equal. */
export class Mirror {
  /** In order, and apart. Neighbours never agree. */
  readonly #known: Reflection[] = [];

  shows(wanted: Reflection): boolean {
    const found = this.#known.at(firstAfter(this.#known, wanted.start));
    return (
      found !== undefined && found.start <= wanted.start && found.end >= wanted.end && agree(found, wanted)
    );
  }

  learn(news: Reflection): void {
    const known = this.#known;
    const from = firstAfter(known, news.start - 1);
    let to = from;
    while (to < known.length && known[to].start <= news.end) to++;
    const [first, last] = to > from ? [known[from], known[to - 1]] : [news, news];
    const parts = [news];
    if (last.end > news.end) {
      if (agree(last, news)) parts[0] = { ...news, end: last.end };
      else parts.push({ ...last, start: news.end, at: last.at + news.end - last.start });
    }
    if (first.start < news.start) {
      if (agree(first, news)) parts[0] = { ...first, end: parts[0].end };
      else parts.unshift({ ...first, end: news.start });
    }
    known.splice(from, to - from, ...parts);
  }
}
