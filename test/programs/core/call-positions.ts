// A task's call in every position that the syntax has for an expression.

/** @task */
function list(n: number): number[] {
  return [n, 2 * n, 3 * n];
}

/** @task */
const pair = (n: number) => ({ n, twice: 2 * n, next: n < 2 ? undefined : { n: n + 1 } });

/** @task */
const isEven = (n: number) => Number.isInteger([n / 2][0]);

/** @task */
async function later(n: number): Promise<number[]> {
  return [n, n + 1];
}

const xs = [1, 2, 3];
const show = (...values: unknown[]): void => console.log(JSON.stringify(values));
const tag = (parts: TemplateStringsArray, ...values: unknown[]): string => parts.join('|') + values.join();

function callbacks(): void {
  show(xs.filter((n) => list(n).includes(6)));
  show(xs.find((n) => pair(n).next));
  show(xs.findIndex((n) => list(n)[1] > 3));
  show(xs.some((n) => isEven(n)));
  show(xs.every((n) => !isEven(n)));
  show(xs.filter((n) => isEven(n) || pair(n).next?.n));
  show(xs.filter((n) => isEven(n) as boolean));
  show(xs.filter(isEven));
  show(xs.map((n) => ({ ...pair(n) })));
  show(xs.map((n) => [...list(n)]));
  show(xs.flatMap((n) => list(n).filter((m) => isEven(m))));
  show(xs.reduce((sum, n) => sum + pair(n).twice, 0));
  show(xs.toSorted((a, b) => pair(b).n - pair(a).n));
  show(xs.map((n) => (m: number) => list(n + m).length).map((f) => f(1)));
  show(xs.filter((n) => (() => list(n).includes(2))()));
  show(Array.from(xs, (n) => new Set(list(n)).size));
}

function operators(): void {
  for (const n of xs) {
    show(typeof list(n), void list(n), -pair(n).n, (-pair(n).n) ** 2, 'n' in pair(n), list(n) instanceof Array);
    show(pair(n).next?.n ?? list(n)[0], isEven(n) ? list(n) : pair(n), isEven(n) && list(n), list?.(n));
    show(`${list(n).join()}`, tag`a${list(n)}b`, { [list(n)[0]]: pair(n) }, Math.max(...list(n)));
    show(delete pair(n).next, pair(n).n++, (pair(n).twice += 1), (list(n), pair(n)), list(list(n)[1]));
    show(new Array(list(n).length).length, new (isEven(n) ? Set : WeakSet)().has(xs), list(n)!.at(-1));
  }
}

function assignments(): void {
  for (const n of xs) {
    const [first = list(0)[0], ...rest] = list(n);
    const { next: { n: deep } = pair(9), [String(list(n)[0])]: none = pair(n).n } = pair(n) as any;
    let [a, b]: (number | undefined)[] = [];
    [a, b = list(n)[2]] = list(n).slice(0, 1);
    ({ n: a } = pair(n));
    a ||= pair(n).n;
    b &&= pair(n).twice;
    b ??= list(n)[0];
    const table: Record<number, number[]> = {};
    table[list(n)[0]] = list(n);
    show(first, rest, deep, none, a, b, table);
  }
}

function statements(): void {
  outer: for (let i = list(0)[0]; i < list(1)[2]; i += pair(1).n) {
    for (const m of list(i)) if (isEven(m + 1)) continue outer;
    for (const key in pair(i)) show(key);
    switch (pair(i).n) {
      case list(1)[1]:
        show('two');
        break;
      default:
        show(list(i));
    }
  }
  let n = 0;
  while (list(n++)[2] < 6) show(n);
  do show(n);
  while (isEven(++n));
  for (const m of xs) {
    try {
      throw new Error(list(m).join());
    } catch ({ message, code = list(m) }: any) {
      show(message, code);
    } finally {
      show(pair(m));
    }
  }
}

function declarations(): void {
  const withDefault = (n: number, values = list(n)): number[] => values;
  function* generate(): Generator<unknown> {
    for (const n of xs) yield list(n);
    yield* list(4);
  }
  class Holder {
    static shared = list(5);
    static {
      show(list(6));
    }
    own = list(7);
    [list(1)[0]] = 1;
    get twice(): number {
      return pair(8).twice;
    }
  }
  const object = { method: (n: number) => list(n).length, get value() { return list(9); } };
  for (const n of xs) show(withDefault(n), new Holder().twice, object.method(n), object.value);
  show([...generate()], Holder.shared, new Holder());
}

async function awaits(): Promise<void> {
  for (const n of xs) show((await later(n)).length, [...(await later(n))], await later(list(n)[0]));
  show(await Promise.all(xs.map(async (n) => (await later(n)).includes(2))));
  show(xs.filter(async (n) => await later(n)).length);
  show(await Promise.all(xs.map((n) => later(n).then((values) => list(values[0]).at(-1)))));
  for await (const values of xs.map(later)) show(values);
  for (const n of xs) if ((await later(n))[0] > 1) show(isEven(n) ? await later(n) : null);
}

callbacks();
operators();
assignments();
statements();
declarations();
await awaits();
export default xs.filter((n) => list(n).includes(3));
