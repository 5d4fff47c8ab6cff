// A class that only a field of another implementing class leads to.
// overlap: 2
import { pause } from '../lib/pause.js';

interface Shape {
  weight(): number;
}
abstract class Material {
  abstract density(): number;
}
class Steel implements Material {
  density(): number {
    return 8;
  }
}
class Cube implements Shape {
  constructor(
    readonly side: number,
    readonly material: Material,
  ) {}
  weight(): number {
    return this.side ** 3 * this.material.density();
  }
}

/** @task */
function weigh(shape: Shape): number {
  pause(20);
  return shape.weight();
}

const shapes: Shape[] = [1, 2, 3, 4, 5].map((side) => new Cube(side, new Steel()));
console.log(shapes.map(weigh));
