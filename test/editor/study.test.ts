import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { parse } from 'yaml';
import {
  addBlock,
  changeWay,
  connect,
  mergeBlocks,
  moveBlocks,
  removeBlocks,
  renameBlock,
  wrapInCycle,
} from '../../bin/editor/model/gricol/blocks.js';
import {
  copyBlocks,
  copyModules,
  duplicateBlocks,
  pasteBlocks,
  pasteModules,
} from '../../bin/editor/model/gricol/clipboard.js';
import { namesAfter, renameValue } from '../../bin/editor/model/gricol/expressions.js';
import { allLinks, setLink } from '../../bin/editor/model/gricol/links.js';
import {
  addModule,
  modulesOf,
  removeModules,
  renameFile,
  setResult,
} from '../../bin/editor/model/gricol/modules.js';
import { editStudy, indexBlocks, readStudy, setValue, waysOut } from '../../bin/editor/model/gricol/study.js';
import {
  readCommand,
  readValues,
  setCommand,
  showCommand,
  showValues,
} from '../../bin/editor/model/gricol/typing.js';
import { isSame, Spelling, typedScalar } from '../../bin/editor/model/yaml/data.js';
import { Failure } from '../../compiler/diagnostics/failure.js';
import { frontEnd } from '../../compiler/frontends/gricol/index.js';

const SAMPLES = ['binding', 'filter'].map((name) =>
  path.resolve(`samples/workflows/${name}/${name}.gricol.yaml`),
);
const [BINDING, FILTER] = SAMPLES.map((file) => readFileSync(file, 'utf8'));
const run = () => ({ compute: { command: ['true'] } });

/** What the compiler finds wrong with the text, as if it lay beside that sample. */
function problemsOf(text, file = SAMPLES[0]) {
  const problems = [];
  const readFile = (name) => {
    const named = path.resolve(path.dirname(file), name);
    return existsSync(named) ? readFileSync(named) : undefined;
  };
  frontEnd.read({ file, text, error: (each) => problems.push(each), warn() {}, lineOf: () => 1, readFile });
  return problems;
}

/** The lines that have gone, and those that are new. */
function changes(before, after) {
  const without = (text, other) => {
    const left = other.split('\n');
    return text.split('\n').filter((line) => !left.includes(line) || !left.splice(left.indexOf(line), 1));
  };
  return [
    ...without(before, after).map((line) => `-${line}`),
    ...without(after, before).map((line) => `+${line}`),
  ];
}

const changesOf = (text, change) => changes(text, editStudy(text, change));

test('a study is built from an empty file in the form of the manual', (t) => {
  const steps = [
    (data) => addBlock(data, 'throw', { compute: { command: ['./throw', '${speed}'] } }, {}),
    (data) => addModule(data, 'throw', 'parameters', 'speed', ['10', '2.50'].map(typedScalar)),
    (data) => setResult(data, ['blocks', 'throw', 'compute'], 'range', { pattern: 'range = (\\S+)' }),
    (data) => addBlock(data, 'best', run(), { after: 'throw' }),
    (data) => setLink(data, { role: 'after', to: 'best', key: 0 }, { barrier: 'throw', highest: 'range' }),
    (data) => setValue(data, ['constants', 'g'], 9.81),
  ];
  const text = steps.reduce((before, step) => editStudy(before, step), '');
  t.is(
    text,
    `constants:
  g: 9.81

blocks:
  throw:
    parameters:
      speed: [10, 2.50]
    compute:
      command: [./throw, '\${speed}']
      results:
        range: { pattern: 'range = (\\S+)' }

  best:
    after: { barrier: throw, highest: range }
    compute:
      command: ['true']
`,
  );
  t.deepEqual(problemsOf(text), []);
});

test('a renamed block is renamed wherever it is named, and nothing else changes', (t) => {
  t.deepEqual(
    changesOf(BINDING, (data) => renameBlock(data, 'simulate', 'md')).filter((line) => line[0] === '+'),
    [
      '+  md:',
      '+    after: { barrier: md, group: [enzyme, substrate] }',
      '+      runs.json: { from: md, table: [binding, kinetic, temperature] }',
      '+            coordinates.json: { from: md, same: [start], file: final.json }',
    ],
  );
  t.throws(() => editStudy(BINDING, (data) => renameBlock(data, 'simulate', 'HEAT')), { message: /taken/ });
  t.throws(() => editStudy(BINDING, (data) => renameBlock(data, 'simulate', 'a b')), {
    message: /cannot be a name/,
  });
});

