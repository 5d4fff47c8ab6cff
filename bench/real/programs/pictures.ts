// Decodes pictures with pngjs, sharpens them, and encodes them again.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { sharpenRows } from './sharpen-rows.js';

const folder = process.argv[2];
// @task
for (const name of readdirSync(folder)) {
  const picture = PNG.sync.read(readFileSync(join(folder, name)));
  const brightness = sharpenRows(picture.data, picture.width);
  writeFileSync(name, PNG.sync.write(picture));
  console.log(name, brightness);
}
