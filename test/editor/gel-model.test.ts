import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import test from 'ava';
import fc from 'fast-check';
import { changedLines, linesOf } from '../../bin/editor/model/changes.js';
import { copySteps, pasteSteps } from '../../bin/editor/model/gel/clipboard.js';
import { jobFromCommand, setScript } from '../../bin/editor/model/gel/command.js';
import {
  addDefinition,
  addImport,
  addJob,
  printHead,
  removeDefinition,
  separateJob,
  setAttribute,
  setCall,
  setHead,
  setParameters,
  withArgument,
} from '../../bin/editor/model/gel/definitions.js';
import { GelDocument, type GelStep, lineageOf } from '../../bin/editor/model/gel/document.js';
import { callOf, renameJob, renameVariable } from '../../bin/editor/model/gel/names.js';
import { noteAt, setNote } from '../../bin/editor/model/gel/notes.js';
import {
  type GelPlace,
  insertSteps,
  moveSteps,
  removeSteps,
  unwrapStep,
  wrapSteps,
} from '../../bin/editor/model/gel/steps.js';
import { fromSource, fromTemplate, toTemplate } from '../../bin/editor/model/gel/values.js';
import {
  ATTRIBUTES,
  constantOf,
  type GelExpression,
  LISTS,
  type Statement,
} from '../../compiler/frontends/gel/model.js';
import { printExpression, printJob } from '../../compiler/frontends/gel/print.js';

const SAMPLES = ['blast', 'sequences', 'swarm'].map((name) =>
  readFileSync(new URL(`../../samples/workflows/${name}/flow.gel`, import.meta.url), 'utf8'),
);
const ODD_TEXTS = [
  '',
  '# only a comment',
  'a:={exec="a"};b(x):={exec="b";args=$x."#",1;};if a then(a|b(1));a;else((b(2);))endif;',
  `# heading
n = 2;
a := {
  exec = "a"; # the program
  # its arguments
  args = "x", # first
    $n;
  stdout = "o" # last
}

# before a
a # after a
; # between
( a ; # in parentheses
  b ) | # after a bar
  c ||
  while t do # after do
\td;  # after d
\t# below d
  endwhile;
if t then e # yes
else f; # no
endif # the end`,
];
const SNIPPETS = [
  'x',
  'x(1); y',
  'x || y("#")',
  'if t then\n  _\nendif',
  '# note\npfor i = 1 to 2 do\n  x; # inner\n  y\nendpfor',
];

/** A plain tree, on which the operations are done a second time. */
interface Tree {
  readonly id?: string;
  readonly head: string;
  readonly parts: readonly Tree[];
}
const HOLE: Tree = { head: '_', parts: [] };
const isGroup = ({ head }: Tree): boolean => head === 'sequence' || head === 'parallel';

function treeOf({ id, role, statement, children }: GelStep): Tree {
  return { id, head: role === 'group' ? statement.kind : printHead(statement), parts: children.map(treeOf) };
}

/** Without ids, and without groups that say nothing. */
function plain({ head, parts }: Tree): Tree {
  const tree = { head, parts: parts.map(plain) };
  if (!isGroup(tree)) return tree;
  const flat = tree.parts.flatMap((part) => (part.head === head ? part.parts : part));
  return flat.length === 1 ? flat[0] : { head, parts: flat };
}

function replace(tree: Tree, id: string, change: (old: Tree) => Tree): Tree {
  return tree.id === id
    ? change(tree)
    : { ...tree, parts: tree.parts.map((part) => replace(part, id, change)) };
}

function insert(tree: Tree, { side, id }: GelPlace, added: Tree): Tree {
  return replace(tree, id, (old) => {
    if (side === 'instead') return added;
    if (side === 'else') return { ...old, parts: [...old.parts, added] };
    return {
      head: side === 'beside' ? 'parallel' : 'sequence',
      parts: side === 'before' ? [added, old] : [old, added],
    };
  });
}

function without(tree: Tree, ids: readonly string[]): Tree | undefined {
  if (ids.includes(tree.id!)) return undefined;
  const parts = tree.parts.flatMap((part, i) => without(part, ids) ?? (isGroup(tree) || i > 0 ? [] : HOLE));
  return isGroup(tree) && parts.length === 0 ? undefined : { ...tree, parts };
}

