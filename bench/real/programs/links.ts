// Finds the links of pages with cheerio, and reports those that lead nowhere.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'cheerio';

/** @task */
function linksOf(path: string): string[] {
  return load(readFileSync(path, 'utf8'))('main li > a[href$=".html"]')
    .toArray()
    .map(({ attribs }) => attribs.href);
}

const folder = process.argv[2];
const pages = new Set(readdirSync(folder));
for (const page of pages) {
  const broken = linksOf(join(folder, page)).filter((link) => !pages.has(link));
  if (broken.length > 0) console.log(`${page}: ${broken.length} broken`);
}
