import test from 'ava';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import { readTable, type TableSource } from '../../runtime/workflows/tables/table.js';
import { plainValues, textOf } from '../../runtime/workflows/values.js';

function read(text: string | Uint8Array, options: Partial<TableSource> = {}) {
  const { rows, doubts } = readTable({ file: 't.csv', ...options }, Buffer.from(text));
  for (const doubt of doubts.values()) throw doubt;
  return rows;
}

const table = (...given: Parameters<typeof read>) => read(...given).map(plainValues);
const texts = (text: string) => read(text).map((row) => Object.values(row).map(textOf).join('|'));

/** Each cell is the XML after `<c r="A1"`. */
function workbook(sheets: Record<string, string[][]>): Uint8Array {
  const names = Object.keys(sheets);
  const relations = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const rowsOf = (rows: string[][]) =>
    rows.map(
      (row, y) =>
        `<row r="${y + 1}">${row.map((cell, x) => `<c r="${'ABCD'[x]}${y + 1}"${cell}</c>`).join('')}</row>`,
    );
  const files = {
    'xl/workbook.xml': `<workbook xmlns:r="${relations}"><sheets>${names.map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="s${i}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${names.map((_, i) => `<Relationship Id="s${i}" Type="${relations}/worksheet" Target="worksheets/sheet${i}.xml"/>`).join('')}</Relationships>`,
    ...Object.fromEntries(
      names.map((name, i) => [
        `xl/worksheets/sheet${i}.xml`,
        `<worksheet><sheetData>${rowsOf(sheets[name]).join('')}</sheetData></worksheet>`,
      ]),
    ),
  };
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)])));
}

test('tables as spreadsheets, R and pandas save them', (t) => {
  const expected = [
    { name: 'a b', x: 1.5, code: '007', on: true },
    { name: 'c', x: -2, code: '12', on: false },
  ];
  for (const text of [
    'name,x,code,on\na b,1.5,007,true\nc,-2,12,false',
    '\uFEFF"name","x","code","on"\r\n"a b","1.5","007","TRUE"\r\n\r\n"c","-2","12","FALSE"\r\n,,,\r\n',
    'Points of May;;;\n;;;\nname;x;code;on;\na b;1,5;007;true;\nc;\u22122;12;false;\n',
    'sep=|\nname|x|code|on\n a b | １．５ |007|true\nc|-2E0|12|false\n',
    '# made by hand, twice\rname\tx\tcode\ton\ra b\t1.5\t007\ttrue\rc\t-2\t12\tfalse\r',
    '#name\tx\tcode\ton\na b\t1.500\t007\ttrue\nc\t-2\t12\tfalse\n',
    '"","name","x","code","on"\n"1","a b",1.5,"007",TRUE\n"2","c",-2,"12",FALSE\n',
    ',name,x,code,on\n0,a b,1.5,007,True\n1,c,-2.0,12,False\n',
  ])
    t.deepEqual(table(text), expected, text);
  t.deepEqual(table('"","x"\n"wt",1\n'), [{ row: 'wt', x: 1 }]);
  t.deepEqual(table(',x\n0,a\n1,b\n'), [{ x: 'a' }, { x: 'b' }]);
  const columns = { pH_value: 'number', id: 'text' } as const;
  t.deepEqual(table('made by,me\nID,note,PH value\n1,,7.4\n', { columns }), [{ pH_value: 7.4, id: '1' }]);
  t.deepEqual(table('x;y\n1,250;2\n', { decimal: ',' }), [{ x: 1.25, y: 2 }]);
});

test('cells stay as written, and equal rows are all there', (t) => {
  const rows = ['1E2|1|1UBQ|3.10|9007199254740993|TRUE|', '10E1|X|2LYZ|3.1|1|FALSE|again'];
  t.deepEqual(texts(['well|chr|pdb|v|seed|on|note', ...rows, rows[1]].join('\n')), [...rows, rows[1]]);
  t.deepEqual(table('well,dose\n1E2,5 mM\n1A2,1 M\n')[0], { well: '1E2', dose: '5 mM' });
});

