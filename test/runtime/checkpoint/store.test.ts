import fs from 'node:fs';
import { join } from 'node:path';
import { deserialize } from 'node:v8';
import test from 'ava';
import { decodeBody, decodeQueries } from '../../../runtime/plugins/checkpoint/calls/body.js';
import { Packages } from '../../../runtime/plugins/checkpoint/calls/packages.js';
import { Folder, markFinished } from '../../../runtime/plugins/checkpoint/store/folder.js';
import { describeRival, takeLock, type LockHolder } from '../../../runtime/plugins/checkpoint/store/lock.js';
import {
  BodyReader,
  Damaged,
  Head,
  segmentPath,
  SegmentWriter,
  SIGNATURE,
  UNUSABLE,
  type Listed,
} from '../../../runtime/plugins/checkpoint/store/segment.js';
import { decodeLog } from '../../../runtime/plugins/checkpoint/undo/format.js';
import { withDescriptor } from '../../../runtime/effects/files/store/disk.js';
import { Staging } from '../../../runtime/effects/files/store/staging.js';
import { Classes } from '../../../runtime/values/classes.js';
import { applyOutcome } from '../../../runtime/values/codec/index.js';
import { SETTINGS } from '../../../runtime/options.js';
import { flipByte, newFolder } from './support.js';

const ID = { run: 1, thread: 1 };

function write(folder: string, records: Record<string, number>): string {
  const writer = new SegmentWriter(folder, ID);
  for (const [text, use] of Object.entries(records))
    writer.append(Buffer.alloc(Head.length, text), use, text.length, [Buffer.from(text)]);
  return segmentPath(folder, ID);
}

function open<Result>(folder: string, record: Listed, read: (reader: BodyReader) => Result): Result {
  return withDescriptor(segmentPath(folder, record), 'r', (fd) => read(new BodyReader(fd, record.offset)));
}

/** The bodies that can be read, and whether anything was found to be wrong. */
function readAll(path: string) {
  const folder = new Folder(path);
  let isFaulty = folder.faults.size > 0;
  const bodies = folder.usable().flatMap((record) => {
    try {
      return open(path, record, (reader) => {
        const body = reader.read(record.size - Head.end - 4).toString();
        reader.finish();
        return body;
      });
    } catch (error) {
      isFaulty = error instanceof Damaged;
      return [];
    }
  });
  return { bodies, isFaulty };
}

test('a segment that is cut anywhere loses only its tail, in silence', (t) => {
  const folder = newFolder(t);
  const file = write(folder, { one: 1, two: 1 });
  const whole = fs.readFileSync(file);
  const firstEnd = SIGNATURE.length + (whole.length - SIGNATURE.length) / 2;
  for (let length = 0; length < whole.length; length++) {
    fs.writeFileSync(file, whole.subarray(0, length));
    t.deepEqual(readAll(folder), { bodies: length < firstEnd ? [] : ['one'], isFaulty: false });
  }
});

test('damage to any byte is noticed, and gives no wrong record', (t) => {
  const folder = newFolder(t);
  const file = write(folder, { one: 1, two: 1 });
  const whole = fs.readFileSync(file);
  for (let at = 0; at < whole.length; at++) {
    fs.writeFileSync(file, whole);
    flipByte(file, at);
    const { bodies, isFaulty } = readAll(folder);
    t.true(isFaulty && ['', 'one', 'two'].includes(bodies.join()), `byte ${at} gave ${bodies.join()}`);
  }
});

test('a segment of another format is dropped, and the files of others are left alone', (t) => {
  const folder = newFolder(t);
  fs.writeFileSync(segmentPath(folder, ID), 'superscalar calls 99\nlater');
  fs.writeFileSync(join(folder, 'calls-of-mine.txt'), '');
  t.deepEqual([...new Folder(folder).faults], ['other format']);
  t.deepEqual(fs.readdirSync(folder), ['calls-of-mine.txt']);
});

test('pruning keeps what the last finished run and the runs since have used', (t) => {
  const folder = newFolder(t);
  write(folder, { old: 1, finished: 2, unretired: UNUSABLE, crashed: 3 });
  markFinished(folder, 2, Date.now());
  new Folder(folder).prune();
  t.deepEqual(readAll(folder), { bodies: ['finished', 'crashed'], isFaulty: false });
  t.is(new Folder(folder).nextRun, 4);
  new Folder(folder).prune(true);
  t.deepEqual(readAll(folder).bodies, []);
});

