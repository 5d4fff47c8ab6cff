// A table that the program changes must not pass for a constant, whatever its types say.
const cast = { rows: [1, 2] };
const annotated: number[] = [{ n: 1 } as any];
const unwrapped = [1, 2];
const replaced = { inner: { n: 1 } };
const narrowed = { inner: { n: 1 } };
const loose: Record<string, string> = { box: [1] } as any;
const called = [3, 4];
const truly = { steps: [1, 2], scale: (n: number) => 2 * n, names: new Map([['a', 1]]) };

/** @task */
function look(round: number): string {
  const box = JSON.stringify([annotated[0], loose.box]);
  const all = [cast.rows[0], box, unwrapped[0], replaced.inner.n, narrowed.inner.n, called[0]];
  return `${all.join()} ${truly.scale(truly.steps[round % 2]) + truly.names.get('a')!}`;
}

function isText(value: unknown): value is string {
  return value !== null;
}

const rows = (cast as unknown as { rows: number }).rows;
(rows as any)[0] = 7;
const first = annotated[0];
(first as any).n = 7;
(unwrapped.valueOf() as number[])[0] = 7;
JSON.stringify(replaced, (key, value) => (key === 'inner' ? Object.assign(value, { n: 7 }) : value));
if (isText(0)) {
  const inner = (narrowed as unknown as Record<string, string>).inner;
  Object.assign(inner, { n: 7 });
}
const box = loose.box;
(box as any).push(7);
called.forEach(((_: number, __: number, list: number[]) => (list[0] = 7)) as unknown as never);
for (let round = 0; round < 4; round++) console.log(look(round));
