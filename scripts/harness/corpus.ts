import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

function section(page: number, number: number): string {
  const rows = [1, 2, 3, 4].map((row) => `| ${row} | *${page * row}* | \`${number + row}\` |`);
  return [
    `## Section ${number}`,
    `Some **strong** and _light_ text, with \`code\` and [a link](page-${number}.html). `.repeat(6),
    `- One item\n- Another, ~~struck out~~\n  1. Nested ${page}\n  2. Nested ${number}`,
    `| Row | Product | Sum |\n| --- | --- | --- |\n${rows.join('\n')}`,
    `> A quotation & a <b>tag</b>.\n\n\`\`\`ts\nconst n = ${page} < ${number};\n\`\`\``,
  ].join('\n\n');
}

/** Writes Markdown files of 30 to 90 kB for the `site` sample, and returns their folder. */
export function writeCorpus(workspace: string, pages: number): string {
  const folder = join(workspace, 'corpus');
  mkdirSync(folder, { recursive: true });
  for (let page = 0; page < pages; page++) {
    const sections = Array.from({ length: 40 + ((page * 37) % 80) }, (_, number) => section(page, number));
    writeFileSync(join(folder, `page-${page}.md`), `# Page ${page}\n\n${sections.join('\n\n')}\n`);
  }
  return folder;
}
