import type { Case } from './cases.js';

const MEMO = `const cache = new Map(); export const keys = () => [...cache];
  export function square(n) { if (!cache.has(n)) cache.set(n, { value: n * n }); return cache.get(n); }`;
const SCANNER = `export const state = { text: '', at: 0, marks: [] };
  export function scan(text) { state.text = text; state.marks = []; for (state.at = 0; state.at < text.length; ) state.marks.push(state.at++); return state.at; }`;

/** What a call leaves in a package is carried to the main thread, and only what it has read there counts. */
export const caches: Record<string, Case> = {
  'a cache that each call adds to': {
    pkg: MEMO,
    task: 'p.square(n).value + p.square(0).value',
    after: 'p.keys()',
    calls: 32,
    remote: 1,
  },
  'a cache whose entries are handed out': {
    pkg: MEMO,
    task: 'p.square(n)',
    after: 'results.every((each, n) => each === p.square(n))',
    calls: 16,
  },
  'a cache whose entries calls change': {
    pkg: MEMO,
    task: 'p.square(n).value + (n > 9 ? p.square(0).value++ : 0)',
    after: 'p.keys()',
    calls: 16,
  },
  'a cache that the program changes': {
    pkg: MEMO,
    task: 'p.square(n).value + p.square(-1).value',
    between: 'p.square(-1).value = p.square(12).value = results.length;',
    after: 'p.keys()',
    calls: 16,
  },
  'a registry that numbers its entries': {
    pkg: 'const ids = new Map(); export const idOf = (key) => ids.get(key) ?? ids.set(key, ids.size).get(key);',
    task: 'p.idOf(n % 13)',
    calls: 16,
  },
  'a set of what has been seen': {
    pkg: 'export const seen = new Set(), isNew = (key) => !seen.has(key) && !!seen.add(key);',
    task: 'p.isNew(n % 11)',
    after: 'p.seen',
    calls: 16,
  },
  'working data that each call sets before it reads it': {
    pkg: SCANNER,
    task: "p.scan('x'.repeat(n))",
    after: 'p.state',
    calls: 24,
    remote: 4,
  },
  'working data that a late call reads first': {
    pkg: SCANNER,
    task: "[n === 13 && p.state.text, n === 14 && console.log(p.state), p.scan('x'.repeat(n))]",
    calls: 16,
  },
  'working data that a late call reads by its descriptor': {
    pkg: SCANNER,
    task: "[n === 13 && Object.getOwnPropertyDescriptor(p.state, 'text')!.value, p.scan('x'.repeat(n))]",
    calls: 16,
  },
  'a table that only one call fills': {
    pkg: 'let table; export const look = (n) => (n === 1 ? (table ??= [() => 7])[0]() : n);',
    task: 'p.look(n)',
    calls: 24,
    remote: 8,
  },
};
