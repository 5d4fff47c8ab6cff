// CommonJS code without "use strict" ignores what would be errors on a worker.
/** @task */
function write(n: number): string {
  const frozen: { value: number } = Object.freeze({ value: 1 });
  try {
    frozen.value = n;
    return 'ignored';
  } catch {
    return 'threw';
  }
}

function receiver(this: unknown): string {
  return typeof this;
}

/** @task */
function receive(n: number): string {
  return receiver.call(n);
}

function overwrite(first: number): unknown {
  first = 5;
  return [first, arguments[0]];
}

/** @task */
function alias(n: number): unknown {
  return overwrite(n);
}

for (let i = 0; i < 2; i++) console.log(write(i), receive(i), alias(i));

/** @task */
async function writeLater(n: number): Promise<string> {
  const frozen: number[] = Object.freeze([1]) as number[];
  return Promise.resolve()
    .then(() => `${(frozen[0] = n)} ignored`)
    .catch(() => 'threw');
}

void (async () => {
  for (let i = 0; i < 2; i++) console.log(await writeLater(i));
})();
