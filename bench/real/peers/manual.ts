import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { runAll } from './pool.js';

async function load(): Promise<{ render(text: string): string }> {
  const { default: hljs } = await import('highlight.js');
  const { default: MarkdownIt } = await import('markdown-it');
  return new MarkdownIt({
    highlight: (code: string, language: string) => hljs.highlight(code, { language }).value,
  });
}

const markdown = isMainThread ? undefined : await load();

export default function render([folder, name]: [string, string]): [string, string] {
  const html = markdown!.render(readFileSync(join(folder, name), 'utf8'));
  writeFileSync(`${name}.html`, html);
  return [name, /<h1>(.*)<\/h1>/.exec(html)![1]];
}

if (isMainThread) {
  const folder = process.argv[2];
  const titles = await runAll(
    import.meta.url,
    render,
    readdirSync(folder).map((name) => [folder, name]),
  );
  writeFileSync('titles.json', JSON.stringify(Object.fromEntries(titles)));
}
