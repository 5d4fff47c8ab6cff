// Calls that sleep, and use one package a little. They differ only in how much state must be compared.
import { parse } from 'acorn';
import _ from 'lodash';
import { marked } from 'marked';
import { report } from './report.js';

function nap(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** @task */
function withNone(n: number, ms: number): number {
  nap(ms);
  return n;
}

/** @task */
function withMarked(n: number, ms: number): number {
  nap(ms);
  return marked.parseInline(`*${n}*`, { async: false }).length;
}

/** @task */
function withAcorn(n: number, ms: number): number {
  nap(ms);
  return parse(`f(${n})`, { ecmaVersion: 2022 }).end;
}

/** @task */
function withLodash(n: number, ms: number): number {
  nap(ms);
  return _.sum(_.range(n));
}

const [name, ...numbers] = process.argv.slice(2);
const [count, ms] = numbers.map(Number);
let sum = 0;
if (name === 'none') for (let n = 0; n < count; n++) sum += withNone(n, ms);
if (name === 'marked') for (let n = 0; n < count; n++) sum += withMarked(n, ms);
if (name === 'acorn') for (let n = 0; n < count; n++) sum += withAcorn(n, ms);
if (name === 'lodash') for (let n = 0; n < count; n++) sum += withLodash(n, ms);
console.log(sum);
const { user, system } = process.cpuUsage();
report('cpuMs', (user + system) / 1000);
