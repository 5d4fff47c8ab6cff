import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import test, { type ExecutionContext } from 'ava';
import { ObjectCache } from '../../runtime/plugins/cluster/objects/cache.js';
import { DepotClient } from '../../runtime/plugins/cluster/objects/client.js';
import { DepotServer } from '../../runtime/plugins/cluster/objects/server.js';
import { streamOf } from '../../runtime/plugins/cluster/objects/streams.js';

function makeCache(t: ExecutionContext, limit: number) {
  const folder = mkdtempSync(join(tmpdir(), 'objects-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const cache = new ObjectCache(join(folder, 'objects'), limit);
  async function add(text: string, user = 'run', lasts = false) {
    const reference = { digest: hash('sha256', text), size: text.length };
    await cache.receive(reference, (file) => writeFile(file, text));
    cache.pin(reference.digest, user, lasts);
    return reference;
  }
  return { cache, add, folder };
}

test('the cache evicts what was used longest ago, and nothing that is in use', async (t) => {
  const { cache, add, folder } = makeCache(t, 12);
  const [held, old, recent] = [await add('held'), await add('old!'), await add('used')];
  cache.unpin([old.digest, recent.digest]);
  const fresh = await add('new!');
  t.deepEqual(
    readdirSync(join(folder, 'objects')).sort(),
    [held, recent, fresh].map(({ digest }) => digest).sort(),
  );
  t.is(cache.bytes, 12);
});

test('the end of a run removes its data, but not code or what another run uses', async (t) => {
  const { cache, add } = makeCache(t, 100);
  const objects = [
    await add('data'),
    await add('code', 'run', true),
    await add('both'),
    await add('both', 'other'),
  ];
  cache.unpin(objects.map(({ digest }) => digest));
  cache.forget('run');
  t.deepEqual(
    objects.map(({ digest }) => cache.fileOf(digest) !== undefined),
    [false, true, true, true],
  );
});

test('an object that the system has cleared away is fetched again', async (t) => {
  const { cache, add, folder } = makeCache(t, 100);
  const { digest } = await add('code');
  cache.unpin([digest]);
  rmSync(join(folder, 'objects'), { recursive: true });
  t.is(cache.pin(digest, 'run'), undefined);
  await add('code');
  t.is(readFileSync(cache.fileOf(digest)!, 'utf8'), 'code');
  t.is(cache.bytes, 4);
});

for (const encrypts of [false, true]) {
  test(`a depot ${encrypts ? 'with' : 'without'} TLS serves only cached objects, to those who have its key`, async (t) => {
    const { cache, add, folder } = makeCache(t, 100);
    const server = new DepotServer(
      { fileOf: (digest) => cache.fileOf(digest), take: () => undefined },
      encrypts,
    );
    const addresses = [`127.0.0.1:${await server.listen('127.0.0.1', 0)}`];
    const [client, stranger] = [server.key, 'a guess'].map(
      (key) => new DepotClient({ addresses, key, encrypts }),
    );
    t.teardown(() => [client, stranger, server].forEach((one) => one.close()));
    const object = await add('contents');
    writeFileSync(join(folder, 'beside'), 'private');

    t.is(String(await buffer(client.get(object))), 'contents');
    await t.throwsAsync(buffer(stranger.get(object)), { message: /cannot be reached/ });
    await t.throwsAsync(buffer(client.get({ digest: '..%2Fbeside', size: 7 })), { message: /404/ });
    await t.throwsAsync(client.put({ digest: hash('sha256', 'x'), size: 1 }, streamOf([Buffer.from('x')])), {
      message: /409/,
    });
    writeFileSync(cache.fileOf(object.digest)!, 'damaged!');
    await t.throwsAsync(buffer(client.get(object)), { message: /did not match its hash/ });
  });
}
