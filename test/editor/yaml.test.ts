import test from 'ava';
import fc from 'fast-check';
import { parse } from 'yaml';
import {
  copyOf,
  entriesOf,
  getIn,
  isCollection,
  isSame,
  renameKey,
  setEntries,
  setIn,
  Spelling,
  typedScalar,
} from '../../bin/editor/model/yaml/data.js';
import { editYaml } from '../../bin/editor/model/yaml/edit.js';
import { readYaml, YamlProblem } from '../../bin/editor/model/yaml/source.js';

const set = (path, value) => (data) => setIn(data, path, value);

const CASES = {
  'a value keeps its comment': ['a:   1  # one\nb: 3.10\n', set(['a'], 2), 'a:   2  # one\nb: 3.10\n'],
  'a value keeps its quotes': ['a: "x"\n', set(['a'], 'y'), 'a: "y"\n'],
  'text that spells a number is quoted': ['a: x\n', set(['a'], '1.0'), "a: '1.0'\n"],
  'a number keeps its spelling': ['a: x\n', set(['a'], typedScalar('1.0')), 'a: 1.0\n'],
  'a hole is quoted in a list': ['a: [x]\n', set(['a', 1], '${b}'), "a: [x, '${b}']\n"],
  'an empty value is filled': ['a: # why\nb: 1\n', set(['a', 'c'], 2), 'a: # why\n  c: 2\nb: 1\n'],
  'an empty file': ['', set(['a', 'b'], [1]), 'a:\n  b: [1]\n'],
  'a file of comments': ['# note', set(['a'], 1), '# note\na: 1\n'],
  'line ends and a byte order mark': [
    '\ufeffa:\r\n    b: 1',
    set(['c', 'd'], 2),
    '\ufeffa:\r\n    b: 1\r\nc:\r\n    d: 2',
  ],
  'the comment above a removed key stays': [
    'a: 1\n# b: 0\nb: 2\nc: 3\n',
    set(['b'], undefined),
    'a: 1\n# b: 0\nc: 3\n',
  ],
  'empty lines between entries are kept up': [
    'm:\n  a: 1\n\n  b: 2\n',
    (data) => setEntries(data.m, [...entriesOf(data.m).slice(1), ['c', 3]]),
    'm:\n  b: 2\n\n  c: 3\n',
  ],
  'the first key of an item': ['l:\n  - a: 1\n    b: 2\n', set(['l', 0, 'a'], undefined), 'l:\n  - b: 2\n'],
  'a renamed key': [
    'a: # one\n  x: 1\nb: 2\n',
    (data) => renameKey(data, 'a', 'c'),
    'c: # one\n  x: 1\nb: 2\n',
  ],
  'a list on many lines': [
    'l: [\n  a, # one\n  b, # two\n  c\n ]\n',
    (data) => data.l.splice(1, 2, 'c', 'd'),
    'l: [\n  a, # one\n  c,\n  d\n ]\n',
  ],
  'a mapping becomes a list': [
    'm:\n  a: 1 # one\n  b: 2\n',
    (data) => (data.m = [data.m, { c: 3 }]),
    'm:\n  - a: 1 # one\n    b: 2\n  - c: 3\n',
  ],
  'a moved entry takes its comments': [
    'm:\n  # above\n  a: # beside\n    x: 1 # inside\n  b:\n    y: 2\n',
    (data) => ((data.m.b.a = data.m.a), delete data.m.a),
    'm:\n  b:\n    y: 2\n    # above\n    a: # beside\n      x: 1 # inside\n',
  ],
  'a change inside an alias is made at its anchor': [
    'a: &s\n  x: 1\nb: *s\n',
    set(['b', 'x'], 2),
    'a: &s\n  x: 2\nb: *s\n',
  ],
  'a copy replaces an alias': [
    'a: &s\n  x: 1\nb: *s\n',
    (data) => (data.b = copyOf(data.b)),
    'a: &s\n  x: 1\nb:\n  x: 1\n',
  ],
  'an alias inherits a removed anchor': [
    'a: &s\n  x: 1 # one\nb: *s\nc: *s\n',
    set(['a'], undefined),
    'b: &s\n  x: 1 # one\nc: *s\n',
  ],
  'a merged key is overridden': [
    'a: &s { x: 1, y: 2 }\nb:\n  <<: *s\n',
    set(['b', 'x'], 3),
    'a: &s { x: 1, y: 2 }\nb:\n  <<: *s\n  x: 3\n',
  ],
  'a merged key is removed': [
    'a: &s { x: 1, y: 2 }\nb:\n  <<: *s\n',
    set(['b', 'x'], undefined),
    'a: &s { x: 1, y: 2 }\nb:\n  y: 2\n',
  ],
};