function only(tree: Tree, ids: readonly string[]): Tree | undefined {
  if (ids.includes(tree.id!)) return JSON.parse(JSON.stringify(tree, ['head', 'parts'])) as Tree;
  const parts = tree.parts.flatMap((part) => only(part, ids) ?? []);
  return parts.length > 0 ? { head: tree.head === 'parallel' ? tree.head : 'sequence', parts } : undefined;
}

function placesIn({ steps }: GelDocument): GelPlace[] {
  return [...steps.values()].flatMap(({ id, role, statement }) => {
    const hasNoElse = statement.kind === 'if' && !statement.no;
    const sides =
      role === 'hole' ? ['instead'] : ['before', 'after', 'beside', ...(hasNoElse ? ['else'] : [])];
    return sides.map((side) => ({ side, id }) as GelPlace);
  });
}

function commentsIn(text: string): string[] {
  return (text.match(/"(?:\\.|[^"\\])*"|#.*/g) ?? []).filter((each) => each.startsWith('#')).sort();
}

const read = (text: string): GelDocument => GelDocument.read(text)!;
const pick = <Item>(items: readonly Item[], at: number): Item => items[at % items.length];
const definitionsOf = ({ script }: GelDocument): string[] => script.jobs.map((job) => printJob(job));
const anyText = fc.constantFrom(...SAMPLES, ...ODD_TEXTS);

