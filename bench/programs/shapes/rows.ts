// Each round fills one row of a shared image.
const size = Number(process.argv[2]);
const pixels = new Uint8Array(size * size);

function shade(x0: number, y0: number): number {
  let steps = 0;
  for (let x = 0, y = 0; steps < 1000 && x * x + y * y < 4; steps++) {
    const next = x * x - y * y + x0;
    y = 2 * x * y + y0;
    x = next;
  }
  return steps & 255;
}

// @task
for (let y = 0; y < size; y++) {
  for (let x = 0; x < size; x++) pixels[y * size + x] = shade((3 * x) / size - 2, (3 * y) / size - 1.5);
}
console.log(pixels.reduce((sum, value, i) => (sum + (value ^ i)) | 0, 0));
