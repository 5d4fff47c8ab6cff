// Four async calls each have 1 s to answer; only the first is slow, so only it may time out.
/** @task */
async function probe(name: string, ms: number) {
  await new Promise((r) => setTimeout(r, ms));
  return `${name} up`;
}
const limit = (p: Promise<string>) => Promise.race([p, new Promise<string>((r) => setTimeout(r, 1000, 'timed out'))]);
const hosts: [string, number][] = [
  ['a', 1800],
  ['b', 100],
  ['c', 100],
  ['d', 100],
];
const probes = hosts.map(([name, ms]) => probe(name, ms));
console.log(await Promise.all(probes.map(limit)));
