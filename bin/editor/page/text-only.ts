import type { LanguageAdapter } from './language.js';

/** For a language that has no canvas. */
export const textOnly: LanguageAdapter<string> = {
  noun: 'file',
  syntax: [],
  read: (text) => text,
  draw: () => ({ nodes: [], edges: [], slots: [] }),
  usePalette: () => [],
  Inspector: () => undefined,
  remove: (text) => ({ text }),
  copy: () => '',
  paste: (text, _, pasted) => ({ text: text + pasted }),
};
