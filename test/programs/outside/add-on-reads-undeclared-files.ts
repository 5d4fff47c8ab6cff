// No tag names the logo, or the picture to which the drawing leads. Both change between the calls.
// overlap: 2
import { writeFileSync } from 'node:fs';
import sharp from 'sharp';

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8">';

/** @task @out file */
function draw(file: string, red: number): void {
  writeFileSync(file, `${SVG}<rect width="8" height="8" fill="rgb(${red},0,0)"/></svg>`);
}

/** @task @in source @out target */
async function stamp(source: string, target: string): Promise<void> {
  await sharp(source).composite([{ input: 'logo.svg' }]).toFile(target);
}

/** @task @in source @out target */
async function convert(source: string, target: string): Promise<void> {
  await sharp(source).toFile(target);
}

sharp.cache(false);
writeFileSync('plain.svg', `${SVG}</svg>`);
writeFileSync('linked.svg', `${SVG}<image href="logo.svg" width="8" height="8"/></svg>`);
draw('logo.svg', 0);
for (let n = 1; n < 5; n++) {
  draw('logo.svg', 50 * n);
  await stamp('plain.svg', `stamped${n}.png`);
  await convert('linked.svg', `linked${n}.png`);
}
