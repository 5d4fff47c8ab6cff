import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { TracedRun } from './run.js';

/** The page as one file. Without a run, it asks the server that it came from. */
export function pageDocument(run?: TracedRun): string {
  const [script, style] = ['page.js', 'style.css'].map((name) =>
    readFileSync(new URL(name, import.meta.url), 'utf8'),
  );
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    ...(run ? [] : ["connect-src 'self'"]),
  ];
  const data =
    run &&
    `<script type="application/json" id="run">${JSON.stringify(run).replaceAll('<', '\\u003c')}</script>`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>superscalar</title>
<style>${style}</style>
<body>
<noscript>This page needs JavaScript.</noscript>
${data ?? ''}
<script>${script}</script>
</html>
`;
}