test('a renamed value is renamed in the expressions that can see it', (t) => {
  const constant = editStudy(FILTER, (data) => renameValue(data, undefined, ['constants', 'target'], 'goal'));
  t.true(constant.includes('  goal: 1000 # Hz\n'));
  const result = editStudy(constant, (data) =>
    renameValue(data, 'scan', ['blocks', 'scan', 'compute', 'results', 'cutoff'], 'f3'),
  );
  t.true(result.includes("        f3: { pattern: '^cutoff"));
  t.true(result.includes('until: abs(f3 - goal) < 5'));
  t.true(result.includes('compute: *simulate'));
  t.deepEqual(problemsOf(result, SAMPLES[1]), []);
});

test('the names that are offered are those that the points have', (t) => {
  const { data } = readStudy(BINDING);
  t.deepEqual(namesAfter(data, 'simulate').results, ['binding', 'bound', 'kinetic', 'force']);
  t.deepEqual(namesAfter(data, 'report'), {
    parameters: ['round', 'centre', 'width', 'enzyme', 'substrate', 'temperature', 'start'],
    results: ['mean', 'spread', 'bound'],
    constants: ['steps', 'rounds'],
  });
});

test('a typed command reaches the files that it names', (t) => {
  const files = new Map(['fit.py', 'data/a.csv', 'in.txt'].map((name) => [name, 'file']));
  const module = ['blocks', 'a', 'compute'];
  const type = (line) =>
    parse(editStudy('blocks:\n  a:\n    compute: {}\n', (data) => setCommand(data, 'a', module, line, files)))
      .blocks.a.compute;
  const line = `python3 fit.py data/a.csv -x=\${format(x / 2, '%d')} "two words" < in.txt > out.txt`;
  t.deepEqual(type(line), {
    command: ['python3', '${study}/fit.py', 'a.csv', "-x=${format(x / 2, '%d')}", 'two words'],
    inputs: ['data/a.csv', 'in.txt'],
    stdin: 'in.txt',
    stdout: 'out.txt',
  });
  t.deepEqual(readCommand(showCommand(type(line))).words, type(line).command);
  for (const each of ['a | b', 'cat *.txt', 'echo $HOME'])
    t.throws(() => type(each), { message: /No shell/ });
});

test('a list of values is shown as it is typed', (t) => {
  const typed = '1, 2.50, "3", true, wild type, "a, b", ${max(a, 1)}, "", 5" nail';
  t.is(showValues(readValues(typed)), typed);
  t.deepEqual(readValues(typed).slice(0, 4), [1, new Spelling('2.50'), '3', true]);
  t.deepEqual(readValues('1 2\t3'), [1, 2, 3]);
  t.throws(() => readValues('1,5 2,5'), { message: /comma/ });
});

test('a block goes into a connection, and its removal gives the same text again', (t) => {
  const places = allLinks(readStudy(BINDING).blocks).map((on) => ({ on }));
  for (const place of places) {
    const added = editStudy(BINDING, (data) => addBlock(data, 'extra', run(), place));
    t.deepEqual(problemsOf(added), []);
    t.is(
      editStudy(added, (data) => removeBlocks(data, ['extra'])),
      BINDING,
    );
  }
});

test('a second connection brings a merge of the right kind, and impossible ones are refused', (t) => {
  const study = `blocks:
  a: { compute: { command: [x] } }
  test: { after: a, if: 'true' }
  yes: { after: test, compute: { command: [x] } }
  other: { compute: { command: [x] } }
`;
  const joined = (from) => parse(editStudy(study, (data) => connect(data, from, 'yes'))).blocks;
  t.deepEqual(joined('test').join, { after: ['test', 'test.else'], merge: 'any' });
  t.deepEqual(joined('other').join, { after: ['test', 'other'], merge: 'all' });
  t.is(joined('other').yes.after, 'join');
  t.throws(() => editStudy(study, (data) => connect(data, 'yes', 'a')), { message: /ring/ });
  t.throws(() => editStudy(BINDING, (data) => connect(data, 'prepare', 'heat')), {
    message: /edge of a cycle/,
  });
});

