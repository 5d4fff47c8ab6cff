// The functions of a constant table get properties under other names, so a copy made from their text would differ.
type Step = ((x: number) => number) & { weight?: number };

function double(x: number): number {
  return 2 * x;
}

const steps: Step[] = [(x) => x + 1, double];
const byName = new Map<string, Step>([['square', (x) => x * x]]);
const plain: Step[] = [(x) => x - 1];

for (const [index, step] of steps.entries()) step.weight = index + 2;
byName.forEach((step) => Object.assign(step, { weight: 10 }));

/** @task */
function weighSteps(x: number): number {
  return steps.reduce((sum, step) => sum + step(x) * (step.weight ?? 1), 0);
}

/** @task */
function weighByName(x: number): number {
  const step = byName.get('square')!;
  return step(x) * (step.weight ?? 1);
}

/** @task */
function apply(x: number): number {
  return plain.reduce((value, step) => step(value), x);
}

function weightOf(step: Step): number {
  return step.weight ?? 1;
}

/** @task */
function weighDouble(x: number): number {
  return x * weightOf(double);
}

for (let x = 0; x < 4; x++) console.log(weighSteps(x), weighByName(x), apply(x), weighDouble(x));
