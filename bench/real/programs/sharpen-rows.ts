/** Sharpens the rows of an RGBA image, and gives the sum of the new values. */
export function sharpenRows(pixels: Uint8Array, width: number): number {
  const old = Uint8Array.from(pixels);
  const row = 4 * width;
  let sum = 0;
  for (let at = row; at < pixels.length - row; at++) {
    const value = 5 * old[at] - old[at - 4] - old[at + 4] - old[at - row] - old[at + row];
    sum += pixels[at] = Math.max(0, Math.min(255, value));
  }
  return sum;
}
