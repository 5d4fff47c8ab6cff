// Programs that are slow for one reason each, and the edits that the fix for it asks of a user.
import type { ReasonCode, WaitCode } from '../../runtime/shared/reasons.js';

export interface AdviceCase {
  /** The reason that must be given. */
  readonly code: ReasonCode | WaitCode;
  /** Its task is called `TASK`. It may use `pause` and `range`, and prints with `show`. */
  readonly source: string;
  readonly edits: readonly (readonly [from: string, to: string])[];
  /** What the reason must hold besides. */
  readonly says?: RegExp;
  /** It would disturb other cases, or only `--explain` finds it. */
  readonly isAlone?: boolean;
}

const TASK = '/** @task */ function TASK(n: number) { pause(); return n * n; }\n';
const LOOP = 'for (const n of range) show(TASK(n));';

export const PACKAGES = {
  counter: 'let count = 0; export const next = () => ++count;',
  scratch: 'let last = 0, calls = 0; export function twice(n) { calls++; last = n; return 2 * last; }',
  scale:
    'let factor = 1; export const setFactor = (n) => void (factor = n); export const scale = (n) => n * factor;',
};

export const CASES: Readonly<Record<string, AdviceCase>> = {
  exit: {
    code: 'exit',
    source: `${TASK}for (const n of range) { if (TASK(n) > 20) break; show(n); }`,
    edits: [['for (', '// @speculate\nfor (']],
  },
  search: {
    code: 'search',
    source: `${TASK}const found = range.find((n) => TASK(n) > 20);\nshow(found);`,
    edits: [['const found', '// @speculate\nconst found']],
  },
  unfollowed: {
    code: 'unfollowed',
    source: `${TASK}show([...range].sort((a, b) => TASK(b) - TASK(a)));`,
    edits: [
      ['show(', 'const keys = range.map((n) => TASK(n));\nshow('],
      ['TASK(b) - TASK(a)', 'keys[b - 1] - keys[a - 1]'],
    ],
  },
  barrier: {
    code: 'barrier',
    source: `${TASK}for (const n of range) {\n// @barrier\nshow(TASK(n)); }`,
    edits: [['// @barrier', '']],
  },
  limit: {
    code: 'limit',
    source: TASK.replace('@task', '@task @limit 1') + LOOP,
    edits: [['@limit 1', '@limit 3']],
  },
  timed: {
    code: 'timed',
    source: `${TASK}let ms = 0;\nfor (const n of range) { const t = Date.now(); show(TASK(n)); ms += Date.now() - t; }\nshow(ms > 0);`,
    edits: [
      ['for (const n of range) { const t = Date.now();', 'const t = Date.now(); for (const n of range) {'],
      ['ms += Date.now() - t; }', '} ms += Date.now() - t;'],
    ],
  },
  random: {
    code: 'random',
    source: `import { randomInt } from 'node:crypto';\n${TASK}for (const n of range) show(TASK(randomInt(n, n + 1)));`,
    edits: [
      [
        'for (const n of range) show(TASK(randomInt(n, n + 1)));',
        'const all = range.map((n) => randomInt(n, n + 1));\nfor (const n of all) show(TASK(n));',
      ],
    ],
  },
  carried: {
    code: 'carried',
    says: /needs x,/,
    source: `/** @task */ function TASK(x: number, parts: number[]) { pause(); return parts.reduce((sum, part) => sum + (x % part), 0); }
let x = 99;\nfor (const n of range) x = n + TASK(x, range);\nshow(x);`,
    edits: [['TASK(x, range)', 'range.map((part) => TASK(x, [part])).reduce((a, b) => a + b)']],
  },
  shared: {
    code: 'shared',
    says: /changes state$/,
    source: `/** @task @inout state */ function TASK(state: { sum: number }, n: number): void { do { pause(); state.sum = (state.sum * 3 + n) % 100; } while (state.sum < 0); }
const state = { sum: 0 };\nfor (const n of range) TASK(state, n);\nshow(state);`,
    edits: [
      [
        '@inout state */ function TASK(state: { sum: number }, n: number): void',
        '*/ function TASK(n: number)',
      ],
      ['do { pause(); state.sum = (state.sum * 3 + n) % 100; } while (state.sum < 0);', 'pause(); return n;'],
      ['TASK(state, n);', 'state.sum = (state.sum * 3 + TASK(n)) % 100;'],
    ],
  },
  lone: {
    code: 'lone',
    source: `/** @task */ function TASK(all: number[]) { return all.map((n) => (pause(), n * n)); }\nshow(TASK(range));`,
    edits: [['TASK(range)', 'range.flatMap((n) => TASK([n]))']],
  },
  uncalled: {
    code: 'uncalled',
    source: `${TASK}for (const n of range) show(eval('TA' + 'SK'.concat('_uncalled'))(n));`,
    edits: [["eval('TA' + 'SK'.concat('_uncalled'))", 'TASK']],
    isAlone: true,
  },
  passedOver: {
    code: 'passedOver',
    source: `/** @task */ function odd(n: number) { pause(); return n % 2; }\n${TASK}for (const n of range) if (odd(n)) show(TASK(n));`,
    edits: [
      [
        'for (const n of range) if (odd(n))',
        'const flags = range.map((n) => odd(n));\nfor (const n of range.filter((_, i) => flags[i]))',
      ],
    ],
  },
  input: {
    code: 'input',
    says: /is given a function in config\.plugins\[1\]\.run$/,
    source: `let count = 0;
const config: any = { size: 2, plugins: [{ run: Math.abs }, { run: () => ++count }] };
/** @task */ function TASK(config: any, n: number) { pause(); return Object.keys(config).length * n; }
for (const n of range) show(TASK(config, n));`,
    edits: [
      [
        'config: any, n: number) { pause(); return Object.keys(config)',
        'keys: string[], n: number) { pause(); return keys',
      ],
      ['show(TASK(config', 'show(TASK(Object.keys(config)'],
    ],
  },
  result: {
    code: 'result',
    says: /gives back a function in result\.parts\[0\]\.get$/,
    source: `/** @task */ function TASK(n: number): any { pause(); return { parts: [{ get: () => n }] }; }
for (const n of range) show(TASK(n).parts[0].get());`,
    edits: [
      ['get: () => n', 'n'],
      ['.get()', '.n'],
    ],
  },
  promise: {
    code: 'promise',
    source: `/** @task */ function TASK(n: number) { pause(); return Promise.resolve(n); }\nfor (const n of range) show(await TASK(n));`,
    edits: [['function TASK', 'async function TASK']],
    isAlone: true,
  },
  needsMain: {
    code: 'needsMain',
    source: `/** @task */ function TASK(n: number) { pause(); return n + Number(process.exitCode ?? 0); }\n${LOOP}`,
    edits: [
      [
        '(n: number) { pause(); return n + Number(process.exitCode ?? 0)',
        '(n: number, code: number) { pause(); return n + code',
      ],
      [LOOP, 'const code = Number(process.exitCode ?? 0);\nfor (const n of range) show(TASK(n, code));'],
    ],
  },
  reachesOut: {
    code: 'reachesOut',
    source: `import { execSync } from 'node:child_process';\n${TASK}for (const n of range) { show(TASK(n)); execSync('true'); }`,
    edits: [[" execSync('true'); }", " }\nfor (const _ of range) execSync('true');"]],
  },
  changesState: {
    code: 'changesState',
    source: `import { next } from 'counter';\n/** @task */ function TASK(n: number) { pause(); return n * next(); }\n${LOOP}`,
    edits: [
      ['(n: number) { pause(); return n * next()', '(n: number, id: number) { pause(); return n * id'],
      [LOOP, 'const ids = range.map(() => next());\nfor (const n of range) show(TASK(n, ids[n - 1]));'],
    ],
  },
  local: {
    code: 'changesState',
    source: `import { twice } from 'scratch';\n/** @task */ function TASK(n: number) { pause(); return [twice(n)][0]; }\n${LOOP}`,
    edits: [['@task', '@task @local twice']],
  },
  setting: {
    code: 'otherState',
    source: `import { scale, setFactor } from 'scale';
/** @task */ function TASK(n: number) { pause(); return scale(n); }
let factor = 0;\nfor (const n of range) { setFactor((factor = n)); show(TASK(n)); }`,
    edits: [
      ['setFactor((factor = n)); show(TASK(n))', 'show(TASK(n, n))'],
      ['(n: number) { pause(); return scale(n)', '(n: number, by: number) { pause(); return by * scale(n)'],
    ],
  },
  otherCodeRuns: {
    code: 'otherCodeRuns',
    source: `/** @task @inout box */ async function TASK(box: { n: number }) { box.n *= await (pause(), box.n); }
const boxes = range.map((n) => ({ n }));\nawait Promise.all(boxes.map((box) => TASK(box)));\nshow(boxes);`,
    edits: [
      ['async function', 'function'],
      ['await (', '('],
      ['await Promise.all(boxes.map((box) => TASK(box)));', 'for (const box of boxes) TASK(box);'],
    ],
    isAlone: true,
  },
  innerClass: {
    code: 'innerClass',
    source: `function make() {\nclass Box { #n = 2; /** @task */ TASK(n: number) { pause(); return n * this.#n; } }\nreturn new Box(); }
const box = make();\nfor (const n of range) show(box.TASK(n));`,
    edits: [
      ['function make() {', ''],
      ['return new Box', 'function make() { return new Box'],
    ],
  },
  hidden: {
    code: 'hidden',
    source: `function main(size: number) {\nconst times = (n: number) => n * size;
/** @task */ function TASK(size: number) { pause(); return times(size); }\n${LOOP} }\nmain(3);`,
    edits: [
      ['TASK(size: number) { pause(); return times(size)', 'TASK(n: number) { pause(); return times(n)'],
    ],
  },
  lastMatch: {
    code: 'lastMatch',
    source: `${TASK}${LOOP}\n/(b)/.test('abc');\nshow(RegExp.$1);`,
    edits: [['RegExp.$1', "/(b)/.exec('abc')![1]"]],
    isAlone: true,
  },
  small: {
    code: 'small',
    source: `/** @task */ function TASK(from: number, count: number) { if (count > 1) pause(); return from + count; }
let at = 0;\nfor (let i = 0; i < 60_000; i += 1) at = Math.max(at, TASK(i, 1));\nshow(at);`,
    edits: [
      ['i += 1', 'i += 10_000'],
      ['(i, 1)', '(i, 10_000)'],
    ],
    isAlone: true,
  },
  uneven: {
    code: 'uneven',
    source: `/** @task */ function TASK(n: number) { for (let i = 0; i < n; i++) pause(); return n; }
let sum = 0;\nfor (const n of [1, 1, 1, 1, 1, 1, 20]) sum += TASK(n);\nshow(sum);`,
    edits: [[', 20]', ', ...Array<number>(20).fill(1)]']],
    isAlone: true,
  },
  ownTime: {
    code: 'ownTime',
    source: `${TASK}${LOOP}\nfunction rest(n: number) { pause(); pause(); return n; }\nfor (const n of range) show(rest(n));`,
    edits: [['function rest', '/** @task */ function rest']],
    isAlone: true,
  },
};
