// overlap: 2
// Calls that read a few entries of large containers, which the program and the calls change now and then.
class Account {
  #balance: number;
  constructor(balance: number) {
    this.#balance = balance;
  }
  get balance(): number {
    return this.#balance;
  }
}

interface Row {
  id: number;
  name: string;
  kind: { label: string };
  tags: (number | undefined)[];
  extra?: { seen: Date; account: Account; samples: Float32Array; codes: Set<number> };
  hits?: number;
}

const size = 20_000;
const kinds = [{ label: 'even' }, { label: 'odd' }];

function makeRow(id: number): Row {
  const row: Row = { id, name: `né${id}`, kind: kinds[id % 2], tags: [id, -0, undefined] };
  if (id % 5 > 0) return row;
  const samples = Float32Array.of(id, 0.5);
  return { ...row, extra: { seen: new Date(id), account: new Account(id), samples, codes: new Set([id]) } };
}

const byName = new Map(Array.from({ length: size }, (_, id) => [`k${id}`, makeRow(id)]));
const list = Array.from({ length: size }, (_, id) => makeRow(id));
const words = new Set(Array.from({ length: 3 * size }, (_, id) => `w${2 * id}`));
const groups: Record<string, Record<number, number[]>> = {};
for (let id = 0; id < 2 * size; id++) (groups[`g${id % 40}`] ??= {})[id] = [id];

/** @task */
function describe(table: Map<string, Row>, id: number): string {
  const [row, next] = [table.get(`k${id}`), table.get(`k${id + 2}`)];
  const { seen, account, samples, codes } = row?.extra ?? {};
  const extra = [seen?.getTime(), account?.balance, samples?.[0], codes?.has(id)];
  return JSON.stringify([row?.name, row?.tags, row?.kind === next?.kind, extra, table.size, table.has('late')]);
}

/** @task */
function pick(id: number): Row[] {
  if (id === 5) throw new RangeError(`no ${list[id].name}`);
  console.log(list.length, Array.isArray(list), id in list, Object.hasOwn(list, size), list.at(-1)!.id);
  return list.slice(id, id + 2);
}

/** @task */
function count(table: Map<string, Row>, id: number): number {
  const row = table.get(`k${id % 3}`)!;
  return (row.hits = (row.hits ?? 0) + 1);
}

/** @task */
function probe(id: number): unknown[] {
  return [words.has(`w${id}`), words.size, groups[`g${id % 41}`]?.[id], 'toString' in groups];
}

for (let id = 0; id < 16; id++) {
  console.log(describe(byName, id));
  if (id === 2) byName.get('k3')!.name = 'renamed';
  if (id === 4) byName.set('late', makeRow(-1));
  if (id === 6) byName.delete('k7');
  if (id === 8) Reflect.apply(Map.prototype.set, byName, ['k9', makeRow(1)]);
  if (id === 9) byName.get('k10')!.extra!.samples[0] = 7;
  if (id === 11) byName.get('k14')!.kind = { label: 'even' };
  if (id === 12) Object.defineProperty(byName.get('k13'), 'name', { get: () => 'computed' });
}

for (let id = 0; id < 10; id++) {
  try {
    const rows = pick(id);
    console.log(rows[0] === list[id], rows[1].kind === kinds[(id + 1) % 2], rows[0].name);
  } catch (error) {
    console.log((error as Error).message);
  }
  if (id === 2) list.push(makeRow(size));
  if (id === 6) list[7] = list[8];
}

for (let id = 0; id < 9; id++) console.log(count(byName, id));
console.log(byName.get('k1')!.hits);

for (let id = 36; id < 46; id++) {
  console.log(probe(id));
  if (id === 38) words.add('w39');
  if (id === 41) groups.g1[42] = [0];
  if (id === 43) delete groups.g3;
}
