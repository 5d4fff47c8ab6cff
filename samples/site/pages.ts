import assert from 'node:assert';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked, type Tokens } from 'marked';

export const folder = 'out/site';

export interface Page {
  name: string;
  title: string;
  bytes: number;
}

/** The Markdown files under `sources`, without their extension. */
export function findPages(sources: string): string[] {
  if (!existsSync(sources) || !statSync(sources).isDirectory()) {
    console.error(`"${sources}" is not a folder. Name one that holds Markdown files.`);
    process.exit(2);
  }
  const files = readdirSync(sources, { recursive: true, encoding: 'utf8' });
  return files
    .filter((file) => file.endsWith('.md'))
    .map((file) => file.slice(0, -3))
    .sort();
}

export function pagePath(name: string): string {
  return join(folder, 'pages', `${name}.html`);
}

export function makeFolders(names: string[]): void {
  mkdirSync(folder, { recursive: true });
  for (const name of names) mkdirSync(dirname(pagePath(name)), { recursive: true });
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function layOut(title: string, body: string): string {
  return `<!doctype html>\n<meta charset="utf-8">\n<title>${escapeHtml(title)}</title>\n${body}`;
}

/**
 * Turns one Markdown file into a page.
 * @task
 * @in source
 * @out target
 */
export function render(name: string, source: string, target: string): Page {
  const tokens = marked.lexer(readFileSync(source, 'utf8'));
  const title = tokens.find((token): token is Tokens.Heading => token.type === 'heading')?.text ?? name;
  const html = layOut(title, marked.parser(tokens));
  writeFileSync(target, html);
  return { name, title, bytes: Buffer.byteLength(html) };
}

/** Writes the list of pages, and checks that each is on disk in full. */
export function writeIndex(pages: Page[]): void {
  const items = pages.map(({ name, title, bytes }) => {
    assert.strictEqual(statSync(pagePath(name)).size, bytes);
    const address = name.split(/[\\/]/).map(encodeURIComponent).join('/');
    return `<li><a href="pages/${address}.html">${escapeHtml(title)}</a></li>\n`;
  });
  writeFileSync(join(folder, 'index.html'), layOut('Contents', `<ul>\n${items.join('')}</ul>\n`));
  const bytes = pages.reduce((sum, page) => sum + page.bytes, 0);
  console.log(`${folder}/index.html: ${pages.length} pages, ${bytes} bytes`);
}
