// The add-on is handed only the drawing, and finds the picture, which is declared too, by itself. That is right only
// while sharp's cache stays off, which each worker would switch on for the whole process as it loads sharp.
import sharp from 'sharp';
import { writeFileSync } from 'node:fs';
writeFileSync('p.svg', '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="8" height="8"><image xlink:href="in.png" width="8" height="8"/></svg>');
/** @task @out file */
async function paint(file: string, r: number) { await sharp({ create: { width: 8, height: 8, channels: 3, background: { r, g: 0, b: 0 } } }).png().toFile(file); }
/** @task @in file @in picture */
async function red(file: string, picture: string) { return (await sharp(file).raw().toBuffer())[0] + picture; }
sharp.cache(false);
for (const r of [10, 60, 110, 160]) { await paint('in.png', r); console.log(await red('p.svg', 'in.png')); }
