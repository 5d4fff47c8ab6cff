import { readFileSync } from 'node:fs';

export function readFasta(file) {
  const records = readFileSync(file, 'utf8').split(/^>/m).slice(1);
  return records.map((record) => {
    const [title, ...lines] = record.split(/\r?\n/);
    return { name: title.split(/\s/)[0], bases: lines.join('').toUpperCase() };
  });
}
