import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { checkProgram } from '../../../compiler/build/build.js';
import { plainDiagnostic, plainFinding } from '../../../compiler/diagnostics/plain.js';

const folder = mkdtempSync(join(tmpdir(), 'statements-'));
test.after.always(() => rmSync(folder, { recursive: true }));

const WORK = 'function work(n: number): number { while (n > 9) n--; return n; }\n';
let count = 0;

function check(source: string) {
  const file = join(folder, `program-${count++}.mts`);
  writeFileSync(file, WORK + source);
  const { diagnostics, findings } = checkProgram(file);
  return { diagnostics: diagnostics.map(plainDiagnostic), findings: findings.map(plainFinding) };
}

test("findings have the user's positions, and name a statement after its line", (t) => {
  const loop = 'for (let i = 0, n = 0; ; i++) { const r = work(i); n += work(n); if (r > 3) break; }';
  const { findings } = check(`// @task\n${loop}`);
  t.like(findings[0], { kind: 'loop', line: 3, column: 1, tasks: ['loop@3.1', 'loop@3.2'] });
  t.like(findings[0].obstacle, { line: 3, column: loop.indexOf('r > 3') + 1 });
  t.deepEqual(
    findings.slice(1).map(({ column }) => column),
    [loop.indexOf('work(i)') + 1, loop.indexOf('work(n)') + 1],
  );
});

test('the tags of a statement are checked, also against its updates', (t) => {
  const { diagnostics } = check(`const all: number[] = [];
// @task @in all, missing
for (const n of [1, 2]) all.push(work(n));`);
  t.like(diagnostics, [
    { code: 'unknown-name', line: 3, column: 19 },
    { code: 'changes-input', line: 4, column: 25 },
  ]);
});

test('a statement of which nothing can move gets a warning', (t) => {
  const { diagnostics } = check(`// @task\nfor (const n of [1, 2]) eval('work(n)');`);
  t.like(diagnostics, [{ severity: 'warning', code: 'nothing-to-move', line: 3 }]);
});

test('a function is cut for its updates, unless its work needs them', (t) => {
  const { findings } = check(`let sum = 0, state = 0;
/** @task */ function adds(n: number) { sum += work(n); sum += work(-n); }
/** @task */ function steps(n: number) { state = work(state + n); state = work(state); }
/** @task */ function sums(n: number) { work(n); const all = [n].reduce((a, b) => a + b); work(all); }
for (const n of [1, 2]) { adds(n); steps(n); sums(n); }`);
  t.deepEqual(findings.find(({ kind }) => kind === 'loop')?.tasks, ['adds.1', 'adds.2', 'steps', 'sums']);
});