test('blocks are put in a cycle with their comments', (t) => {
  const study = `blocks:
  a:
    compute: { command: [x] }
  # The slow part
  b:
    after: { barrier: a, group: [] }
    compute: { command: [y] } # hours
  c:
    after: b
    compute: { command: [z] }
`;
  t.is(
    editStudy(study, (data) => wrapInCycle(data, ['b'], { rounds: 3 })),
    `blocks:
  a:
    compute: { command: [x] }
  refine:
    after: { barrier: a, group: [] }
    cycle:
      rounds: 3
      blocks:
        # The slow part
        b:
          compute: { command: [y] } # hours
  c:
    after: refine
    compute: { command: [z] }
`,
  );
});

test('copied blocks bring their constants, their comments and what their aliases stand for', (t) => {
  const copied = copyBlocks(FILTER.replace('rounds: 8', 'rounds: 8 # enough'), ['tune', 'trim']);
  let names;
  const pasted = editStudy('blocks:\n  trim:\n    compute: { command: [x] }\n', (data) => {
    names = pasteBlocks(data, copied, { after: 'trim' });
  });
  const { constants, blocks } = parse(pasted);
  t.deepEqual([names, constants, blocks.tune.after], [['tune'], { target: 1000 }, 'trim']);
  t.is(blocks.tune.cycle.repeat.barrier, 'trim2');
  t.deepEqual(blocks.tune.cycle.blocks.trim2.compute, parse(FILTER).blocks.scan.compute);
  t.true(pasted.includes('      rounds: 8 # enough\n'));
  t.throws(() => editStudy('', (data) => pasteBlocks(data, 'a\tb\n1\t2', {})), {
    message: /no part of a study/,
  });
});

test('a duplicate stands beside its original', (t) => {
  const text = editStudy(BINDING, (data) => duplicateBlocks(data, BINDING, ['analyse', 'refine']));
  const { blocks } = parse(text);
  t.deepEqual([blocks.analyse2, blocks.refine2.after.barrier], [blocks.analyse, 'analyse2']);
  t.deepEqual(problemsOf(text), []);
});

test('modules are copied to another block, under names that are free there', (t) => {
  const copied = copyModules(BINDING, 'simulate', [
    { kind: 'parameters', key: 'temperature' },
    { kind: 'replace', key: 'md.in' },
  ]);
  t.deepEqual(
    changesOf(BINDING, (data) => pasteModules(data, copied, 'heat')),
    ['+            temperature2: 0.5', '+            md2.in: skeletons/md.in'],
  );
});

test('a renamed file is renamed in the command', (t) => {
  const text = editStudy(BINDING, (data) => renameFile(data, 'prepare', 'replace', 'system.in', 'in.txt'));
  t.deepEqual(changes(BINDING, text).slice(2), [
    '+      in.txt: skeletons/system.in',
    "+      command: [node, '${study}/programs/build.mjs', in.txt]",
  ]);
});

const BODIES = [
  run,
  () => ({ if: 'true' }),
  () => ({ fork: ['a', 'b'] }),
  () => ({ fork: { low: 'false', high: true } }),
  () => ({ cycle: { rounds: 2, blocks: {} } }),
];

/** Each is given the study, a way to choose from a list, and its text. */
const OPERATIONS = {
  add: (data, { place, pick }) => addBlock(data, 'block', pick(BODIES)(), place),
  remove: (data, { some }) => removeBlocks(data, some),
  move: (data, { some, place }) => moveBlocks(data, some, place),
  wrap: (data, { some }) => wrapInCycle(data, some, { rounds: 2 }),
  rename: (data, { some, pick }) => renameBlock(data, some[0], pick(['x', 'y', 'null', 'constructor'])),
  connect: (data, { some }) => connect(data, some[0], some.at(-1)),
  merge: (data, { some }) => mergeBlocks(data, some),
  paste: (data, { some, place, text }) => pasteBlocks(data, copyBlocks(text, some), place),
  duplicate: (data, { some, text }) => duplicateBlocks(data, text, some),
  disconnect: (data, { link }) => link?.role === 'after' && setLink(data, link, undefined),
  barrier: (data, { link }) => link && setLink(data, link, { barrier: link.way, group: [] }),
  way: (data, { blocks, pick }) => {
    const fork = pick(blocks.filter(({ kind }) => kind === 'fork'));
    if (fork) changeWay(data, fork.name, pick(waysOut(fork)).split('.')[1], pick(['c', 'd']));
  },
  module: (data, { solver, pick }) =>
    solver &&
    addModule(
      data,
      solver.name,
      ...pick([
        ['parameters', 'p', ['1E2', '007', "it's", '${a}, b'].map(typedScalar)],
        ['zip', '', { z: { from: 1, to: 2 } }],
        ['where', '', 'true'],
        ['replace', 'in.txt', 'skeletons/md.in'],
        ['compute', '', { command: ['sh', '-c', 'a\nb # c'] }],
      ]),
    ),
  unmodule: (data, { solver, pick }) => solver && removeModules(data, solver.name, [pick(modulesOf(solver))]),
};

