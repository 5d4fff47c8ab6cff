import test from 'ava';
import fc from 'fast-check';
import { ts } from 'ts-morph';
import { draw } from '../../compiler/frontends/gel/draw.js';
import { generate } from '../../compiler/frontends/gel/generate.js';
import { MOST_NESTING, parse } from '../../compiler/frontends/gel/parse.js';
import { print } from '../../compiler/frontends/gel/print.js';
import { KEYWORDS, SyntaxProblem, tokenize } from '../../compiler/frontends/gel/tokens.js';
import { validate } from '../../compiler/frontends/gel/validate.js';
import { toSvg } from '../../compiler/frontends/svg.js';

const settings = { seed: 1, numRuns: 100 };
const span = fc.constant({ start: 0, end: 0 });
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });

const name = fc.oneof(
  fc.stringMatching(/^[A-Za-z_]\w{0,4}$/).filter((word) => !KEYWORDS.includes(word)),
  fc.constantFrom(
    'class',
    'yield',
    'gel',
    'ss',
    'exec',
    '__proto__',
    'iffy',
    'import',
    'as',
    'into',
    'foreach',
    'in',
    'table',
  ),
);
const named = fc.record({ name, span });
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 5 }).filter((value) => !value.includes('\0')),
  fc.constantFrom('"', '\\', '# ;', '*/', '`${x}`', '\u2028', '</text>'),
);
const term = fc.oneof(
  fc.record({ kind: fc.constant('string'), value: text, span }),
  fc.record({ kind: fc.constant('number'), value: fc.integer().map(String), span }),
  fc.record({ kind: fc.constant('variable'), name, span }),
  fc.record({ kind: fc.constant('variable'), name, column: fc.oneof(name, fc.constant('to')), span }),
);
const expression = fc.record({
  first: term,
  rest: few(fc.record({ operator: fc.constantFrom('.', '%'), term })),
  span,
});
const argument = fc.oneof(
  expression,
  fc.tuple(expression, named).map(([value, parameter]) => ({ ...value, parameter })),
);
const call = fc.record({ kind: fc.constant('call'), name, args: few(argument), span });
const { statement } = fc.letrec((tie) => {
  const body = tie('statement');
  const of = (kinds: string[], fields) => fc.record({ kind: fc.constantFrom(...kinds), ...fields, span });
  return {
    statement: fc.oneof(
      { maxDepth: 4 },
      call,
      of(['sequence', 'parallel'], { parts: few(body, 2) }),
      of(['if'], { test: call, yes: body }),
      of(['if'], { test: call, yes: body, no: body }),
      of(['while'], { test: call, body }),
      of(['for', 'pfor'], { variable: named, from: expression, to: expression, body }),
      of(['foreach', 'pforeach'], {
        variable: named,
        over: fc.constantFrom('files', 'table'),
        items: fc.tuple(expression),
        body,
      }),
      of(['foreach', 'pforeach'], {
        variable: named,
        over: fc.constant('values'),
        items: few(expression, 1),
        body,
      }),
      of(['into'], { folder: expression, body }),
    ),
  };
});
const attribute = fc.oneof(
  fc.record({ name: fc.constantFrom('exec', 'dir', 'ipdir', 'cmdir'), values: fc.tuple(expression), span }),
  fc.record({ name: fc.constant('args'), values: few(expression, 1), span }),
);
const script = fc.record({
  imports: fc.option(few(fc.record({ name, file: text, span }), 1), { nil: undefined }),
  variables: few(fc.record({ name, value: expression, span })),
  jobs: few(fc.record({ name, parameters: few(named), attributes: few(attribute, 1), span })),
  body: statement,
}) as fc.Arbitrary<ReturnType<typeof parse>>;

const meaning = (model: unknown): unknown =>
  JSON.parse(JSON.stringify(model, (key, value) => (key === 'span' ? undefined : value)));
const wordsOf = (source: string) =>
  tokenize(source).flatMap(({ kind, start, end }, i, all) => {
    // A column is joined to its variable.
    const isCell = (at: number) =>
      all[at]?.kind === 'variable' && all[at + 1].value === '.' && all[at + 1].start === all[at].end;
    if (isCell(i - 1) || isCell(i - 2)) return [];
    return source.slice(start, kind === 'variable' && isCell(i) ? all[i + 2].end : end);
  });