for (const [title, [before, change, after]] of Object.entries(CASES))
  test(`an edit of YAML: ${title}`, (t) => t.is(editYaml(before, change), after));

test('text that cannot be edited is refused', (t) => {
  const laughs = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);
  for (const text of ['a: [', '- 1', 'a: 1\na: 2', 'a: *b', 'a: &a [*a]', `a0: &a0 x\n${laughs.join('\n')}`])
    t.throws(() => editYaml(text, set(['z'], 1)), { instanceOf: YamlProblem });
});

const AWKWARD = `# head
---
plain: two words   # beside
'quoted key': "a\\tb"
empty:
tagged: !!str 12
folded: >-
  some
  text

literal: | # header
  line
    # no comment
10: ten
2: two
base: &base
  # first
  a: 007
  b: [1.50, TRUE, ~]
    # deeper

# at the margin
alias: *base
merged:
  <<: *base
  c: &word x
flush:
- *word
- a: 1
  b:
  - - 1
    - 2
-
  # late
  c: {}
- []
spread:
  [
    a, # one
    { b: 1, c, d: [x, "y"] },
    e: f,
  ]
json: {"a":1,"b":[true]}
next:
  on its own line
# foot
`;

const scalar = fc.oneof(
  fc.constantFrom(
    '',
    '-',
    '- a',
    'a: b',
    'a #b',
    '${x}',
    "it's",
    '1',
    'null',
    'a\nb',
    '*a',
    'a, b',
    '-n',
    '\u2028',
  ),
  fc.string({ maxLength: 4 }),
  fc.constantFrom('3.10', '1', '1E2', 'true', '007', '-0').map(typedScalar),
);
const key = fc.constantFrom('a', 'b', 'k', 'x y', '7', 'a:b', 'constructor', '#', 'true');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const step = fc.record({
  kind: fc.constantFrom('set', 'add', 'remove', 'rename', 'move', 'wrap', 'reverse'),
  at: fc.nat(),
  to: fc.nat(),
  key,
  value,
});

const pathsIn = (data, path = []) =>
  isCollection(data)
    ? Object.entries(data).flatMap(([name, each]) => {
        const here = [...path, Array.isArray(data) ? Number(name) : name];
        return [here, ...pathsIn(each, here)];
      })
    : [];

function apply(data, { kind, at, to, key, value }) {
  const paths = pathsIn(data);
  if (paths.length === 0) return setIn(data, [key], copyOf(value));
  const path = paths[at % paths.length];
  const [holder, found] = [getIn(data, path.slice(0, -1)), getIn(data, path)];
  const put = (into, item) => (Array.isArray(into) ? into.splice(to % 3, 0, item) : setIn(into, [key], item));
  if (kind === 'set') setIn(data, path, copyOf(value));
  else if (kind === 'add') put(holder, copyOf(value));
  else if (kind === 'wrap') setIn(data, path, to % 2 ? [found] : { [key]: found });
  else if (kind === 'reverse')
    return Array.isArray(holder) ? holder.reverse() : setEntries(holder, entriesOf(holder).reverse());
  else if (kind === 'rename' && !Array.isArray(holder)) renameKey(holder, path.at(-1), key);
  else {
    setIn(data, path, undefined);
    const inside = new Set([found, ...pathsIn(found).map((each) => getIn(found, each))]);
    const targets = [[], ...pathsIn(data)].map((each) => getIn(data, each));
    const free = targets.filter((each) => isCollection(each) && !inside.has(each));
    if (kind === 'move') put(free[to % free.length], found);
  }
}

/** As another reader of YAML sees it. */
const plain = (data) =>
  JSON.parse(JSON.stringify(data, (_, each) => (each instanceof Spelling ? parse(each.text) : each)));

test('any series of changes gives a text that is read back as the changed data', (t) => {
  const start = fc.constantFrom(AWKWARD, AWKWARD.replaceAll('\n', '\r\n'), '');
  const property = fc.property(start, fc.array(step, { minLength: 1, maxLength: 8 }), (first, steps) => {
    let text = first;
    for (const each of steps) {
      let wanted;
      text = editYaml(text, (data) => apply((wanted = data), each));
      t.true(isSame(readYaml(text) ?? {}, wanted));
      t.deepEqual(plain(parse(text, { merge: true, uniqueKeys: false }) ?? {}), plain(wanted));
      t.is(
        editYaml(text, () => {}),
        text,
      );
    }
    if (first) t.regex(text, /^# head[^]*# foot\r?\n$/);
    if (first.includes('\r')) t.notRegex(text, /(?<!\r)\n/);
  });
  fc.assert(property, { seed: 21, numRuns: 100 });
});
