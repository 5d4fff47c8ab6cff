// One job for each page.
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { findPages, makeFolders, type Page, pagePath, render, writeIndex } from '../../samples/site/pages.js';
import { createPool } from './pool.js';

interface Job {
  sources: string;
  name: string;
}

export default function doPage({ sources, name }: Job): Page {
  return render(name, join(sources, `${name}.md`), pagePath(name));
}

if (isMainThread) {
  const sources = process.argv[2];
  const pool = createPool<Job, Page>(import.meta.url);
  const names = findPages(sources);
  makeFolders(names);
  writeIndex(await Promise.all(names.map((name) => pool.run({ sources, name }))));
}
