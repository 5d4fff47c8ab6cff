// An add-on writes declared files ahead of their turn. One call reads what another has made, and one is never reached.
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import sharp from 'sharp';

/** @task @out file */
function draw(file: string, width: number): void {
  writeFileSync(file, `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="8"/>`);
}

/** @task @in source @out target */
async function shrink(source: string, target: string, width: number): Promise<number[]> {
  mkdirSync('small', { recursive: true });
  const { height } = await sharp(source).resize(width).toFile(target);
  return [height, statSync(target).size];
}

for (let n = 1; n <= 4; n++) draw(`shape${n}.svg`, 8 * n);
try {
  for (const [n, width] of [4, 8, 6].entries()) {
    console.log(await shrink(`shape${n + 1}.svg`, `small/${n}.png`, width));
    console.log(await shrink(`small/${n}.png`, `small/${n}.webp`, 2));
  }
  for (const folder of ['small', 'absent', 'small'])
    console.log(await shrink('shape4.svg', `${folder}/last-${folder.length}.png`, 3));
} catch (error) {
  console.log((error as Error).message);
}
