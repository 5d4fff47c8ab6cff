import path from 'node:path';
import test from 'ava';
import { ts } from 'ts-morph';
import type { SourceRange } from '../../../compiler/annotations/types.js';
import { changesInput } from '../../../compiler/diagnostics/catalogue.js';
import { formatFindings } from '../../../compiler/diagnostics/findings.js';
import { codeFrame, formatDiagnostic } from '../../../compiler/diagnostics/format.js';

function placeIn(text: string, word: string): SourceRange {
  const start = text.indexOf(word);
  return {
    file: ts.createSourceFile(path.resolve('a.ts'), text, ts.ScriptTarget.Latest),
    start,
    end: start + word.length,
  };
}

test('a diagnostic has a position, a frame and a fix', (t) => {
  t.deepEqual(
    formatDiagnostic(changesInput(placeIn('{\r\n\trows.sort();\r\n}', 'rows'), 'f', 'rows')).split('\n'),
    [
      'a.ts:2:2: error: Task f changes rows, which it declares @in. [changes-input]',
      '  2 |   rows.sort();',
      '    |   ^^^^',
      '  fix: Write @inout rows, or change a copy.',
      '',
    ],
  );
});

test('a frame shows only part of a very long line, and no control characters', (t) => {
  const [line, underline] = codeFrame(
    placeIn(`${'x'.repeat(5000)}\x1b HERE ${'y'.repeat(5000)}`, 'HERE'),
  ).split('\n');
  t.true(line.length < 130);
  t.false(line.includes('\x1b'));
  t.is(line.indexOf('HERE'), underline.indexOf('^^^^'));
});

test('findings say what waits, where and why', (t) => {
  const text = 'for (;;)\n  if (f()) break;';
  const obstacle = {
    place: placeIn(text, 'break'),
    reason: 'The exit needs a result.',
    fix: 'Add @speculate.',
  };
  const report = formatFindings([
    { kind: 'call', place: placeIn(text, 'f()'), tasks: ['f'] },
    { kind: 'loop', place: placeIn(text, 'for'), tasks: ['f'], obstacle },
  ]);
  t.deepEqual(report.split('\n'), [
    'a.ts:1:1: loop over f: waits',
    '  a.ts:2:12: The exit needs a result.',
    '  2 |   if (f()) break;',
    '    |            ^^^^^',
    '  fix: Add @speculate.',
    'a.ts:2:7: call of f: parallel',
    '',
    'Parallel: 0 of 1 loop, 1 of 1 call.',
    '',
  ]);
});
