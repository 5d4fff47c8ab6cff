import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { DEPLOY_KEY, SETTINGS } from '../../runtime/options.js';
import { type Outcome, ROOT, Workspace } from '../compiler/workspace.js';

const MODULE = pathToFileURL(path.join(ROOT, 'dist/runtime/options.js')).href;

function read(
  t: ExecutionContext,
  given: { config?: string; workers?: string; flags?: object },
): Promise<Outcome> {
  const space = new Workspace(t, {
    'main.mjs': `import { readOptions, setFlags } from ${JSON.stringify(MODULE)};
      setFlags(${JSON.stringify(given.flags ?? {})});
      console.log(JSON.stringify(readOptions()));`,
    ...(given.config !== undefined && { 'superscalar.config.json': given.config }),
  });
  Object.assign(space.env, { SUPERSCALAR_WORKERS: given.workers, SUPERSCALAR_REPORT: undefined });
  return space.node(['main.mjs']);
}

test('flags override the environment, which overrides the file', async (t) => {
  const config = '\uFEFF{ "$schema": "x",\r\n"workers": 7, "report": true }';
  const outcomes = await Promise.all([
    read(t, {}),
    read(t, { config, workers: '' }),
    read(t, { config, workers: '5' }),
    read(t, { config, workers: '5', flags: { workers: 0, report: false } }),
  ]);
  t.deepEqual(
    outcomes.map(({ stdout }): unknown => JSON.parse(stdout)),
    [
      { workers: availableParallelism(), report: false },
      { workers: 7, report: true },
      { workers: 5, report: true },
      { workers: 0, report: false },
    ],
  );
});

test('a cluster makes the default no local workers, and can be switched off', async (t) => {
  const config = '{ "cluster": "valkey://broker" }';
  const outcomes = await Promise.all([read(t, { config }), read(t, { config, flags: { cluster: 'off' } })]);
  t.deepEqual(
    outcomes.map(({ stdout }): unknown => JSON.parse(stdout)),
    [
      { workers: 0, report: false, cluster: 'redis://broker' },
      { workers: availableParallelism(), report: false },
    ],
  );
});

for (const [given, message] of [
  [{ workers: '2.5' }, /SUPERSCALAR_WORKERS must be a whole number from 0 to 1024, not "2.5"/],
  [{ config: '{ "workers": -1 }' }, /"workers" must be a whole number/],
  [{ config: '{ "report": "often" }' }, /"report" must be true or false/],
  [{ config: '{ "wrokers": 1 }' }, /unknown key "wrokers". Did you mean "workers"\?/],
  [{ config: '{\n"workers": }' }, /cannot be read as JSON/],
  [{ config: '[]' }, /must hold an object/],
] as const) {
  test(`${JSON.stringify(given)} is refused in one line`, async (t) => {
    const { status, stderr } = await read(t, given);
    t.is(status, 2);
    t.regex(stderr, message);
    t.regex(stderr, /^superscalar: .*\n$/);
  });
}

test('the schema lists every setting', (t) => {
  const schema = JSON.parse(fs.readFileSync(path.join(ROOT, 'superscalar.schema.json'), 'utf8')) as {
    properties: object;
  };
  t.deepEqual(Object.keys(schema.properties), ['$schema', ...Object.keys(SETTINGS), DEPLOY_KEY]);
});
