import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, freePort, Service } from '../../scripts/harness/cluster.js';
import { needing } from '../runtime/monitor/tools.js';
import { inPlace, newFolder, Scene, startCluster } from './support.js';

const { test } = needing('redis-server');
const PASSWORD = 'p@ss/wörd 1';

test('wrong credentials are refused in one line, before the program starts, and are not repeated', async (t) => {
  const cluster = await startCluster(t, () => [
    '--requirepass',
    PASSWORD,
    '--user',
    'plain',
    'on',
    '>hunter2',
    '~*',
    '+@all',
    '-@scripting',
  ]);
  const nowhere = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  const attempts: [Service, RegExp][] = [
    [
      new Scene(cluster, ['squares', 1, 0], {
        env: { SUPERSCALAR_CLUSTER: cluster.url.replace('//', '//plain:hunter2@') },
      }),
      /allows this user too little/,
    ],
    [new Scene(cluster, ['squares', 1, 0]), /needs a password/],
    [
      new Scene(cluster, ['squares', 1, 0], { env: { SUPERSCALAR_CLUSTER_PASSWORD: 'hunter2' } }),
      /refused the user name or the password/,
    ],
    [
      new Scene(cluster, ['squares', 1, 0], { env: { SUPERSCALAR_CLUSTER: nowhere } }),
      /Cannot reach the broker redis:\/\/127/,
    ],
    [
      new Scene(cluster, ['squares', 1, 0], { env: { SUPERSCALAR_CLUSTER: 'http://:hunter2@host' } }),
      /must be the URL of a Redis/,
    ],
    [
      new Service([process.execPath, CLI, 'worker', '--cluster', cluster.url.replace('//', '//:hunter2@')]),
      /refused the user name/,
    ],
  ];
  for (const [attempt, message] of attempts) {
    t.is(await attempt.ended, 2);
    t.regex(attempt.output, /^superscalar: .*\n$/);
    t.regex(attempt.output, message);
    t.notRegex(attempt.output, /hunter2/);
  }
});

test('a user whose ACL allows only our keys can run, and the broker learns nothing of the environment', async (t) => {
  const cluster = await startCluster(t, () => [
    '--user',
    'lab',
    'on',
    `>${PASSWORD}`,
    '~superscalar:*',
    '+@all',
    '-@admin',
  ]);
  const monitor = new Service(['redis-cli', '-p', `${cluster.port}`, 'monitor']);
  t.teardown(() => void monitor.stop());
  await monitor.says(/OK/);
  cluster.url = cluster.url.replace('//', `//lab:${encodeURIComponent(PASSWORD)}@`);
  const worker = await cluster.addWorker('only', { flags: ['--cluster', cluster.url] });
  t.notRegex(readFileSync(`/proc/${worker.child.pid}/cmdline`, 'utf8') + worker.output, /lab:|p%40ss/);

  const env = {
    READ: 'plain-value',
    UNREAD: 'unread-secret',
    MY_TOKEN: 'withheld-secret',
    SUPERSCALAR_WITHHOLD: '*_TOKEN',
  };
  const scene = new Scene(cluster, ['variables', 'READ', 'MY_TOKEN'], { env });
  await scene.gives(t, 'plain-value\nwithheld-secret\n');
  t.deepEqual(scene.places, {
    worker: 1,
    'main: reads the variable MY_TOKEN, which is withheld from the cluster': 1,
  });
  await monitor.says(/farewell/);
  const tool = new Scene(cluster, ['printenv', 'READ', 'UNREAD'], {
    env: { ...env, SUPERSCALAR_WITHHOLD: '', HOME: '/home-secret' },
  });
  await tool.gives(t, 'plain-value\nunread-secret\n');
  t.deepEqual(tool.places, { worker: 2 });
  const copy = new Scene(cluster, ['printenv', 'MY_TOKEN', 'READ'], { env });
  await copy.gives(t, 'withheld-secret\nplain-value\n');
  t.deepEqual(copy.places, {
    'main: takes the whole environment, of which MY_TOKEN is withheld from the cluster': 2,
  });
  const messages = [...monitor.output.matchAll(/text\\":\\"([\w+/=]+)/g)].map(([, text]) =>
    Buffer.from(text, 'base64').toString('latin1'),
  );
  t.true(messages.length > 4);
  t.notRegex(messages.join() + monitor.output, /plain-value|-secret|p%40ss|printenv/);
});

test('with TLS the broker is checked, and data is encrypted', async (t) => {
  const folder = newFolder();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name));
  const request =
    '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', ['req', ...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const files = ['--tls-cert-file', cert, '--tls-key-file', key, '--tls-ca-cert-file', cert];
  const cluster = await startCluster(t, (port) => ['--port', '0', '--tls-port', `${port}`, ...files]);
  cluster.url = cluster.url.replace('redis:', 'rediss:');

  const untrusting = new Scene(cluster, ['squares', 1, 0]);
  t.is(await untrusting.ended, 2);
  t.regex(untrusting.stderr, /TLS with the broker .* failed .*--cluster-ca/);

  const env = { SUPERSCALAR_CLUSTER_CA: cert, SUPERSCALAR_CLUSTER_CERT: cert, SUPERSCALAR_CLUSTER_KEY: key };
  const [maker] = await Promise.all(
    ['maker', 'user'].map((name) => cluster.addWorker(name, { env, flags: ['--tags', name] })),
  );
  const scene = new Scene(cluster, ['pipeline', 2], { env });
  await scene.gives(t, await inPlace('pipeline', 2));
  t.deepEqual(scene.places, { worker: 4 });
  await t.throwsAsync(fetch(`http://${/cache at (\S+)/.exec(maker.output)![1]}/`));
});
