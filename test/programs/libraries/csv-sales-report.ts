// papaparse: an async main inside try, files read with promises, and totals kept by a class.
// overlap: 2
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import Papa from 'papaparse';

interface Sale {
  region: string;
  item: string;
  units: number;
  cents: number;
}

class Totals {
  readonly #byRegion = new Map<string, number>();

  add(revenue: Map<string, number>): void {
    for (const [region, cents] of revenue)
      this.#byRegion.set(region, (this.#byRegion.get(region) ?? 0) + cents);
  }

  toCsv(): string {
    return Papa.unparse({ fields: ['region', 'cents'], data: [...this.#byRegion] });
  }
}

async function writeLedgers(): Promise<void> {
  await mkdir('ledgers');
  for (let week = 10; week < 34; week++) {
    const rows = ['North', 'South', '"East, far"', 'West'].map(
      (region, i) => `${region},"6"" nail",${week + i},${199 * i + 5}\n`,
    );
    await writeFile(`ledgers/week-${week}.csv`, `region,item,units,cents\n${rows.join('').repeat(2000)}`);
  }
}

/** @task @in ledger */
async function revenueByRegion(ledger: string): Promise<Map<string, number>> {
  const text = await readFile(ledger, 'utf8');
  const { data } = Papa.parse<Sale>(text, { header: true, dynamicTyping: true, skipEmptyLines: true });
  const revenue = new Map<string, number>();
  for (const { region, units, cents } of data)
    revenue.set(region, (revenue.get(region) ?? 0) + units * cents);
  return revenue;
}

async function main(): Promise<void> {
  await writeLedgers();
  const totals = new Totals();
  for (const name of await readdir('ledgers')) {
    totals.add(await revenueByRegion(`ledgers/${name}`));
    console.log(`read ${name}`);
  }
  await writeFile('totals.csv', totals.toCsv());
}

try {
  await main();
} catch (error) {
  console.error(error);
  process.exit(1);
}
