// What is odd about an array shows wherever it stands, and whoever has put it there.
/** @task */
function describe(list: number[], round: number): string {
  const { writable, enumerable, get } = Object.getOwnPropertyDescriptor(list, 50)!;
  return [list[50], list[50], writable, enumerable, typeof get, round].join();
}

/** @task */
function lock(round: number): number[] {
  return Object.defineProperty(Array(100).fill(round), 50, { writable: false });
}

/** @task */
function measure(image: ArrayBufferView, round: number): string {
  return `${Reflect.get(image, 'width')} ${round}`;
}

/** @task */
function make(round: number): ArrayBufferView {
  return label(round % 2 ? new Uint8Array(300) : Buffer.alloc(300), 'width', round);
}

function label<Holder extends object>(holder: Holder, key: string, value: unknown): Holder {
  (holder as Record<string, unknown>)[key] = value;
  return holder;
}

const strings = (parts: TemplateStringsArray) => parts;

/** @task */
function site(): TemplateStringsArray {
  return strings`text`;
}

/** @task */
function isSite(parts: TemplateStringsArray): boolean {
  return parts === site();
}

let count = 0;
for (const odd of [{ get: () => count++ }, { writable: false }, { enumerable: false }]) {
  for (const length of [100, 50_000]) {
    const list = Array<number>(length).fill(1);
    for (let round = 0; round < 4; round++) {
      if (round === 2) Object.defineProperty(list, 50, odd);
      console.log(describe(list, round));
    }
  }
}
for (let round = 0; round < 3; round++) console.log(Object.getOwnPropertyDescriptor(lock(round), 50));

for (const image of [new Float32Array(200), Buffer.alloc(4), new DataView(new ArrayBuffer(4))]) {
  label(image, 'width', 20);
  for (let round = 0; round < 3; round++) console.log(measure(image, round));
}
for (let round = 0; round < 3; round++) console.log(Reflect.get(make(round), 'width'));

const sites = [0, 1, 2].map(() => site());
console.log(new Set(sites).size, sites.map((parts) => isSite(parts)));
