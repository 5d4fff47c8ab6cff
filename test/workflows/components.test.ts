import test from 'ava';
import { readComponent } from '../../compiler/frontends/component.js';
import { invoke } from '../../runtime/workflows/component.js';

const SEARCH = `description: Searches.
parameters:
  query: { type: file }
  limit: { type: number, default: 1.10, min: 0 }
  mode: { type: choice, choices: [fast, slow], optional: true }
  verbose: { type: boolean, default: false }
  hits: { type: output, default: hits.tsv }
command: [bin/search, '\${query}', '--limit=\${limit}', '--mode=\${mode}', { if: verbose, then: [-v, 007] }, '$\${x}']
stdout: \${hits}
conda: env.yaml
`;

test('a component fills in its values as they are written, and leaves out what has none', (t) => {
  const { component, problems } = readComponent(
    'tools/search.component.yaml',
    SEARCH.replaceAll('\n', '\r\n'),
  );
  t.deepEqual(problems, []);
  t.like(invoke(component!, { query: '${limit}' }, '/home'), {
    words: ['/home/tools/bin/search', '${limit}', '--limit=1.10', '${x}'],
    stdout: 'hits.tsv',
    conda: '/home/tools/env.yaml',
    makes: ['hits.tsv'],
  });
  const { words } = invoke(component!, { query: 'q', mode: 'slow', verbose: 'TRUE' }, '/home');
  t.deepEqual(words.slice(3, 6), ['--mode=slow', '-v', '007']);
  const refusal = (values: Record<string, string>) =>
    t.throws<Error & { fix: string }>(() => invoke(component!, values, '/'));
  t.regex(refusal({}).message, /needs a value for query/);
  t.is(refusal({ query: 'q', limit: '-1' }).fix, 'Give a number from 0.');
  t.is(refusal({ query: 'q', mode: 'quick' }).fix, 'Give one of fast, slow.');
  t.is(refusal({ qeury: 'q' }).fix, 'Did you mean query?');
});

test('a mistake in a component has its line and a fix', (t) => {
  const mistakes: [from: string, to: string, said: RegExp][] = [
    ['description: Searches.\n', '', /^1 "description" is missing/],
    ['type: file', 'type: path', /^3 .* Give one of text, integer/],
    ['min: 0', 'min: 2', /^4 The default of limit .* from 2/],
    ['min: 0', 'mni: 0', /^4 .* no key "mni"/],
    ["'${query}'", "'${qeury}'", /^8 .* Did you mean query/],
    ["'${query}'", '${query}', /^8 .* put quotes/],
    ['conda: env.yaml', 'workflow: a.gel', /either "command" or "workflow"/],
    [SEARCH, '['.repeat(100_000), /^1 This is not valid YAML/],
  ];
  for (const [from, to, said] of mistakes) {
    const [{ line, message, fix }] = readComponent(
      'a.component.yaml',
      SEARCH.replace(from, () => to),
    ).problems;
    t.regex(`${line} ${message} ${fix}`, said);
  }
});
