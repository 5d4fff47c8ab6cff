// Builds a coarse model: the enzyme is a bowl of tethered beads, and the substrate a chain above it.
import { readFileSync, writeFileSync } from 'node:fs';

const lines = readFileSync(process.argv[2], 'utf8').matchAll(/^(\w+) = (\S+)/gm);
const { attraction, pocket, beads, start } = Object.fromEntries(
  [...lines].map(([, key, text]) => [key, Number(text)]),
);

const ring = (count, radius, z) =>
  Array.from({ length: count }, (_, i) => {
    const angle = (2 * Math.PI * i) / count;
    return [radius * Math.cos(angle), radius * Math.sin(angle), z];
  });
const anchors = [[0, 0, -1], ...ring(5, 0.65 * pocket, -0.7), ...ring(8, pocket, 0.2)];
const chain = Array.from({ length: beads }, (_, i) => [
  0.2 * Math.cos(start + i),
  0.2 * Math.sin(start + i),
  0.6 + i,
]);

writeFileSync('topology.json', JSON.stringify({ attraction, anchors }));
writeFileSync('coordinates.json', JSON.stringify([...anchors, ...chain].flat()));
