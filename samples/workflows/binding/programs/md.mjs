// A small molecular-dynamics engine: `md.mjs minimise`, or `md.mjs dynamics SETTINGS`.
// It reads topology.json and coordinates.json, and writes final.json.
import { readFileSync, writeFileSync } from 'node:fs';

const [TETHER, BOND, WALL, BOX_RADIUS] = [50, 100, 20, 5];

const { attraction, anchors } = JSON.parse(readFileSync('topology.json', 'utf8'));
const x = Float64Array.from(JSON.parse(readFileSync('coordinates.json', 'utf8')));
const force = new Float64Array(x.length);
const [first, count] = [anchors.length, x.length / 3];

/** Fills in `force`, and gives the energy between enzyme and substrate. */
function computeForces() {
  force.fill(0);
  let binding = 0;
  for (let i = 0; i < first; i++)
    for (let k = 0; k < 3; k++) force[3 * i + k] = TETHER * (anchors[i][k] - x[3 * i + k]);
  for (let i = first; i < count; i++) {
    const distance = Math.hypot(x[3 * i], x[3 * i + 1], x[3 * i + 2]);
    for (let k = 0; k < 3; k++)
      force[3 * i + k] -= WALL * Math.max(0, 1 - BOX_RADIUS / distance) * x[3 * i + k];
    for (let j = 0; j < i; j++) {
      let squared = 0;
      for (let k = 0; k < 3; k++) squared += (x[3 * i + k] - x[3 * j + k]) ** 2;
      const sixth = 1 / (squared * squared * squared);
      const depth = j < first ? attraction : 0.2;
      if (j < first) binding += 4 * depth * sixth * (sixth - 1);
      const isBonded = j >= first && j === i - 1;
      const push = isBonded
        ? BOND * (1 / Math.sqrt(squared) - 1)
        : (24 * depth * sixth * (2 * sixth - 1)) / squared;
      for (let k = 0; k < 3; k++) {
        const along = push * (x[3 * i + k] - x[3 * j + k]);
        force[3 * i + k] += along;
        force[3 * j + k] -= along;
      }
    }
  }
  return binding;
}

/** Steepest descent. */
function minimise() {
  let largest = Infinity;
  for (let step = 0; step < 5000 && largest > 0.01; step++) {
    computeForces();
    largest = Math.max(...force.map(Math.abs));
    for (let i = 0; i < x.length; i++) x[i] += force[i] * Math.min(0.002, 0.05 / largest);
  }
  console.log(`Largest force  ${largest.toExponential(3)}`);
}

/** Langevin dynamics with the BAOAB splitting, for beads of unit mass. */
function dynamics({ steps, dt, friction, temperature, seed }) {
  let state = seed * 7919;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const velocity = x.map(() => Math.sqrt(temperature) * normal());
  const damping = Math.exp(-friction * dt);
  const kick = Math.sqrt(temperature * (1 - damping * damping));
  const sums = { binding: 0, bound: 0, kinetic: 0 };
  for (let step = 0; step < steps; step++) {
    const binding = computeForces();
    sums.binding += binding;
    sums.bound += Number(binding < -2 * attraction);
    for (let i = 0; i < x.length; i++) {
      const before = velocity[i] + dt * force[i];
      velocity[i] = damping * before + kick * normal();
      x[i] += (dt / 2) * (before + velocity[i]);
      sums.kinetic += velocity[i] ** 2 / x.length;
    }
  }
  const means = Object.entries(sums).map(([name, sum]) => [name, Number((sum / steps).toFixed(4))]);
  console.log(JSON.stringify(Object.fromEntries(means)));
}

if (process.argv[2] === 'minimise') minimise();
else {
  const lines = readFileSync(process.argv[3], 'utf8').matchAll(/^(\w+) = (\S+)/gm);
  dynamics(Object.fromEntries([...lines].map(([, key, text]) => [key, Number(text)])));
}
writeFileSync('final.json', JSON.stringify([...x]));
