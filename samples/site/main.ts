// Builds a web site from a folder of Markdown files, with the marked library.
import { join } from 'node:path';
import { findPages, makeFolders, type Page, pagePath, render, writeIndex } from './pages.js';

const sources = process.argv[2] ?? 'docs';
const names = findPages(sources);
makeFolders(names);

const pages: Page[] = [];
for (const name of names) {
  pages.push(render(name, join(sources, `${name}.md`), pagePath(name)));
}

writeIndex(pages);
