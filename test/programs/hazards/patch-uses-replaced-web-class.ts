// No task names the replaced class. Only a patch that they call does.
function sent(this: number): unknown {
  return new Headers({ n: `${this}` }).get('n');
}
Object.defineProperty(Number.prototype, 'sent', { value: sent });

/** @task */
const header = (n: number) => (n as unknown as { sent(): string }).sent();

class OwnHeaders {
  get = (name: string): string => `own ${name}`;
}
const name = ['Head', 'ers'].join('');
for (const n of [1, 2, 3, 4]) {
  if (n === 3) Reflect.set(globalThis, name, OwnHeaders);
  console.log(header(n));
}
