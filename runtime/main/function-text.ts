import { listenTo, ORIGINAL } from '../effects/files/hook.js';

/** A bundler may have given `$ss` another name, but keeps that of the property. */
const MARK = /\.text_([0-9a-f]{10})\b/g;

/** Makes `toString()` give the text without the compiler's edits, for each function or class that has a mark. */
export function showOriginalTexts(texts: Readonly<Record<string, string>>): void {
  listenTo(Function.prototype, 'toString', 'sync', ({ receiver, callee }, proceed) => {
    if (receiver === callee) return String(Reflect.get(callee, ORIGINAL));
    const edited = proceed() as string;
    if (!edited.includes('.text_')) return edited;
    // The others are those of the functions inside it.
    const [longest = edited] = [...edited.matchAll(MARK)]
      .flatMap(([, key]) => texts[key] ?? [])
      .sort((a, b) => b.length - a.length);
    return longest;
  });
}
