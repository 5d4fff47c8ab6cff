// An add-on reads one declared file, which an earlier call writes anew in each round.
import { writeFileSync } from 'node:fs';
import sharp from 'sharp';

/** @task @out file */
function draw(file: string, width: number): void {
  writeFileSync(file, `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="4"/>`);
}

/** @task @unordered @in file */
async function widthOf(file: string): Promise<number> {
  return (await sharp(file).metadata()).width;
}

/** @task @unordered */
async function drawAndMeasure(file: string, width: number): Promise<number> {
  writeFileSync(file, `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="4"/>`);
  return (await sharp(file).metadata()).width;
}

for (let width = 1; width <= 5; width++) {
  draw(`shape${width}.svg`, width);
  console.log(await widthOf(`shape${width}.svg`));
}
for (let width = 6; width <= 9; width++) console.log(await drawAndMeasure(`shape${width}.svg`, width));
