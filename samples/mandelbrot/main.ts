// Draws the Mandelbrot set into one array, a row to a call, and writes it as a PNG.
import { sizeArgument } from '../arguments.js';
import { drawRow, savePicture } from './picture.js';

const side = sizeArgument(0, 'The side of the picture', 1400);
const pixels = new Uint8Array(side * side);

let inside = 0;
for (let y = 0; y < side; y++) {
  inside += drawRow(pixels.subarray(y * side, (y + 1) * side), y, side);
}

savePicture(pixels, side, inside);
