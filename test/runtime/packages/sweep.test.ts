import fs from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { sweepDaily } from '../../../runtime/effects/packages/sweep.js';
import { newFolder } from '../checkpoint/support.js';

test('the cache loses what is old or beyond its size, once a day, and nothing else', (t) => {
  const root = newFolder(t);
  const add = (name: string, days: number, size = 1): void => {
    const [file, time] = [join(root, name), Date.now() / 1000 - days * 86_400];
    fs.mkdirSync(join(file, '..'), { recursive: true });
    fs.writeFileSync(file, '');
    fs.truncateSync(file, size);
    fs.utimesSync(file, time, time);
  };
  const left = (): string[] =>
    ['scopes-1', 'scopes-2', 'other'].flatMap((name) => fs.readdirSync(join(root, name)));
  add('scopes-1/old', 40);
  add('scopes-2/new', 1, 60e6);
  add('scopes-2/surplus', 2, 60e6);
  add('other/foreign', 40);
  sweepDaily(root, 'scopes-', Date.now());
  t.deepEqual(left(), ['new', 'foreign']);
  add('scopes-1/old', 40);
  sweepDaily(root, 'scopes-', Date.now());
  t.deepEqual(left(), ['old', 'new', 'foreign']);
});