function problemsOf(source: string) {
  const problems: SyntaxProblem['problem'][] = [];
  const report = (problem) => problems.push(problem);
  try {
    validate(parse(source), { error: report, warn: report });
  } catch (error) {
    if (!(error instanceof SyntaxProblem)) throw error;
    report(error.problem);
  }
  return problems;
}

test('a model survives printing and parsing, whatever stands between its tokens', (t) => {
  const gaps = fc.array(fc.constantFrom(' ', '\t', '\r\n', '\u00A0', ' # "if (\n'), { minLength: 1 });
  const property = fc.property(script, gaps, (model, between) => {
    const source = print(model);
    const respaced = wordsOf(source).map((word, i) => word + between[i % between.length]);
    t.deepEqual(meaning(parse(source)), meaning(model));
    t.deepEqual(meaning(parse(respaced.join(''))), meaning(model));
  });
  fc.assert(property, settings);
});

test('damaged text parses, or gets a problem with a place and a fix', (t) => {
  const junk = fc.oneof(
    fc.constantFrom('', ...KEYWORDS, ...'( ) { } ; | = . % $ " \\ , :='.split(' ')),
    text,
  );
  let refused = 0;
  const property = fc.property(script, fc.nat(), junk, (model, at, word) => {
    const words = wordsOf(print(model));
    const source = words.with(at % words.length, word).join(' ');
    for (const { span: place, fix, code } of problemsOf(source)) {
      t.true(
        place.start >= 0 && place.start <= place.end && place.end <= source.length && fix !== '',
        source,
      );
      if (code === 'syntax') refused++;
    }
  });
  fc.assert(property, settings);
  t.true(refused > 50);
});

test('no name or text breaks the generated TypeScript', (t) => {
  const property = fc.property(script, (model) => {
    const code = generate(model, { file: '/a.gel', lineOf: () => 1 }, './').toString();
    t.deepEqual(
      Reflect.get(ts.createSourceFile('a.ts', code, ts.ScriptTarget.Latest), 'parseDiagnostics'),
      [],
    );
  });
  fc.assert(property, { ...settings, numRuns: 50 });
});

test('|| binds more tightly than ;, and | is the same', (t) => {
  t.deepEqual(meaning(parse('a; b || c | d; e;')), meaning(parse('a; (b || c || d); e')));
});

const job = 'a := { exec = "x" }\n';
const mistakes: [source: string, at: string, said: RegExp][] = [
  ['', '', /name of a job, but found the end/],
  [`${job}a a`, 'a', /Put ; between steps/],
  [`${job}a && a`, '&', /A ; B/],
  [`${job}if a then a endwhile`, 'endwhile', /Close the if with endif/],
  [`${job}while a do a endwhlie`, 'endwhlie', /Close the while with endwhile/],
  [`${job}if a THEN a endif`, 'THEN', /lower case/],
  [`${job}a; b := { exec = "x" }`, 'b', /Move it to the top/],
  [`${job}${job}a`, 'a', /given twice/],
  [`${job}a(1)`, 'a(1)', /takes 0 arguments, and is given 1/],
  [`${job}for i = "x" to 2 do a endfor`, '"x"', /not a whole number/],
  [`${job}for i = 3 to 2 do a endfor`, '3 to 2', /no rounds/],
  [`${job}pfor i = 0 to 100000 do a endpfor`, '0 to 100000', /limit is 100000/],
  ['a = { exec = "x" } a', '=', /Write a :=/],
  ['a := { exce = "x" } a', 'exce', /Did you mean exec/],
  ['a := { args = "x" } a', 'a', /names no program/],
  ['a := { exec = x } a', 'x', /\$x for a variable, or "x" for text/],
  ['a := { exec = “x” } a', '“', /straight double quotes/],
  ['a := { exec = "x }\na', '"x }', /does not end/],
  [String.raw`a := { exec = "C:\x" } a`, String.raw`"C:\x"`, /for a backslash/],
  ['a := { exec = "x"; args = 0.5 } a', '0.5', /"0.5", in quotes/],
  ['a := { exec = "x"; args = $i } for i = 1 to 2 do a endfor', '$i', /through a parameter/],
  ['a := { exec = "x"; requires = "1 */" } a', '"1 */"', /conditions on the host/],
  ['count = 1; a(n) := { exec = "x" } a($cuont)', '$cuont', /Did you mean \$count/],
  ['n = 1; a := { exec = "sh"; args = "-c", "seq ${n}" } a', '"seq ${n}"', /Nothing is put in for \$n/],
  ['a(x) := { exec = "x" } pfor i = 1 to 2 do a("$i.txt") endpfor', '"$i.txt"', /Join it with dots/],
  ['a(x) := { exec = "x" } a(y = 1)', 'y', /no parameter y/],
  ['a(x, y) := { exec = "x" } a(1, x = 2)', 'a(1, x = 2)', /given twice/],
  ['a(x) := { exec = "x" } pforeach r in table "t" do a($r) endpforeach', '$r', /whole row/],
  ['f = 1; a(x) := { exec = "x" } a($f.txt)', '$f.txt', /write \$f \. "\.txt"/],
  ['a := { exec = "x"; memory = 8 } a', '8', /such as 500MB/],
  ['a := { exec = "x"; stdout = "../x" } a', '"../x"', /relative path/],
  ['a := { exec = "x"; stdout = "x" } if a then a endif', 'a', /judged by what it prints/],
  [`${job}into "x" do a endif`, 'endif', /Close the into with endinto/],
  ['search := { exec = "x" } serach', 'serach', /Did you mean search/],
  [`${job}${'('.repeat(100_000)}`, '(', /limit is 50 levels/],
  [`x = 1${' . 1'.repeat(200)}`, '.', /limit is 100 terms/],
  [job + 'a;'.repeat(3000), 'a', /limit is 2000 calls/],
];

