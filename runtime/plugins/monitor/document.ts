import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { TracedRun } from './run.js';

/** A page as one file, which runs only its own script. Without data, it may ask the server that it came from. */
export function singlePage(script: string, style: string, data?: unknown): string {
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    ...(data ? [] : ["connect-src 'self'", "worker-src 'self'"]),
  ];
  const json = data && JSON.stringify(data).replaceAll('<', '\\u003c');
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
${typeof json === 'string' ? `<script type="application/json" id="data">${json}</script>` : ''}
<script>${script}</script>
</html>
`;
}

/** The monitor's page: a report of this run, or else the live one. */
export function pageDocument(run?: TracedRun): string {
  const read = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');
  return singlePage(read('page.js'), read('style.css'), run);
}
