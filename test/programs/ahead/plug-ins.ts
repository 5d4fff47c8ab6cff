// A configuration from a computed path holds plug-ins. Those with state give the sequential result too.
// overlap: 2
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { pause } from '../lib/pause.js';

type PlugIn = (text: string) => string;

/** @task */
function transform(text: string, plugIns: PlugIn[]): string {
  pause(15);
  return plugIns.reduce((result, plugIn) => plugIn(result), text);
}

const builtIn: PlugIn[] = [(text) => text.trim(), (text) => `<${text}>`];
for (let n = 0; n < 4; n++) console.log(transform(` item ${n} `, builtIn));

writeFileSync(
  'tool.config.mjs',
  `import { basename } from 'node:path';
  console.log('configuration loaded');
  let suffix = '!', count = 0;
  const wrap = (mark) => (text) => mark + text + mark;
  export const setSuffix = (next) => { suffix = next; };
  export const counting = [(text) => text + count++];
  export default [(text) => basename(text) + suffix + (process.env.MARK ?? ''), wrap('*'), wrap('_')];`,
);
writeFileSync('tool.config.cjs', 'module.exports = [function (text) { return text.toUpperCase(); }];');
const { default: plugIns, counting, setSuffix } = await import(pathToFileURL(resolve('tool.config.mjs')).href);
const more: PlugIn[] = createRequire(import.meta.url)(resolve('tool.config.cjs'));

for (let n = 0; n < 8; n++) {
  if (n === 4) process.env.MARK = '+';
  if (n === 6) setSuffix('?');
  console.log(transform(`in/item ${n}`, plugIns), transform(`item ${n}`, more));
}
setSuffix('!');
for (let n = 0; n < 3; n++) console.log(transform('reversed', plugIns.toReversed()));
for (let n = 0; n < 3; n++) console.log(transform('count ', counting));
