// Differences between texts, and the merge of two edits of one text.
import { diffArrays } from 'diff';

/** The part from `from` to `to` of the old text becomes `insert`. */
export interface TextChange {
  readonly from: number;
  readonly to: number;
  readonly insert: string;
}

/** Past so many changed lines, all between the first and the last counts as one change. */
const MOST_EDITS = 2000;

export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The changes are in order, and do not overlap. */
export function applyChanges(text: string, changes: readonly TextChange[]): string {
  const pieces = changes.map(({ from, insert }, i) => text.slice(changes[i - 1]?.to ?? 0, from) + insert);
  return pieces.join('') + text.slice(changes.at(-1)?.to ?? 0);
}

/** Each change replaces whole lines. */
export function changedLines(before: string, after: string): TextChange[] {
  const parts = diffArrays(linesOf(before), linesOf(after), { maxEditLength: MOST_EDITS });
  if (!parts) return [{ from: 0, to: before.length, insert: after }];
  const changes: TextChange[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const text = value.join('');
    const to = added ? at : at + text.length;
    if (added || removed) {
      const open = changes.at(-1)?.to === at ? changes.pop()! : { from: at, insert: '' };
      changes.push({ from: open.from, to, insert: open.insert + (added ? text : '') });
    }
    at = to;
  }
  return changes;
}

/** Without the characters that stay at the two ends of each change, so that a cursor there keeps its place. */
export function changedCharacters(before: string, after: string): TextChange[] {
  return changedLines(before, after).map(({ from, to, insert }) => {
    let [start, end] = [0, insert.length];
    while (from < to && start < end && before[from] === insert[start]) [from, start] = [from + 1, start + 1];
    while (from < to && start < end && before[to - 1] === insert[end - 1]) [to, end] = [to - 1, end - 1];
    return { from, to, insert: insert.slice(start, end) };
  });
}

/** Lines that both sides have changed, each in its own way. */
export interface EditConflict {
  readonly mine: string;
  readonly theirs: string;
}

/** The merged text in pieces. Changes conflict if they share a line, or add lines at the same place. */
export function mergeEdits(base: string, mine: string, theirs: string): (string | EditConflict)[] {
  // With an end to the last line, adding a line after it does not change it.
  const [original, ...sides] = [base, mine, theirs].map((text) => `${text}\n`);
  const changes = sides
    .flatMap((text, side) => changedLines(original, text).map((change) => ({ ...change, side })))
    .sort((a, b) => a.from - b.from || a.to - b.to);
  const pieces: (string | EditConflict)[] = [];
  let at = 0;
  for (let first = 0, next; first < changes.length; first = next) {
    const { from } = changes[first];
    let { to } = changes[first];
    for (next = first + 1; next < changes.length; next++) {
      if (changes[next].from >= to && changes[next].to !== from) break;
      to = Math.max(to, changes[next].to);
    }
    const group = changes.slice(first, next);
    const [old, ours, others] = [-1, 0, 1].map((side) =>
      applyChanges(
        original.slice(0, to),
        group.filter((change) => change.side === side),
      ).slice(from),
    );
    const agreed = ours === old ? others : others === old || others === ours ? ours : undefined;
    pieces.push(original.slice(at, from), agreed ?? { mine: ours, theirs: others });
    at = to;
  }
  return [...pieces, original.slice(at)];
}

export function joinMerged(
  pieces: readonly (string | EditConflict)[],
  settle: (conflict: EditConflict) => string,
): string {
  return pieces
    .map((piece) => (typeof piece === 'string' ? piece : settle(piece)))
    .join('')
    .replace(/\n$/, '');
}
