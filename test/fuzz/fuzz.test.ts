import { join } from 'node:path';
import test from 'ava';
import ts from 'typescript';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Fuzzer, writePrograms } from './batch.js';
import { firstGatheredSeed } from './gathered.js';
import { firstTopicSeed } from './generate.js';
import { firstHelpersSeed } from './helpers.js';
import { firstLargeSeed } from './large.js';
import { firstRoundsSeed } from './rounds.js';
import { firstStoresSeed } from './stores.js';
import { firstStridesSeed } from './strides.js';
import { firstNestingSeed } from './topics/nesting.js';

const workspace = createWorkspace();
const seedsFrom = (first: number, count: number) => Array.from({ length: count }, (_, i) => first + i);
const general = seedsFrom(1, 100);
const large = seedsFrom(firstLargeSeed + 1, 12);
const topics = seedsFrom(firstTopicSeed, 96);

test.serial('generated programs are well typed', (t) => {
  const program = ts.createProgram([writePrograms([...general, ...topics], join(workspace, 'typed'))], {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
  });
  t.is(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost({})), '');
});

test.serial('requests, processes and chains have one order in a sequential run', async (t) => {
  const fuzzer = new Fuzzer(workspace, true);
  await fuzzer.check(topics);
  t.deepEqual(fuzzer.failures, []);
});

const matchSequentialRuns = test.macro(async (t, seeds: number[], leastShare: number) => {
  const fuzzer = new Fuzzer(workspace);
  await fuzzer.check(seeds);
  t.deepEqual(fuzzer.failures, [], 'Repeat one with: npm run fuzz -- --programs 1 --seed SEED');
  t.true(fuzzer.workerShare > leastShare, JSON.stringify([...fuzzer.places]));
});

test(
  'generated programs behave as their sequential runs, with many calls on workers',
  matchSequentialRuns,
  [...general, ...large],
  0.25,
);
test(
  'so do those with memo tables and classes as values',
  matchSequentialRuns,
  seedsFrom(firstHelpersSeed, 16),
  0.1,
);
test('so do those with packages, requests, processes and chains', matchSequentialRuns, topics, 0.05);
test(
  'so do those whose loops and blocks are tasks',
  matchSequentialRuns,
  seedsFrom(firstRoundsSeed, 30),
  0.1,
);
test('so do those with many short rounds', matchSequentialRuns, seedsFrom(firstStridesSeed, 10), 0.1);
test(
  'so do those with async rounds that use files',
  matchSequentialRuns,
  seedsFrom(firstGatheredSeed, 12),
  0.05,
);
test('so do those with recursion and work lists', matchSequentialRuns, seedsFrom(firstNestingSeed, 20), 0.25);
test(
  'so do those that update totals and elements',
  matchSequentialRuns,
  seedsFrom(firstStoresSeed, 20),
  0.25,
);
