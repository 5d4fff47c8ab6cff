import test from 'ava';
import { type Comparable, describeAgreement, judge } from '../../compiler/tools/trials/agreement.js';

const outcome = (stdout: string, files = {}, rest: Partial<Comparable> = {}): Comparable => ({
  status: 0,
  stdout: Buffer.from(stdout),
  stderr: Buffer.alloc(0),
  files: new Map(Object.entries(files)),
  requests: [],
  ...rest,
});

const judged = (first: Comparable, second: Comparable, parallel: Comparable) =>
  judge(first, [second], new Map([['P', [parallel]]]));

test('only what is steady between sequential runs is compared', (t) => {
  const differences = (other: Comparable) =>
    judged(outcome('42\n7 ms\n', { out: 'a' }), outcome('42\n8 ms\n', { out: 'a' }), other).differences;

  t.deepEqual(differences(outcome('42\n3 s\n', { out: 'a' })), []);
  t.deepEqual(differences(outcome('41\n3 ms\n', { out: 'a' })), ['P: stdout, line 1: "41" in place of "42"']);
  t.deepEqual(differences(outcome('42\n', { out: 'a' })), ['P: stdout: from line 2, "" in place of "7 ms"']);
  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'b' })), ['P: the file out: other contents']);
  t.deepEqual(differences(outcome('42\n3 ms\n')), ['P: the file out: not written']);
  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'a' }, { status: 1 })), [
    'P: the exit code: 1 in place of 0',
  ]);
  t.deepEqual(differences(outcome('42\n3 ms\n', { out: 'a' }, { requests: ['GET'] })), [
    'P: the requests: GET is sent too',
  ]);
});

test('a time does not hide the result on its line', (t) => {
  const verdict = (line: string) =>
    judged(outcome('sum 5 in 7 ms'), outcome('sum 5 in 8 ms'), outcome(line)).verdict;
  t.is(verdict('sum 6 in 3 ms'), 'differ');
  t.is(verdict('sum 5 in 3 ms'), 'unknown');
});

test('outputs are not said to agree if little or nothing was compared', (t) => {
  const said = (make: (n: number) => Comparable) => describeAgreement(judged(make(1), make(2), make(3)))[0];
  t.regex(
    said(() => outcome('')),
    /^Only the exit code/,
  );
  t.regex(
    said(() => outcome('\n', { out: 'folder 1' })),
    /^Only the exit code/,
  );
  t.regex(
    said((n) => outcome(`${n}\n${n}\n`)),
    /^Too little.* 0 of 2 printed lines\.$/,
  );
  t.regex(
    said((n) => outcome(`title\n${n}\n${n}\n`)),
    /^Too little.* 1 of 3 printed lines\.$/,
  );
  t.regex(
    said((n) => outcome('x\n'.repeat(n))),
    /^Too little/,
  );
  t.regex(
    said((n) => outcome('done\n', { out: `${n}` })),
    /^Too little.* 0 of 1 file\.$/,
  );
  t.regex(
    said((n) => outcome('', { [`out-${n}`]: 'a' })),
    /^Too little/,
  );
  t.is(
    said((n) => outcome(`${n} ms\n`, { out: 'a' })),
    'The outputs agree: the exit code, 0 of 1 printed line and 1 file.',
  );
});
