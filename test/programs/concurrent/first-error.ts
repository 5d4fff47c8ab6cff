// Promise.all over async tasks reports the error that comes first in time: the second call's.
/** @task */
async function check(n: number) {
  await new Promise((r) => setTimeout(r, n === 0 ? 900 : 50));
  throw new Error(`fail ${n}`);
}
try {
  await Promise.all([0, 1].map((n) => check(n)));
} catch (e) {
  console.log((e as Error).message);
}
