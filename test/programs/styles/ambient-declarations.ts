// Declarations that only describe globals, beside loops with calls.
declare const A: string;
declare let B: number;
declare var C: { n: number };
declare function D(n: number): number;
declare class E { n: number }
declare enum F { X }
declare namespace G { const n: number; }
Object.assign(globalThis, { A: 'a', B: 1, C: { n: 2 }, D: (n: number) => n + 1, E: class { n = 3 }, F: { X: 4 }, G: { n: 5 } });
/** @task */
function w(n: number, s: string) { return n + s + B + C.n; }
for (let i = 0; i < 3; i++) console.log(w(i + B, A), D(i), new E().n, G.n);
// @task
for (let i = 0; i < 3; i++) console.log(w(D(i) + C.n, A).repeat(new E().n));
