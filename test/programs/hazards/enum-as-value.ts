// overlap: 2
// An enum that is handed round as an object is one object, whichever thread a task runs on.
import { pause } from '../lib/pause.js';

enum Colour { Red, Green }
enum Size { Small = 's', Large = 'l' }

namespace Units {
  export enum Length { Metre }
}

/** @task */
function choose(n: number): object {
  pause(60);
  return [Colour, Size, Units.Length][n];
}

/** @task */
function isColour(choices: object): string {
  return `${choices === Colour} ${Colour[Colour.Green]}`;
}

function local(): boolean[] {
  enum Side { Left }
  /** @task */
  const sides = (_round: number): object => Side;
  return [0, 1, 2].map((round) => sides(round) === Side);
}

for (let n = 0; n < 3; n++) {
  const choices = choose(n);
  console.log(choices, choices === Colour, choices === Size, choices === Units.Length);
}
for (const choices of [Colour, Size, Colour]) console.log(isColour(choices));
console.log(local());