test('any series of operations on steps gives a text that parses to the same tree, with its comments', (t) => {
  const operation = fc.record({
    kind: fc.constantFrom('insert', 'insert', 'move', 'move', 'remove', 'paste', 'wrap', 'unwrap'),
    place: fc.nat(),
    snippet: fc.constantFrom(...SNIPPETS),
    chosen: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
  });
  const property = fc.property(
    anyText,
    fc.array(operation, { maxLength: 12, size: 'max' }),
    (text, operations) => {
      let document = read(text);
      for (const { kind, snippet, ...choice } of operations) {
        const [before, tree] = [document, treeOf(document.root)];
        const place = pick(placesIn(document), choice.place);
        const steps = [...document.steps.values()].filter(({ id }) => id.startsWith('s'));
        const ids = steps.length > 0 ? choice.chosen.map((at) => pick(steps, at).id) : [];
        const [first] = ids;
        let [expected, comments]: [Tree | undefined, string[] | undefined] = [tree, commentsIn(before.text)];
        if (kind === 'insert' || ids.length === 0) {
          const outcome = insertSteps(document, place, snippet);
          document = outcome.document;
          const added = { ...only(treeOf(read(snippet).root), [read(snippet).root.id])! };
          [expected, comments] = [insert(tree, place, added), commentsIn(`${before.text}\n${snippet}`)];
          t.deepEqual(plain(only(treeOf(document.root), outcome.added)!), plain(added));
        } else if (kind === 'remove') {
          document = removeSteps(document, ids);
          expected = without(tree, ids) ?? HOLE;
          const cut = ids.map((id) => before.step(id).outer);
          comments = commentsIn(
            before.text.replaceAll(/./g, (character, at: number) =>
              cut.some(({ start, end }) => at >= start && at < end) ? ' ' : character,
            ),
          );
        } else if (kind === 'paste') {
          document = pasteSteps(document, place, copySteps(document, ids)).document;
          [expected, comments] = [insert(tree, place, only(tree, ids)!), undefined];
        } else if (kind === 'wrap') {
          document = wrapSteps(document, [first], 'while t').document;
          expected = replace(tree, first, (old) => ({ head: 'while t', parts: [old] }));
        } else if (kind === 'unwrap') {
          const inside = steps.filter((step) => lineageOf(step.parent).includes(before.step(first)));
          if (inside.length === 0) continue;
          document = unwrapStep(document, first).document;
          expected = replace(tree, first, (old) =>
            only(
              old,
              inside.map(({ id }) => id),
            )!,
          );
        } else {
          const target = document.step(place.id);
          if (lineageOf(place.side === 'else' ? target : target.parent).some(({ id }) => ids.includes(id))) {
            t.throws(() => moveSteps(document, ids, place), {
              message: 'A step cannot be moved into itself.',
            });
            continue;
          }
          document = moveSteps(document, ids, place).document;
          expected = without(insert(tree, place, only(tree, ids)!), ids);
        }
        const story = `${kind} ${ids.join()} ${JSON.stringify(place)}\n${before.text}\n-----\n${document.text}`;
        const facts = (...all: unknown[]): string => JSON.stringify(all);
        const found = facts(
          plain(treeOf(read(document.text).root)),
          definitionsOf(document),
          comments && commentsIn(document.text),
        );
        const wanted = facts(plain(expected!), definitionsOf(before), comments);
        if (found !== wanted) throw new Error(`${story}\n${found}\n${wanted}`);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150, includeErrorInReport: true });
});

const template = fc
  .array(
    fc.constantFrom(
      'a',
      '12',
      '-',
      ' ',
      '#',
      '"',
      '\\',
      '$',
      '{',
      '}',
      '$${',
      '${n}',
      '${r.c}',
      '${n%.x}',
      'é',
    ),
    { maxLength: 4 },
  )
  .map((parts) => parts.join(''));

test('any series of changes to attributes gives the job that was meant, and keeps all else', (t) => {
  const change = fc.record({
    job: fc.nat(),
    name: fc.constantFrom(...ATTRIBUTES),
    values: fc.array(template, { maxLength: 3 }),
  });
  const property = fc.property(
    fc.constantFrom(...SAMPLES, ...ODD_TEXTS.slice(2)),
    fc.array(change, { maxLength: 8 }),
    (text, changes) => {
      let document = read(text);
      for (const { job: at, name, values: templates } of changes) {
        const job = pick(document.script.jobs, at);
        const values = templates.slice(0, LISTS.includes(name) ? 3 : 1).map(fromTemplate);
        if (values.length === 0 && name === 'exec') continue;
        const printed = (attributes: readonly { name: string; values: readonly GelExpression[] }[]) =>
          Object.fromEntries(
            attributes
              .filter((each) => each.values.length > 0)
              .map((each) => [each.name, each.values.map(printExpression)]),
          );
        const { start, end } = document.definitionAt(job.span);
        const next = setAttribute(document, job, name, values);
        t.deepEqual(
          printed(pick(next.script.jobs, at).attributes),
          printed([...job.attributes.filter((each) => each.name !== name), { name, values }]),
        );
        t.true(
          next.text.startsWith(document.text.slice(0, start)) && next.text.endsWith(document.text.slice(end)),
        );
        t.deepEqual(commentsIn(next.text), commentsIn(text));
        document = next;
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('a value comes back from its template, or has none', (t) => {
  fc.assert(
    fc.property(template, (text) => {
      const value = fromSource(printExpression(fromTemplate(text))) as GelExpression;
      t.is(printExpression(fromTemplate(toTemplate(value)!)), printExpression(value));
    }),
    { seed: 1, numRuns: 300 },
  );
  t.is(printExpression(fromTemplate('out/${f%.fa}.hits')), '"out/" . $f % ".fa" . ".hits"');
  for (const source of ['$a % $b', '"a.fa" % ".fa"', '"$" . $a', '"two\\nlines"'])
    t.is(toTemplate(fromSource(source) as GelExpression), undefined);
});

test('adding or removing a step in a sample touches at most two lines', (t) => {
  for (const document of SAMPLES.map(read)) {
    const jobs = [...document.steps.values()].filter(({ role }) => role === 'job');
    const results = jobs.flatMap(({ id }) => [
      removeSteps(document, [id]),
      ...(['before', 'after', 'beside'] as const).map(
        (side) => insertSteps(document, { side, id }, 'x').document,
      ),
    ]);
    for (const { text } of results) {
      const touched = changedLines(document.text, text).flatMap(({ from, to }) =>
        linesOf(document.text.slice(from, to)),
      );
      t.true(touched.length <= 2, text);
    }
  }
});

test('the text is laid out as a person would write it', (t) => {
  const after = (text: string, side: GelPlace['side'], id: string, source = 'x'): string =>
    insertSteps(read(text), { side, id }, source).document.text;
  t.is(after('a;  # first\nb\n', 'after', 's0'), 'a;  # first\nx;\nb\n');
  t.is(after('a;\n# about b\nb\n', 'before', 's1'), 'a;\nx;\n# about b\nb\n');
  t.is(after('a || b\n', 'after', 's0'), '(a; x) || b\n');
  t.is(after('a; b\n', 'beside', 's1', 'x; y'), 'a; b || (x; y)\n');
  t.is(after('if t then\n  a\nendif\n', 'else', 's0'), 'if t then\n  a\nelse\n  x\nendif\n');
  t.is(
    after('while t do a endwhile\n', 'after', 's1', 'into "o" do\n  _\nendinto'),
    'while t do\n  a;\n  into "o" do\n    _\n  endinto\nendwhile\n',
  );
  t.is(removeSteps(read('(a; x) || b\n'), ['s1']).text, 'a || b\n');
  t.is(removeSteps(read('while t do\n  a\nendwhile\n'), ['s1']).text, 'while t do\n  _\nendwhile\n');
  t.is(
    moveSteps(read('a;\n# about b\nb;\nc\n'), ['s1'], { side: 'after', id: 's2' }).document.text,
    'a;\nc;\n# about b\nb\n',
  );
  t.is(
    wrapSteps(read('a;\nb || c;\nd\n'), ['s1', 's2', 's3'], 'while t').document.text,
    'a;\nwhile t do\n  b || c;\n  d\nendwhile\n',
  );

  let document = addJob(read('# Title\n'), 'wc.sh', { exec: [fromTemplate('wc')] }).document;
  document = addDefinition(addImport(document, 'tools/if.component.yaml').document, 'variables', 'n = 1');
  t.is(
    document.text,
    '# Title\n\nimport "tools/if.component.yaml" as if_2\n\nn = 1\n\nwc_sh := { exec = "wc" }\n\n_\n',
  );
  t.is(removeDefinition(document, document.script.variables[0]).text, document.text.replace('n = 1\n\n', ''));

  document = read('a := {\n  exec = "a"  # the program\n}\na');
  t.is(
    setAttribute(document, document.script.jobs[0], 'cores', [fromTemplate('2')]).text,
    'a := {\n  exec = "a";  # the program\n  cores = 2\n}\na',
  );
});

test("a loop's variable in a job becomes a parameter, which each call then gives", (t) => {
  let document = read('a := { exec = "a" }\npforeach r in table "t.csv" do a endpforeach; a');
  const set = (name: 'args' | 'stdout', text: string): GelDocument =>
    setAttribute(document, document.script.jobs[0], name, [fromTemplate(text)], document.step('s1'));
  document = set('args', '${r.reads}');
  document = set('stdout', '${r.reads%.fq}.txt');
  t.is(
    document.text,
    'a(reads) := { exec = "a"; args = $reads; stdout = $reads % ".fq" . ".txt" }\npforeach r in table "t.csv" do a($r.reads) endpforeach; a("")',
  );
  document = separateJob(document, 's2', document.script.jobs[0]);
  t.regex(
    setParameters(document, document.script.jobs[1], []).text,
    /\na_2 := \{.*\n.*a\(\$r\.reads\) endpforeach; a_2$/,
  );
});

test('a note is a comment that stays with its step', (t) => {
  let document = read('n = 1\na || b;\nc;\nd\n');
  for (const id of ['s1', 's2']) document = setNote(document, document.step(id).outer, 'old');
  document = setNote(document, document.step('s2').outer, 'Two\rlines');
  t.is(document.text, 'n = 1\na ||\n  # old\n  b;\n# Two\n# lines\nc;\nd\n');
  const notes = (each: GelDocument): string[] =>
    [...each.steps.values()].filter(({ role }) => role === 'job').map(({ outer }) => noteAt(each, outer));
  t.deepEqual(notes(moveSteps(document, ['s2'], { side: 'beside', id: 's3' }).document), [
    '',
    'old',
    '',
    'Two\nlines',
  ]);
  t.deepEqual(notes(removeSteps(document, ['s2'])), ['', 'old', '']);
});

test('leaving out an argument does not give the later ones to other parameters', (t) => {
  const document = read('tool(1, 2, c = 3)');
  const call = withArgument(callOf(document.root)!, ['a', 'b', 'c'], 'a', undefined);
  t.is(setCall(document, 's0', call).text, 'tool(b = 2, c = 3)');
});

test('renaming follows the scopes, and refuses a name that would change what another means', (t) => {
  const document = read(
    'n = 1\na(n) := { exec = $n }\nb := { exec = $n }\nfor i = 1 to $n do a(n = $i . $n) endfor',
  );
  const { variables, jobs } = document.script;
  t.is(
    renameVariable(document, variables[0], 'm').text,
    'm = 1\na(n) := { exec = $n }\nb := { exec = $m }\nfor i = 1 to $m do a(n = $i . $m) endfor',
  );
  t.is(
    renameVariable(document, jobs[0].parameters[0], 'p').text,
    'n = 1\na(p) := { exec = $p }\nb := { exec = $n }\nfor i = 1 to $n do a(p = $i . $n) endfor',
  );
  t.throws(() => renameVariable(document, variables[0], 'i'), { message: 'The name i is taken.' });
  t.throws(() => renameJob(document, 'a', 'while'), { message: 'while is a word of the language.' });
  t.is(
    renameJob(read('import "a.component.yaml"\nif a then a endif'), 'a', 'b').text,
    'import "a.component.yaml" as b\nif b then b endif',
  );
  t.regex(
    setHead(document, 's0', { ...document.root.statement, kind: 'pfor' } as Statement).text,
    /\npfor i .* endpfor$/,
  );
});

test('what is pasted brings its definitions, and takes no name that means something else', (t) => {
  const copied = copySteps(
    read('k = 1\nn = 2\na := { exec = "a"; args = $n }\nb := { exec = "b" }\nc := { exec = "c" }\na || b; c'),
    ['s0', 's1'],
  );
  t.is(copied, 'n = 2\na := { exec = "a"; args = $n }\nb := { exec = "b" }\n\na || b\n');
  const { document, added } = pasteSteps(
    read('n = 5\na := { exec = "other" }\nb := {exec="b"}\na\n'),
    { side: 'after', id: 's0' },
    copied,
  );
  t.is(
    document.text,
    'n = 5\nn_2 = 2\na := { exec = "other" }\nb := {exec="b"}\na_2 := { exec = "a"; args = $n_2 }\na;\na_2 || b\n',
  );
  t.deepEqual(added, ['s1', 's2']);
  t.throws(() => pasteSteps(document, { side: 'after', id: 's0' }, 'some prose.'), {
    message: /no steps of a GEL workflow/,
  });
});

test('an operation that would pass a limit of the language is refused', (t) => {
  const document = read(`${'while t do '.repeat(50)}a${' endwhile'.repeat(50)}`);
  t.throws(() => wrapSteps(document, ['s50'], 'while t'), { message: 'The limit is 50 levels of nesting.' });
});

test('a command line becomes a job, and needs a shell only for what only a shell does', (t) => {
  const jobOf = (line: string): string => {
    const { name, attributes } = jobFromCommand(line, ['f', 'row'], ['bin/fit.py']);
    return addJob(read(''), name, attributes, ['f', 'row']).document.text.split('\n')[0];
  };
  t.is(
    jobOf(`grep -c 'a b' \${f} > \${f%.fa}.n`),
    'grep(f) := { exec = "grep"; args = "-c", "a b", $f; stdout = $f % ".fa" . ".n" }',
  );
  t.is(
    jobOf('python3 bin/fit.py ${row.dose}'),
    'fit(dose) := { exec = "python3"; args = "fit.py", $dose; cmdir = "bin" }',
  );
  t.throws(() => jobOf('echo "open'), { message: /never closed/ });

  const { attributes } = jobFromCommand(`printf '%s|' \${f} "<\${f}>" '\${f}' \${HOME} | cat`, ['f']);
  const value = `a  b; $(echo no) '"*`;
  t.deepEqual(attributes.env!.map(printExpression), ['"f=" . $f']);
  const output = execFileSync(
    '/bin/sh',
    attributes.args!.map((arg) => constantOf(arg)!),
    { env: { f: value, HOME: 'home', PATH: process.env.PATH } },
  );
  t.is(String(output), `${value}|<${value}>|${value}|home|`);
});

test('a script gets the variables that it names through its environment', (t) => {
  const document = read(
    'a := { exec = "sh"; args = "-c", "" }\npforeach r in table "t.csv" do a endpforeach',
  );
  const { text } = setScript(
    document,
    document.script.jobs[0],
    'cat ${r.reads%.gz} ${HOME}',
    ['r'],
    document.step('s1'),
  );
  t.is(
    text,
    'a(reads) := { exec = "sh"; args = "-c", "cat ${r_reads%.gz} ${HOME}"; env = "r_reads=" . $reads }\npforeach r in table "t.csv" do a($r.reads) endpforeach',
  );
});
