// Code that runs ahead with wrong values may never end, where the program's own run does. Each prints 5 twice.
export const PREAMBLE = `import fs from 'node:fs';
const pause = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const mend = new Function('steps', 'i', 'steps[i] = 1');`;

/** In each, the first call gives the second the time to go wrong. */
export const PROGRAMS = {
  'a call that fills an array without end': `
    /** @task */
    function count(steps: number[], i: number) {
      if (i === 0) pause(6000);
      const list = [];
      for (let n = 0; n < 5; n += steps[i]) list.push(n);
      return list.length;
    }
    const steps = [1, 0];
    for (let i = 0; i < 2; i++) { mend(steps, i); console.log(count(steps, i)); }`,
  'an argument that is filled without end': `
    function upTo(step: number) {
      const list = [];
      for (let n = 0; n < 5; n += step) list.push(n);
      return list;
    }
    /** @task */
    function count(list: number[], i: number) { pause(i === 0 ? 6000 : 0); return list.length; }
    const steps = [1, 0];
    for (let i = 0; i < 2; i++) { mend(steps, i); console.log(count(upTo(steps[i]), i)); }`,
  'a call that a stale typed array keeps in a loop': `
    /** @task */
    function count(steps: Int32Array, i: number) {
      let rounds = 0;
      for (let n = 0; n < 5; n += steps[i]) rounds += pause(50) ? 1 : 0;
      return rounds;
    }
    const steps = Int32Array.of(1, 0);
    for (let i = 0; i < 2; i++) { mend(steps, i); console.log(count(steps, i)); }`,
  'a call that a missed global keeps in a loop': `
    /** @task */
    function count(i: number) {
      let rounds = 0;
      for (let n = 0; n < 5; n += (globalThis as any).step ?? 0) rounds += pause(50) ? 1 : 0;
      return rounds + 0 * i;
    }
    mend(globalThis, 'step');
    for (let i = 0; i < 2; i++) console.log(count(i));`,
  'a call that waits for a file which it has missed': `
    /** @task */
    function count(i: number) {
      if (i === 0) { pause(1000); fs.writeFileSync('ready', '5'); }
      while (!fs.existsSync('ready')) pause(20);
      return fs.readFileSync('ready', 'utf8');
    }
    for (let i = 0; i < 2; i++) console.log(count(i));`,
};