test('each mistake is pointed at, with its fix', (t) => {
  for (const [source, at, said] of mistakes) {
    const [{ span: place, message, fix }] = problemsOf(source);
    t.is(source.slice(place.start, place.end), at, source.slice(0, 80));
    t.regex(`${message} ${fix}`, said);
  }
  const known =
    'n = 1; f = 1; a := { exec = "sh"; args = "-c", "for f in *; do echo $f $n; done"; env = "n=" . $n } a';
  t.deepEqual(problemsOf(known), []);
  t.deepEqual(problemsOf(`${job}${'('.repeat(MOST_NESTING)}a${')'.repeat(MOST_NESTING)}`), []);
});

test('the drawing follows the directories, and shows markup as text', (t) => {
  const drawing = draw(parse('j(x) := { exec = "<b>&" } j(1); (j(2) || while j(3) do j(4) endwhile)'));
  const label = (id: string) => drawing.nodes.find((node) => node.id === id)!.lines[0] ?? 'dot';
  t.deepEqual(
    drawing.edges.map(({ from, to, dashed }) => `${label(from)} ${dashed ? '..' : '->'} ${label(to)}`),
    [
      'input -> j(1)',
      'j(1) -> dot',
      'dot -> j(2)',
      'dot -> while j(3)',
      'while j(3) -> j(4)',
      'j(4) .. while j(3)',
      'j(2) -> dot',
      'while j(3) -> dot',
      'dot -> output',
    ],
  );
  const svg = toSvg(drawing, 'a<b');
  t.true(svg.includes('&#60;b&#62;&#38;'));
  t.is(svg.match(/stroke-dasharray/g)?.length, 1);
  t.notRegex(svg, /NaN|<b/);
});

test('a job is labelled with the programs that it really runs', (t) => {
  const cases = {
    'exec = "sh"; args = "-c", "set -e; LC_ALL=C sort \'a|b\' | uniq -c > x 2>&1"': 'sort, uniq',
    'exec = "bash"; args = "-ec", $x': 'mafft',
    'exec = "sh"; args = "scripts/plot.sh"': 'plot.sh',
    'exec = "env"; args = "A=1", "python3", "-u", "fit.py"': 'fit.py',
    'exec = "mpirun"; args = "-n", 4, "./solver"': 'solver',
    'exec = $tool': 'blastn',
  };
  for (const [attributes, label] of Object.entries(cases)) {
    const { nodes } = draw(parse(`tool = "/usr/bin/blastn"; j(x) := { ${attributes} } j("mafft a > b")`));
    t.is(nodes.find(({ step }) => step === 'j')!.lines[1], label);
  }
});
