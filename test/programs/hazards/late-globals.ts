// Short calls see a global that the program adds, or puts in the place of one that Node makes on first use, under a computed name.
declare const LEVEL: string | undefined;

/** @task */
const level = (n: number) => `${n} ${typeof LEVEL === 'undefined' ? 'none' : LEVEL}`;
/** @task */
const decode = (n: number) => atob(btoa(`${n}`));
/** @task */
const unit = (row: { n: number; unit?: string }) => `${row.n} ${row.unit}`;

const [flag, decoder, key] = ['LEV EL', 'at ob', 'un it'].map((name) => name.replace(' ', ''));
for (let n = 0; n < 60; n++) {
  if (n === 30) Reflect.set(globalThis, flag, 'high');
  console.log(level(n));
}
for (let n = 0; n < 60; n++) {
  if (n === 30) Reflect.set(globalThis, decoder, (text: string) => `own ${text}`);
  console.log(decode(n));
}
for (let n = 0; n < 60; n++) {
  if (n === 30) Reflect.defineProperty(Reflect.getPrototypeOf({})!, key, { value: 'kg' });
  console.log(unit({ n }));
}