const asPlain = (data) =>
  JSON.parse(JSON.stringify(data, (_, each) => (each instanceof Spelling ? parse(each.text) : each)));

/** The links that cannot be followed. */
function brokenLinks({ blocks }) {
  return allLinks(blocks).filter(({ role, from, to, way }) => {
    const source = blocks.get(from);
    const level = role === 'repeat' ? to : blocks.get(to).cycle;
    return !source || source.cycle !== level || !waysOut(source).includes(way);
  });
}

test('any series of operations gives a file that is read back as the same model', (t) => {
  const commented = (text) => text.replace(/^( +)(\w+):$/gm, '$1# about $2\n$&');
  const start = fc.constantFrom('', BINDING, commented(FILTER), commented(BINDING).replaceAll('\n', '\r\n'));
  const step = fc.tuple(
    fc.constantFrom(...Object.keys(OPERATIONS)),
    fc.array(fc.nat(99), { minLength: 9, maxLength: 9 }),
  );
  let made = 0;
  const property = fc.property(start, fc.array(step, { minLength: 3, maxLength: 10 }), (first, steps) => {
    let text = first;
    for (const [name, numbers] of steps) {
      let turn = 0;
      const pick = (list) => list[numbers[turn++ % numbers.length] % list.length];
      const before = readStudy(text);
      const blocks = [...before.blocks.values()];
      const link = pick(allLinks(before.blocks));
      const places = [
        { cycle: pick([undefined, ...blocks.filter(({ kind }) => kind === 'cycle')])?.name },
        ...(blocks.length > 0 ? [{ after: pick(blocks.flatMap(waysOut)) }] : []),
        ...(link ? [{ on: link }] : []),
      ];
      const some = [...new Set([pick(blocks)?.name, pick(blocks)?.name].slice(pick([0, 1])))];
      const solver = pick(blocks.filter(({ kind }) => kind === 'solver'));
      const choices = { text, blocks, link, some, solver, pick, place: pick(places) };
      let wanted;
      try {
        text = editStudy(text, (data) =>
          OPERATIONS[blocks.length > 0 ? name : 'add']((wanted = data), choices),
        );
      } catch (error) {
        // An operation may be refused, but never for how the file is written.
        if (error.constructor === Failure) continue;
        throw error;
      }
      made++;
      const after = readStudy(text);
      t.true(isSame(after.data, wanted));
      t.deepEqual(parse(text), asPlain(wanted));
      t.deepEqual([...after.blocks.keys()], [...indexBlocks(wanted).keys()]);
      t.deepEqual(brokenLinks(after), [], text);
      const sourceOf = (model, block) => model.text.slice(...Object.values(model.spanOf(block.path)));
      for (const block of after.blocks.values()) {
        const old = before.blocks.get(block.name);
        const isUntouched = old && old.path.join() === block.path.join() && isSame(old.body, block.body);
        if (isUntouched && !/[*&]simulate/.test(sourceOf(before, old)))
          t.is(sourceOf(after, block), sourceOf(before, old));
      }
      if (!['remove', 'unmodule'].includes(name))
        t.deepEqual(
          (before.text.match(/# .*/g) ?? []).filter((comment) => !text.includes(comment)),
          [],
        );
    }
    t.deepEqual(
      problemsOf(text, SAMPLES[Number(first.includes('Sallen'))]).filter(({ code }) =>
        /ring|yaml|way/.test(code),
      ),
      [],
    );
    if (first.includes('\r')) t.notRegex(text, /(?<!\r)\n/);
  });
  fc.assert(property, { seed: 21, numRuns: 60 });
  t.true(made > 200);
});
