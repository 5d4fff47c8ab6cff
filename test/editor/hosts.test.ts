import test from 'ava';
import fc from 'fast-check';
import { changesOf, hostText } from '../../bin/editor/model/host-form.js';
import {
  readConfiguration,
  removeHost,
  saveDefaults,
  saveHost,
  setCluster,
} from '../../bin/editor/server/hosts/configuration.js';
import { removeMember, renameMember, setMember } from '../../bin/editor/server/hosts/json-edit.js';
import { Cluster } from '../../scripts/harness/cluster.js';
import { Workspace } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { serveWorkflow } from './served.js';

const FILE = 'superscalar.config.json';

test('any series of edits gives the JSON that it should', (t) => {
  const key = fc.constantFrom('a', 'b', 'c "d": {', 'é\\');
  const value = fc.oneof(key, fc.integer(), fc.boolean(), fc.array(key));
  const object = fc.dictionary(key, fc.dictionary(key, value, { noNullPrototype: true }), {
    noNullPrototype: true,
  });
  const edit = fc.tuple(fc.constantFrom('set', 'remove', 'rename'), key, key, value, fc.nat(2));
  fc.assert(
    fc.property(object, fc.constantFrom('', '  ', '\t'), fc.array(edit), (start, indent, edits) => {
      const model = structuredClone(start);
      let text = JSON.stringify(start, undefined, indent);
      for (const [kind, outer, inner, given, depth] of edits) {
        if (kind === 'set') {
          text = setMember(text, [outer, inner], given, depth);
          (model[outer] ??= {})[inner] = given;
        } else if (kind === 'remove') {
          text = removeMember(text, [outer, inner]);
          delete model[outer]?.[inner];
        } else if (outer in model && !(inner in model)) {
          text = renameMember(text, [outer], inner);
          model[inner] = model[outer];
          delete model[outer];
        }
        t.deepEqual(JSON.parse(text), model);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('an edit of a host changes nothing else in the file', (t) => {
  const lines = (...hosts: string[]): string =>
    [
      '\uFEFF{',
      '\t"workers" :4, "checkpointLimit": 1e9,',
      '\t"deploy": {',
      '\t\t"hosts": {',
      ...hosts.map((each) => `\t\t\t${each}`),
      '\t\t}',
      '\t}',
      '}',
    ].join('\r\n');
  const space = new Workspace(t, {
    [FILE]: lines('"node[1-4]": {},', '"big": { "ssh": "me@big", "slots": 32, "tags": ["gpu"] }'),
    'sub/flow.gel': '',
  });
  const folder = space.path('sub');
  saveHost(folder, 'big', 'large', { ssh: 'me@big', slots: 16, tags: null, tunnel: true });
  saveHost(folder, undefined, 'hpc', { slurm: ['--time=1:00'], workers: 2, ssh: null });
  removeHost(folder, 'node[1-4]');
  const expected = lines(
    '"large": { "ssh": "me@big", "slots": 16, "tunnel": true },',
    '"hpc": { "slurm": ["--time=1:00"], "workers": 2 }',
  );
  t.is(space.read(FILE), expected);

  t.throws(() => saveHost(folder, 'hpc', 'hpc', { slots: 0 }), {
    message: '"slots" must be a whole number from 1 to 1024.',
  });
  t.throws(() => saveHost(folder, undefined, 'my host', {}), { message: /cannot name a host/ });
  t.throws(() => saveHost(folder, 'hpc', 'large', {}), { message: 'There is a host large already.' });
  t.throws(() => saveDefaults(folder, { tunnel: true }), { message: /jobs of hpc cannot use a tunnel/ });
  t.throws(() => setCluster(folder, 'redis://:secret@head'), { message: /password/ });
  t.throws(() => setCluster(folder, 'head:6379'), { message: /such as redis:/ });
  t.is(space.read(FILE), expected);
});

test('a configuration is made, a list of names grows into hosts, and a damaged file is left alone', (t) => {
  const space = new Workspace(t, {});
  setCluster(space.root, 'redis://head:6379');
  saveHost(space.root, undefined, 'here', { ssh: false });
  t.is(
    space.read(FILE),
    '{\n  "cluster": "redis://head:6379",\n  "deploy": {\n    "hosts": {\n      "here": { "ssh": false }\n    }\n  }\n}\n',
  );

  space.write({
    [FILE]: '{ "cluster": "redis://:secret@head", "deploy": { "hosts": ["a", "b[1-2]", "c"] } }',
  });
  removeHost(space.root, 'c');
  saveHost(space.root, 'a', 'a', { slots: 2 });
  t.like(readConfiguration(space.root), {
    cluster: 'redis://head',
    hasPassword: true,
    hosts: [{ name: 'a', fields: { slots: 2 } }, { names: ['b1', 'b2'] }],
  });

  space.write({ [FILE]: '{ "workers": 2, }' });
  t.regex(readConfiguration(space.root).problem!, /cannot be read as JSON/);
  t.throws(() => saveHost(space.root, undefined, 'a', {}), { message: /cannot be read as JSON/ });
  t.is(space.read(FILE), '{ "workers": 2, }');
});

test('a form gives the keys of its kind of host, whatever the defaults are', (t) => {
  const submit = ['bsub', '-J', '{name}', '-R', 'span[hosts=1]', "it's two"];
  const typed = {
    submit: hostText('submit', submit),
    cancel: 'bkill {job} *',
    slots: ' 8 ',
    tags: 'a, b',
    node: '',
  };
  t.deepEqual(changesOf({ name: 'q', kind: 'batch', typed }, { slurm: [] }, { tunnel: true }), {
    slurm: null,
    tunnel: false,
    node: null,
    submit,
    cancel: ['bkill', '{job}', '*'],
    slots: 8,
    tags: ['a', 'b'],
  });
  t.deepEqual(changesOf({ name: 'a', kind: 'local', typed: { workers: '2' } }, { ssh: false }, {}), {
    workers: 2,
  });
  t.like(changesOf({ name: 'a', kind: 'ssh', typed: {} }, {}, { ssh: false }), { ssh: 'a' });
  t.throws(() => changesOf({ name: 'a', kind: 'ssh', typed: {} }, {}, { slurm: [] }), {
    message: /The defaults/,
  });
  t.throws(() => changesOf({ name: 'a', kind: 'batch', typed: {} }, {}, {}), { message: /submits a job/ });
  t.throws(() => changesOf({ name: 'a', kind: 'batch', typed: { submit: 'a | b' } }, {}, {}), {
    message: /No shell/,
  });
});

needing('redis-server').test('a host is checked, started, used for a run and stopped', async (t) => {
  const cluster = await Cluster.start(() => ['--requirepass', 'open sesame']);
  t.teardown(() => cluster.stop());
  const space = new Workspace(t, {
    'flow.gel': 'say := { exec = "echo"; args = "hello"; stdout = "said" }\nsay',
  });
  const editor = await serveWorkflow(t, space, 'flow.gel');
  await editor.ask('hosts.setCluster', { cluster: cluster.url });
  await editor.ask('hosts.save', {
    name: 'here',
    changes: { ssh: false, slots: 1, folder: 'host', cacheDir: 'host/cache' },
  });
  const { broker, hosts } = await editor.ask('hosts.check', { names: ['here'] });
  t.regex(broker.problem!, /password/);
  t.like(hosts, [{ name: 'here', isReachable: true, problems: [] }]);

  await editor.ask('hosts.setCluster', { password: 'open sesame' });
  t.false(space.read(FILE).includes('sesame'));
  try {
    t.true(await editor.ask('hosts.up', { names: [] }));
    t.like((await editor.ask('hosts.status', {})).hosts, [{ workers: [{ state: 'up', slots: 1 }] }]);
    await editor.ask('runs.configure', { place: 'cluster' });
    await editor.ask('runs.try', { step: 'say' });
    const trial = await editor.follow('trial');
    t.like(trial, { state: 'finished', calls: [{ host: 'here' }] }, trial.log);
    t.is(await editor.read(`${trial.calls[0].folder}/said`), 'hello\n');
  } finally {
    t.true(await editor.ask('hosts.down', { names: ['here'] }));
  }
});
