// Renders pages with markdown-it and highlight.js, and indexes their titles.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import hljs from 'highlight.js';
import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({
  highlight: (code: string, language: string) => hljs.highlight(code, { language }).value,
});
const folder = process.argv[2];
const titles: Record<string, string> = {};
// @task
for (const name of readdirSync(folder)) {
  const html: string = markdown.render(readFileSync(join(folder, name), 'utf8'));
  writeFileSync(`${name}.html`, html);
  titles[name] = /<h1>(.*)<\/h1>/.exec(html)![1];
}
writeFileSync('titles.json', JSON.stringify(titles));
