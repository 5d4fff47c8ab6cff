import test from 'ava';
import { ts } from 'ts-morph';
import { copyOf, resolveOrigins } from '../../../compiler/emit/origins.js';

const parse = (name: string, text: string): ts.SourceFile =>
  ts.createSourceFile(name, text, ts.ScriptTarget.Latest);

test('marks vanish, and copied tokens map to their files', (t) => {
  const [a, b] = [parse('/a*/é.ts', 'skip;\r\nf(\r\n  x)'), parse('/b.ts', 'y')];
  const { code, map } = resolveOrigins(`1 /${copyOf(a, 7, a.end)}+${copyOf(b, 0, 1)}`, [a, b]);
  t.is(code, '1 /f(\r\n  x)+y');
  t.deepEqual(map.sources, ['/a*/é.ts', '/b.ts']);
  t.deepEqual(map.mappings, [
    [
      [3, 0, 1, 0],
      [4, 0, 1, 1],
    ],
    [[2, 0, 2, 2], [3, 0, 2, 3], [4], [5, 1, 0, 0], [6]],
  ]);
});

test("a user's text that looks like a mark stays as it is", (t) => {
  const text = `'${copyOf(parse('/a.ts', 'x'), 0, 1)}'`;
  const file = parse('/a.ts', text);
  t.is(resolveOrigins(copyOf(file, 0, file.end), [file]).code, text);
});
