// Comparing a large typed array may take longer than the call that reads a little of it. A second copy of the task's
// body marks each page that it reads, and the main program compares only those.
import type { TaskInfo } from '../manifest.js';
import type { ReadRanges } from '../shared/slots.js';
import type { LoneView } from './lone-views.js';

const PAGE_BITS = 10;
/** A shorter array is always compared whole, and a longer one has its reads marked from the first call. */
const SHORT_BYTES = 1 << 19;
const LONG_BYTES = 32 << 20;
const COMPARED_BYTES_PER_MS = 5e6;
/** Marks slow a tight loop down, so they are for calls to which a comparison would add more than this. */
const BEARABLE_SHARE = 0.05;

/** By task: whether its next call is to mark its reads. */
const wishes = new Map<TaskInfo, boolean | 'never'>();

/** Gives the index back. The last mark stands for all pages. */
export function markRead<Key>(marks: Uint8Array, index: Key): Key {
  marks[typeof index === 'number' ? index >>> PAGE_BITS : marks.length - 1] = 1;
  return index;
}

export class ReadMarks {
  /** One for each of the task's `marked` inputs, if the call is to mark its reads. */
  readonly marks: Uint8Array[] | undefined;
  readonly #task: TaskInfo;
  readonly #views: readonly (LoneView | undefined)[];
  readonly #bytes: number;

  /** `views` has an entry for each of the task's `marked` inputs. */
  static of(task: TaskInfo, views: readonly (LoneView | undefined)[]): ReadMarks | undefined {
    const bytes = views.reduce((sum, view) => sum + (view?.byteLength ?? 0), 0);
    return bytes < SHORT_BYTES || wishes.get(task) === 'never'
      ? undefined
      : new ReadMarks(task, views, bytes);
  }

  private constructor(task: TaskInfo, views: readonly (LoneView | undefined)[], bytes: number) {
    this.#task = task;
    this.#views = views;
    this.#bytes = bytes;
    if (!(wishes.get(task) ?? bytes >= LONG_BYTES)) return;
    this.marks = views.map(
      (view) => new Uint8Array(2 + (view ? (view.byteLength / view.elementBytes) >>> PAGE_BITS : 0)),
    );
  }

  /** After the call. */
  end(tookMs: number): ReadRanges | undefined {
    const wish = this.#bytes / COMPARED_BYTES_PER_MS > BEARABLE_SHARE * tookMs;
    wishes.set(this.#task, wish);
    if (this.marks === undefined) return undefined;
    const ranges: Record<number, number[]> = {};
    let unread = 0;
    for (const [index, view] of this.#views.entries()) {
      const marks = this.marks[index];
      if (view === undefined || marks.at(-1) === 1) continue;
      const found: number[] = (ranges[view.span] = []);
      const pageBytes = view.elementBytes << PAGE_BITS;
      unread += view.byteLength;
      for (let first = marks.indexOf(1); first >= 0;) {
        const end = marks.indexOf(0, first);
        const [from, to] = [first, end].map((page) => Math.min(page * pageBytes, view.byteLength));
        found.push(from, to);
        unread -= to - from;
        first = marks.indexOf(1, end);
      }
    }
    if (2 * unread < this.#bytes) wishes.set(this.#task, 'never');
    return ranges;
  }
}