test('the lock is held by a live process, and by one elsewhere only while its heart beats', (t) => {
  const folder = newFolder(t);
  t.is(typeof takeLock(folder), 'function');
  const holder = takeLock(folder) as LockHolder;
  t.is(holder.pid, process.pid);

  const file = join(folder, fs.readdirSync(folder)[0]);
  const abandoned = file.replace(/.{12}$/, '0'.repeat(12));
  fs.rmSync(file);
  fs.writeFileSync(abandoned, JSON.stringify({ ...holder, host: 'far', space: 'far' }));
  t.regex(describeRival(takeLock(folder) as LockHolder), /on far, or was in the last 15 seconds/);
  fs.utimesSync(abandoned, 1, 1);
  t.is(typeof takeLock(folder), 'function');
  t.false(fs.existsSync(abandoned));
});

test('sizes are read as people write them', (t) => {
  const sizes = ['500MB', ' 1.5 gb', '2GiB', '64k', 1000, '0', '-1', 'lots', '1,5GB', true];
  t.deepEqual(
    sizes.map((size) => SETTINGS.checkpointLimit.parse(size)),
    [5e8, 1.5e9, 2 ** 31, 64_000, 1000, undefined, undefined, undefined, undefined, undefined],
  );
});

test('a package changes with the versions beneath it, and a linked one with its files', (t) => {
  const folder = newFolder(t);
  const put = (name: string, text: string) => {
    fs.mkdirSync(join(folder, name, '..'), { recursive: true });
    fs.writeFileSync(join(folder, name), text);
  };
  const digests = () =>
    ['top', 'linked'].map((specifier) =>
      new Packages(`file://${folder}/tasks.mjs`).digestOf({ specifier, from: './main.js' }),
    );
  const changedBy = (name: string, text: string) => {
    const before = digests();
    put(name, text);
    return digests().map((digest, index) => digest !== before[index]);
  };
  put('node_modules/top/package.json', '{ "version": "1.0.0", "dependencies": { "deep": "*" } }');
  put('node_modules/top/index.js', '');
  put('node_modules/deep/package.json', '{ "version": "1.0.0" }');
  put('linked/index.js', "require('./inner')");
  put('linked/inner.js', '1');
  fs.symlinkSync('../linked', join(folder, 'node_modules/linked'));
  t.deepEqual(changedBy('node_modules/deep/package.json', '{ "version": "1.0.1" }'), [true, false]);
  t.deepEqual(changedBy('linked/inner.js', '2'), [false, true]);
  t.deepEqual(changedBy('linked/README.md', 'words'), [false, false]);
});

// What a program left that was killed after one call, which doubled an array, wrote a file and printed a line.
test('the specimen of format 1 opens', (t) => {
  const path = newFolder(t);
  fs.cpSync(new URL('specimen', import.meta.url), path, { recursive: true });
  const [record] = new Folder(path).usable();
  const questions = Buffer.from(record.label.slice(Head.questions, Head.answers), 'latin1');
  const queries = open(path, record, (reader) => decodeQueries(reader, questions));
  t.deepEqual(queries.at(-1), ['file', 'writable', '/tmp/specimen/out.txt']);

  const array = new Float64Array(2);
  const staging = new Staging(join(path, 'staging/0'));
  const effects = open(path, record, (reader) => decodeBody(reader, [new Uint8Array(array.buffer)], staging));
  const [result] = applyOutcome(effects.outcome, { objects: [array], spans: [] }, new Classes());
  t.deepEqual([result, [...array]], [{ name: 'twice', tags: new Set([1.5]) }, [2, 4]]);
  t.like(deserialize(effects.output!), { actions: [0], data: ['doubled'] });
  t.like(effects.written!.changes, [{ action: 'write', content: [new Uint8Array(Buffer.from('2,4'))] }]);
  t.like(decodeLog(fs.readFileSync(join(path, 'undo/log'))), [
    { path: '/tmp/specimen/out.txt', original: { kind: 'absent' }, cell: { size: 3, isBusy: false } },
  ]);
});
