import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import test, { type ExecutionContext } from 'ava';
import { digestOf } from '../../bin/deploy/digest.js';
import { readHosts } from '../../bin/deploy/config.js';
import { hostSchema } from '../../bin/deploy/fields.js';
import { InstalledBuilds } from '../../bin/deploy/host/packages.js';
import { tarOf } from '../../bin/deploy/own-package.js';
import { layOut } from '../../compiler/build/own-package.js';
import { ROOT, Workspace } from '../compiler/workspace.js';

function read(t: ExecutionContext, text: string) {
  const space = new Workspace(t, { 'config.json': text });
  return readHosts(
    space.path('config.json'),
    (JSON.parse(text.replace('\uFEFF', '')) as { deploy: unknown }).deploy,
  );
}

test('hosts take the defaults, and a range names several', (t) => {
  const defaults = { slots: 2, folder: '/scratch' };
  const hosts = { 'n[08-10]': { slots: 4 }, queue: { slurm: [] }, here: { ssh: false } };
  t.deepEqual(
    read(t, JSON.stringify({ deploy: { defaults, hosts } })).map(({ name, way, fields, starter }) => [
      name,
      way.ssh,
      way.folder,
      fields.slots,
      starter.kind,
    ]),
    [
      ['n08', 'n08', '/scratch', 4, 'process'],
      ['n09', 'n09', '/scratch', 4, 'process'],
      ['n10', 'n10', '/scratch', 4, 'process'],
      ['queue', false, '/scratch', 2, 'slurm'],
      ['here', false, '/scratch', 2, 'process'],
    ],
  );
});

test('a list of names is enough', (t) => {
  t.deepEqual(
    read(t, '{ "deploy": { "hosts": ["me@a.example", "b[9-10]"] } }').map(({ way }) => way.ssh),
    ['me@a.example', 'b9', 'b10'],
  );
});

// The mistake is where ^ stands.
for (const [marked, message] of [
  ['{ ^"host": {} }', /unknown key "host". Did you mean "hosts"\?/],
  ['{ ^"hosts": 3 }', /"hosts" must be an object, as in /],
  ['{ "hosts": { "a": { "setup": "\\"]}: [{" }, ^"b": [] } }', /"b" must be an object/],
  ['{ "hosts": { ^"a": null } }', /"a" must be an object/],
  ['{ "hosts": ["a", ^{}] }', /holds only names/],
  ['{ "hosts": { "a": { ^"solts": 1 } } }', /Did you mean "slots"\?/],
  ['{ "hosts": { "a": { ^"password": "x" } } }', /goes in SUPERSCALAR_CLUSTER_PASSWORD/],
  ['{ "hosts": { "a": { ^"slots": "8" } } }', /"slots" must be a whole number from 1 to 1024/],
  ['{ "hosts": { "a": { "tags": ["x", ^"y,z"] } } }', /"tags" must be a list of words without commas/],
  ['{ "hosts": { "a": { ^"ssh": "-oProxyCommand=x" } } }', /Options go in "sshOptions"/],
  ['{ "hosts": { "a": { ^"broker": "redis://:pw@b" } } }', /with no scheme or password\.$/],
  ['{ "hosts": { ^"-oProxyCommand=x": {} } }', /cannot name a host/],
  ['{ "hosts": { ^"a[3-1]": {} } }', /cannot name a host/],
  ['{ "hosts": { ^"a[1-999999999]": {} } }', /at most 1000 hosts/],
  ['{ "hosts": { "a[1-3]": {}, ^"a2": {} } }', /a2 is named twice/],
  ['{ "hosts": { "a": {}, ^"a": {} } }', /given twice/],
  ['{ "defaults": { ^"tunnel": true }, "hosts": { "q": { "slurm": [] } } }', /jobs of q cannot use a tunnel/],
  ['{ "hosts": { "a": { "workers": 2, ^"listen": "0.0.0.0:7000" } } }', /cannot share a port/],
  ['{ "hosts": { "q": { "slurm": ["-t5", ^"--array=1-4"] } } }', /sbatch cannot be given --array=1-4/],
  ['{ "hosts": { "q": { ^"submit": "qsub {script}" } } }', /such as \["qsub", "\{script\}"\]/],
  ['{ "hosts": { "q": { ^"submit": ["qsub"] } } }', /"submit" needs "cancel"/],
  ['{ "hosts": { "q": { "submit": ["q", ^"{scirpt}"], "cancel": ["c", "{job}"] } } }', /mean "\{script\}"/],
  ['{ "hosts": { "q": { "submit": ["qsub"], ^"cancel": ["qdel", "all"] } } }', /which job it is about/],
  ['{ "hosts": { "q": { ^"jobId": "(" } } }', /must be a regular expression/],
] as const) {
  test(`${marked} is refused`, (t) => {
    const text = `\uFEFF{\r\n\t"deploy":\r\n\t${marked.replace('^', '')}\r\n}`;
    const error = t.throws(() => read(t, text), { name: 'ClusterProblem', message });
    t.true(error.message.includes(`config.json:3:${marked.indexOf('^') + 2}: `), error.message);
  });
}

test('the schema describes a host as it is checked', (t) => {
  const schema: unknown = JSON.parse(fs.readFileSync(path.join(ROOT, 'superscalar.schema.json'), 'utf8'));
  t.deepEqual((schema as { definitions: object }).definitions, { host: hostSchema() });
});

test('each shipped dependency finds the version that it has here, also through links', (t) => {
  const manifest = (...names: string[]) =>
    JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, '*'])) });
  const space = new Workspace(t, {
    'node_modules/b/package.json': manifest('c'),
    'node_modules/c/package.json': manifest('b'),
    'store/node_modules/a/package.json': manifest('b'),
    'store/node_modules/b/package.json': manifest(),
  });
  fs.symlinkSync(space.path('store/node_modules/a'), space.path('node_modules/a'), 'junction');
  t.deepEqual(Object.fromEntries(layOut(space.root, ['a', 'b'])), {
    'node_modules/a': space.path('store/node_modules/a'),
    'node_modules/b': space.path('node_modules/b'),
    'node_modules/a/node_modules/b': space.path('store/node_modules/b'),
    'node_modules/c': space.path('node_modules/c'),
  });
});

test('a host keeps the builds that run or were wanted lately, and refuses a damaged one', (t) => {
  const space = new Workspace(t, {});
  const packages = new InstalledBuilds(space.root);
  const [wanted, running, recent, unused] = ['a', 'b', 'c', 'd'].map((text) => {
    const bytes = tarOf(new Map([['dist/bin/deploy/host/launch.js', Buffer.from(text)]]));
    const archive = gzipSync(bytes).toString('base64');
    t.throws(() => packages.install(digestOf('other'), archive), { message: /damaged/ });
    packages.install(digestOf(bytes), archive);
    return digestOf(bytes);
  });
  for (const digest of [wanted, running, unused]) fs.utimesSync(space.path(digest), 0, 0);
  packages.keep(wanted, () => [running]);
  t.deepEqual(fs.readdirSync(space.root).sort(), [wanted, running, recent].sort());
});
