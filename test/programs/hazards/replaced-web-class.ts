// A task sees a class that the program has put in the place of one of Node's, which no code has used before.
class OwnHeaders {
  get = (name: string): string => `own ${name}`;
}

/** @task */
const header = (n: number) => new Headers({ n: `${n}` }).get('n');
/** @task */
const square = (n: number) => n * n;

const name = ['Head', 'ers'].join('');
for (const n of [1, 2, 3, 4]) {
  if (n === 3) Reflect.set(globalThis, name, OwnHeaders);
  console.log(header(n), square(n));
}
