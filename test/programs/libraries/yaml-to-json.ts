// js-yaml: the main program reads and writes the files, and a try in each round collects the bad ones.
// overlap: 2
// exit: 1
import fs from 'node:fs';
import { load } from 'js-yaml';

class ManifestError extends Error {
  override name = 'ManifestError';
}

/** @task */
function toJson(yaml: string): string {
  const manifest = load(yaml) as { owner?: string };
  if (!manifest.owner) throw new ManifestError('no owner');
  return JSON.stringify(manifest);
}

const services = Array.from(
  { length: 2500 },
  (_, i) => `  - name: s${i}\n    ports: [80, ${8000 + i}]\n    env: { DEBUG: false }\n`,
).join('');
const names: string[] = [];
for (let team = 0; team < 24; team++) {
  const owner = team % 9 === 4 ? '' : `owner: team ${team}\n`;
  const ending = team === 17 ? 'note: [unclosed\n' : '';
  fs.writeFileSync(`team-${team}.yaml`, `${owner}services:\n${services}${ending}`);
  names.push(`team-${team}`);
}

const failed: string[] = [];
for (const name of names) {
  try {
    fs.writeFileSync(`${name}.json`, toJson(fs.readFileSync(`${name}.yaml`, 'utf8')));
  } catch (error) {
    const { name: kind, message } = error as Error;
    console.error(`${name}.yaml: ${kind}: ${message.split('\n')[0]}`);
    failed.push(name);
  }
}

console.log(`${names.length - failed.length} converted; failed: ${failed.join(', ')}`);
if (failed.length > 0) process.exitCode = 1;