test('lists of numbers keep their commas', (t) => {
  t.deepEqual(texts('lanes\tdose\n1,2\t0.5\n1,2,3\t2\n'), ['1,2|0.5', '1,2,3|2']);
  t.deepEqual(texts('chromosomes;dose\n1,2;0,5\n1,X;2\n'), ['1,2|0.5', '1,X|2']);
});

test('headings become names', (t) => {
  const text = 'Temperature (K);Größe [µm];2theta;温度;t;T\n300;1;2;3;4;5\n';
  t.deepEqual(Object.keys(table(text)[0]), ['Temperature_K', 'Gro_e_um', '_2theta', 'column4', 't', 'T']);
  t.deepEqual(table(text, { columns: { temperature: 'number' } }), [{ temperature: 300 }]);
});

test('a workbook is read from its first sheet, or the one that is named', (t) => {
  const word = (text: string) => ` t="inlineStr"><is><t>${text}</t></is>`;
  const book = workbook({
    Empty: [],
    Wells: [
      [word('Plate 1')],
      [word('well'), word('x')],
      [word('1E2'), '><v>0.30000000000000004</v>'],
      [word('B1'), '><v>2</v>'],
    ],
    More: [[word('on')], [' t="b"><v>1</v>']],
  });
  t.deepEqual(table(book), [
    { well: '1E2', x: 0.3 },
    { well: 'B1', x: 2 },
  ]);
  t.deepEqual(table(book, { sheet: 'more' }), [{ on: true }]);
  t.throws(() => table(book, { sheet: 'x' }), { message: 't.csv has no sheet called x.' });
  t.throws(() => table(book.slice(0, 99)), { message: /not an .xlsx workbook/ });
});

test('a doubtful table is refused with its line and cause', (t) => {
  const cases = {
    'x;y\n1.250;2\n': /line 2, has 1.250, whose "." may mark decimals or thousands/,
    'x;y\n1.5;2,5\n': /has 2,5, whose/,
    'x\n1,5\n': /line 2, has "5" in a column that has no name/,
    'x,y\n1,9\n1,"1,200"\n': /has "1,200" for y/,
    'x,y\n1,0\n1,12%\n': /has "12%" for y/,
    'x,y\n1,2\n\n3,n/a\n': /line 4, has "n\/a" for y/,
    'x,y\n1,#REF!\n': /spreadsheet's error #REF!/,
    'x,y\n1,\n2,3\n': /line 2, has no value for y/,
    'x,y\na,1\nTotal,1\n': /row of totals/,
    'x,y\na,b\nx,y\n': /repeats its header/,
    'x,x\n1,2\n': /two columns called x/,
    '1,2\n3,4\n': /has "1" for a column's name/,
    'x,y\n"a,1\n': /not well-formed CSV/,
    'x,y\n': /no rows/,
    '': /is empty/,
  };
  for (const [text, message] of Object.entries(cases)) t.throws(() => table(text), { message }, text);
  t.throws(() => table(Buffer.from('x\né', 'latin1')), { message: /line 2, is not UTF-8.*Windows-1252/ });
  t.throws(() => table(Buffer.from('\uFEFFx\n1', 'utf16le')), { message: /is UTF-16 text/ });
});

test('any table that is written is read back', (t) => {
  const row = fc.record({
    name: fc.stringMatching(/^q[a-z ,;|"\n]{0,6}z$/),
    x: fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  });
  const check = fc.property(
    fc.array(row, { minLength: 1 }),
    fc.constantFrom(',', ';', '\t'),
    (rows, delimiter) => {
      const found = read(stringify(rows, { header: true, delimiter }), { decimal: '.' });
      t.deepEqual(
        found.map(({ name, x }) => ({ name, x: textOf(x) })),
        rows,
      );
    },
  );
  fc.assert(check, { seed: 1, numRuns: 150 });
});

test('the separator is found although the last rows end after their first cell', (t) => {
  t.deepEqual(texts('name\na;b\nc;d\ne\n'), ['a;b', 'c;d', 'e']);
  for (const separator of ['\t', ';', '|'])
    t.deepEqual(table('a b\n1 x\n2\n3\n'.replaceAll(' ', separator)), [
      { a: 1, b: 'x' },
      { a: 2, b: '' },
      { a: 3, b: '' },
    ]);
});
