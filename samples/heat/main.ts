// Lets heat spread through a plate: a five-point stencil, in strips, between two buffers.
import { sizeArgument } from '../arguments.js';
import { advance, checkPlate, exactPlate, stepsPerSweep, stripRows } from './plate.js';

const sweeps = sizeArgument(0, 'The number of sweeps', 150);
const side = sizeArgument(1, 'The side of the plate', 640);

let plate = exactPlate(side, 0);
let next: Float64Array = new Float64Array(plate.length);

for (let sweep = 0; sweep < sweeps; sweep++) {
  for (let top = 0; top < side; top += stripRows) {
    const first = Math.max(0, top - stepsPerSweep);
    const region = plate.subarray(first * side, (top + stripRows + stepsPerSweep) * side);
    advance(region, next.subarray(top * side, (top + stripRows) * side), (top - first) * side, side);
  }
  [plate, next] = [next, plate];
}

checkPlate(plate, side, sweeps);
