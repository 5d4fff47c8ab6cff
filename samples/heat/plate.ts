import assert from 'node:assert';

/** The rows in a strip, and the time steps by which one call advances it. */
export const stripRows = 64;
export const stepsPerSweep = 8;

const diffusivity = 0.2;

/** Standing waves, whose decay is known exactly: half-periods across and down, and height. */
const waves = [
  { across: 1, down: 1, height: 100 },
  { across: 7, down: 3, height: 30 },
  { across: 12, down: 29, height: 10 },
];

/** The temperatures of a square plate with cold edges, after `steps` time steps. */
export function exactPlate(side: number, steps: number): Float64Array {
  const plate = new Float64Array(side * side);
  const angle = Math.PI / (side - 1);
  for (const { across, down, height } of waves) {
    const decay = 1 - diffusivity * (4 - 2 * Math.cos(across * angle) - 2 * Math.cos(down * angle));
    const profile = Float64Array.from({ length: side }, (_, x) => Math.sin(across * angle * x));
    for (let y = 1; y < side - 1; y++) {
      const peak = height * decay ** steps * Math.sin(down * angle * y);
      for (let x = 1; x < side - 1; x++) plate[y * side + x] += peak * profile[x];
    }
  }
  return plate;
}

function step(from: Float64Array, to: Float64Array, side: number): void {
  for (let row = side; row < from.length - side; row += side) {
    for (let i = row + 1; i < row + side - 1; i++) {
      const around = from[i - 1] + from[i + 1] + from[i - side] + from[i + side];
      to[i] = from[i] + diffusivity * (around - 4 * from[i]);
    }
  }
}

/**
 * Advances a strip by one sweep. Heat moves one row in a step, so `region` is the strip with a margin of
 * one row for each step; the strip starts at index `offset` in it.
 * @task
 * @in region
 * @out strip
 */
export function advance(region: Float64Array, strip: Float64Array, offset: number, side: number): void {
  const even = region.slice();
  const odd = region.slice();
  for (let done = 0; done < stepsPerSweep; done += 2) {
    step(even, odd, side);
    step(odd, even, side);
  }
  strip.set(even.subarray(offset, offset + strip.length));
}

export function checkPlate(plate: Float64Array, side: number, sweeps: number): void {
  const steps = sweeps * stepsPerSweep;
  const exact = exactPlate(side, steps);
  let heat = 0;
  for (let i = 0; i < plate.length; i++) {
    assert(Math.abs(plate[i] - exact[i]) < 1e-8, 'the plate differs from the exact solution');
    heat += plate[i];
  }
  console.log(`${side} by ${side} plate after ${steps} steps, mean temperature ${heat / plate.length}`);
}
