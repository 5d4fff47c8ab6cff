import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { fixParameter, printDraft, renameParameter } from '../../bin/editor/model/tools/draft.js';
import { draftFrom } from '../../bin/editor/model/tools/import.js';
import { quoteWord, splitCommand } from '../../bin/editor/model/tools/shell.js';
import { acdFolder } from '../../bin/editor/server/tools.js';
import { readComponent } from '../../compiler/frontends/component.js';
import { invoke } from '../../runtime/workflows/component.js';
import { needing } from '../runtime/monitor/tools.js';

const draftOf = (text, files = {}) => draftFrom(text, new Map(Object.entries(files)));

/** The draft as a workflow would run it, from its saved file. */
function invocationOf(draft, values = {}) {
  const { component, problems } = readComponent('tool.component.yaml', printDraft(draft));
  if (!component) throw new Error(`${draft.name}: ${problems[0].message}`);
  return invoke(component, values, '/home');
}

function folderWith(t, files) {
  const folder = mkdtempSync(path.join(tmpdir(), 'editor-tools-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  return folder;
}

function run({ words: [program, ...args], env = {} }, cwd) {
  return spawnSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', input: '' });
}

const typesOf = ({ parameters }) =>
  Object.fromEntries(Object.entries(parameters).map(([name, { type }]) => [name, type]));

test('words are quoted and split as a shell does it', (t) => {
  const word = fc.string({ unit: fc.constantFrom(...'a1 \'"\\$`{}*#|>\né~='.split('')), maxLength: 6 });
  const lists = fc.sample(fc.array(word, { minLength: 1, maxLength: 4 }), { seed: 21, numRuns: 300 });
  for (const words of lists)
    for (const hasHoles of [false, true]) {
      const line = words.map((each) => quoteWord(each, hasHoles)).join(' ');
      t.deepEqual(
        splitCommand(line, hasHoles).map(({ text }) => text),
        words,
        line,
      );
    }
  const { stdout } = run({
    words: [
      'sh',
      '-c',
      `printf '%s\\0' ${lists
        .flat()
        .map((each) => quoteWord(each))
        .join(' ')}`,
    ],
  });
  t.deepEqual(stdout.split('\0').slice(0, -1), lists.flat());
});

test('the values of a command line become parameters, and their defaults give the same command', (t) => {
  const draft = draftOf(
    `$ SEED=07 python3 sim.py run.cfg --rate=1E2 n=3 \\\r\n -threads 4 -v --label "a \\$b" -o out.csv < data 2> log.txt # try`,
    { 'sim.py': 'file' },
  );
  t.is(draft.name, 'sim');
  t.deepEqual(typesOf(draft), {
    input: 'file',
    rate: 'number',
    n: 'number',
    threads: 'integer',
    label: 'text',
    output: 'output',
    input2: 'file',
    output2: 'output',
  });
  t.like(invocationOf(draft), {
    words: [
      'python3',
      '/home/sim.py',
      'run.cfg',
      '--rate=1E2',
      'n=3',
      '-threads',
      '4',
      '-v',
      '--label',
      'a $b',
      '-o',
      'out.csv',
    ],
    env: { SEED: '07' },
    stdin: 'data',
    stderr: 'log.txt',
    cores: '4',
  });
  t.deepEqual(invocationOf(draftOf("samtools sort '${x}'")).words, ['samtools', 'sort', '${x}']);
});

test('a parameter is renamed, or fixed at its default', (t) => {
  const draft = fixParameter(renameParameter(draftOf('tool -k 3 -n 4'), 'k', 'size'), 'n');
  t.deepEqual(invocationOf(draft, { size: '9' }).words, ['tool', '-k', '9', '-n', '4']);
  t.deepEqual(Object.keys(draft.parameters), ['size']);
  t.throws(() => renameParameter(draft, 'size', 'component'), { message: /taken/ });
});

test('a pipe runs in a shell, which never reads a value as code', (t) => {
  const hostile = "a b'; touch made $(touch made)";
  const folder = folderWith(t, { 'in.txt': 'b\na\nb\n', [hostile]: 'z\n' });
  const draft = draftOf('sort in.txt | uniq > out.txt && cat *.log out.txt 2>/dev/null || cat out.txt');
  t.is(run(invocationOf(draft), folder).stdout, 'a\nb\na\nb\n');
  t.is(run(invocationOf(draft, { input: hostile }), folder).stdout, 'z\nz\n');
  t.false(readdirSync(folder).includes('made'));
  t.not(run(invocationOf(draftOf('cat none.txt | sort')), folder).status, 0);
});

test('what cannot be read is refused with its cause', (t) => {
  const causes = {
    ' ': /no command/,
    'echo "a': /never closed/,
    'tool –o a': /word processor/,
    'cat <<END\na\nEND': /here-document/,
    'application: x [\n documentation: "a"\n]\ninteger: n [\n default "1"\n]': /Line 5 .* a colon/,
    'cwlVersion: v1.2\nclass: Workflow': /one command-line tool/,
    'cwlVersion: v1.2\nclass: CommandLineTool\n a: b: c': /Line \d is not valid YAML/,
    ['x'.repeat(300_000)]: /256 KB/,
  };
  for (const [text, message] of Object.entries(causes))
    t.throws(() => draftOf(text), { name: 'Failure', message });
});

const CWL = `\ufeff#!/usr/bin/env cwl-runner
cwlVersion: v1.2
class: CommandLineTool
doc: |
  Trims reads. It is made up.
baseCommand: [trim, pe]
requirements:
  - { class: EnvVarRequirement, envDef: { MODE: $(inputs.mode) } }
  - { class: ResourceRequirement, coresMin: 2, ramMin: 512 }
  - { class: DockerRequirement, dockerPull: 'debian:12' }
arguments:
  - { prefix: -t, valueFrom: $(runtime.cores), position: 1 }
  - --tmp=$(runtime.tmpdir)
inputs:
  reads: { type: 'File[]', inputBinding: { position: 9, prefix: --in } }
  quality: { type: int?, inputBinding: { prefix: -q, separate: false } }
  rate: { type: double, default: 0.10, inputBinding: { prefix: --rate } }
  verbose: { type: boolean?, inputBinding: { prefix: -v, position: -1 } }
  adapters: { type: 'string[]?', inputBinding: { prefix: -a, itemSeparator: ',' } }
  mode: { type: ['null', { type: enum, symbols: [fast, slow] }], default: fast }
  name: { type: string, inputBinding: { prefix: -o, position: 1 } }
  window:
    type: { type: record, fields: { size: { type: int?, inputBinding: { prefix: -w } } } }
    inputBinding: { position: 2 }
outputs:
  trimmed: { type: File, outputBinding: { glob: $(inputs.name) } }
  report: { type: File, outputBinding: { glob: report.txt } }
  log: stdout
`.replaceAll('\n', '\r\n');

test('a CWL tool gives its arguments in the order of the standard', (t) => {
  const draft = draftOf(CWL);
  t.like(draft, { name: 'trim_pe', description: 'Trims reads.', outputs: ['report.txt'] });
  t.like(typesOf(draft), {
    reads: 'file',
    quality: 'integer',
    verbose: 'boolean',
    mode: 'choice',
    name: 'output',
  });
  t.like(invocationOf(draft, { reads: 'a.fq', name: 'o.fq' }), {
    words: 'trim pe --tmp=. --rate 0.10 -t 2 -o o.fq --in a.fq'.split(' '),
    env: { MODE: 'fast' },
    stdout: 'trim_pe.out',
    container: 'docker://debian:12',
    cores: '2',
    memory: '512MB',
  });
  const all = {
    reads: 'a',
    reads2: 'b',
    name: 'o',
    quality: '20',
    verbose: 'true',
    adapters: 'x,y',
    size: '4',
  };
  t.is(
    invocationOf(draft, all).words.join(' '),
    'trim pe -v --tmp=. -a x,y -q20 --rate 0.10 -t 2 -o o -w 4 --in a b',
  );
});

test('an expression of CWL is asked for, and shell code runs in a shell', (t) => {
  const draft = draftOf(
    JSON.stringify({
      cwlVersion: 'v1.0',
      class: 'CommandLineTool',
      requirements: { ShellCommandRequirement: {} },
      baseCommand: 'echo',
      arguments: [
        '$(inputs.file.nameroot).txt',
        { valueFrom: '| tr a-z A-Z', shellQuote: false, position: 5 },
      ],
      inputs: [
        { id: '#main/file', type: 'File?' },
        {
          id: '#main/loud',
          type: 'boolean',
          default: false,
          inputBinding: { prefix: '--loud', position: 1 },
        },
        { id: '#main/word', type: 'string?', inputBinding: { prefix: '-w', position: 2 } },
      ],
    }),
  );
  t.true(draft.notes.some((note) => note.startsWith('argument is an expression')));
  t.is(run(invocationOf(draft, { argument: 'a' })).stdout, 'A\n');
  t.is(run(invocationOf(draft, { argument: 'a', loud: 'true', word: 'b  *' })).stdout, 'A --LOUD -W B  *\n');
});

const emboss = needing('acdc');
const acdOf = (program) => readFileSync(path.join(acdFolder(), `${program}.acd`), 'utf8');

emboss.test('every ACD file of EMBOSS gives a component, with a parameter for each of its options', (t) => {
  const programs = readdirSync(acdFolder()).flatMap((name) => /^(.*)\.acd$/.exec(name)?.[1] ?? []);
  t.true(programs.length > 250);
  for (const program of programs) {
    const text = acdOf(program);
    const draft = draftOf(text);
    const options = text.matchAll(/^\s*(?!application|section)\w+: *(\w+)\s*\[/gm);
    const values = Object.entries(draft.parameters).flatMap(([name, each]) =>
      each.default === undefined
        ? [[name, each.choices?.[0] ?? each.min ?? each.max ?? (each.type === 'boolean' ? 'true' : '1')]]
        : [],
    );
    t.deepEqual(
      invocationOf(draft, Object.fromEntries(values)).words.map((word) => word.split('=')[0]),
      [program, '-auto', ...Array.from(options, ([, name]) => `-${name}`)],
    );
  }
});

emboss.test('components of EMBOSS programs write what the programs write by themselves', (t) => {
  const folder = folderWith(t, {
    'a.fa': '>a\nATGGCCATTGTAATGGGCCGCTGAAAGGGTGCCCGATAGGAATTCAAA\n',
    'b.fa': '>b\nATGGCCATTGTAATGGGCCGAAAGGGTGCCCGATAGGAATTC\n',
  });
  const cases = [
    [
      'needle',
      { asequence: 'a.fa', bsequence: 'b.fa', gapopen: '4', brief: 'false' },
      'a.fa b.fa -gapopen 4 -nobrief',
    ],
    ['transeq', { sequence: 'a.fa', frame: '-1', table: '2', trim: 'true' }, 'a.fa -frame=-1 -table 2 -trim'],
    ['getorf', { sequence: 'a.fa', minsize: '6' }, 'a.fa -minsize 6'],
    ['fuzznuc', { sequence: 'a.fa', pattern: 'GAATTC' }, 'a.fa -pattern GAATTC'],
    ['showseq', { sequence: 'a.fa' }, 'a.fa'],
  ];
  // A report begins with the command and the date.
  const read = (name) =>
    readFileSync(path.join(folder, name), 'utf8').replace(/^#{20,}\n[^]*?^#{20,}\n/m, '');
  for (const [program, values, direct] of cases) {
    const invocation = invocationOf(draftOf(acdOf(program)), values);
    t.is(run(invocation, folder).status, 0, program);
    t.is(run({ words: [program, '-auto', ...direct.split(' '), 'direct.txt'] }, folder).status, 0);
    t.is(read(invocation.makes[0]), read('direct.txt'));
  }
});
