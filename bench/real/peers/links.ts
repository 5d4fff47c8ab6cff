import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

const library = isMainThread ? undefined : await import('cheerio');

export default function linksOf(path: string): string[] {
  return library!
    .load(readFileSync(path, 'utf8'))('main li > a[href$=".html"]')
    .toArray()
    .map(({ attribs }) => attribs.href);
}

if (isMainThread) {
  const folder = process.argv[2];
  const names = readdirSync(folder);
  const pages = new Set(names);
  const links = await runAll(
    import.meta.url,
    linksOf,
    names.map((name) => join(folder, name)),
  );
  names.forEach((page, index) => {
    const broken = links[index].filter((link) => !pages.has(link));
    if (broken.length > 0) console.log(`${page}: ${broken.length} broken`);
  });
}
