import { join } from 'node:path';
import test from 'ava';
import ts from 'typescript';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Fuzzer, writePrograms } from './batch.js';
import { firstLargeSeed } from './large.js';

const workspace = createWorkspace();
const seeds = Array.from({ length: 36 }, (_, i) => i + 1);

test.serial('generated programs are well typed', (t) => {
  const program = ts.createProgram([writePrograms(seeds, join(workspace, 'typed'))], {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
  });
  t.is(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost({})), '');
});

test.serial('generated programs behave as their sequential runs, with many calls on workers', async (t) => {
  const fuzzer = new Fuzzer(workspace);
  await fuzzer.check([...seeds, ...seeds.slice(0, 12).map((seed) => firstLargeSeed + seed)]);
  t.deepEqual(fuzzer.failures, [], 'Repeat one with: npm run fuzz -- --programs 1 --seed SEED');
  t.true(fuzzer.workerShare > 0.25, JSON.stringify([...fuzzer.places]));
});
