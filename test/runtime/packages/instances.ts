import type { Case } from './cases.js';

const POINT = `const ORIGIN = Symbol('origin'); class Unit { constructor(name) { this.name = name; } }
  export const metre = new Unit('m');
  export class Point { constructor(x) { this.x = x; this.unit = metre; this[ORIGIN] = ORIGIN; this.round = Math.round; this.kind = Point; }
    plus(n) { return new Point(this.x + n); } get isOwn() { return this.unit === metre && this[ORIGIN] === ORIGIN && this.kind === Point; } }`;

/** Instances of a package's classes travel, or keep their calls in place. */
export const instances: Record<string, Case> = {
  'instances with a symbol, a class and a shared object of their package': {
    pkg: POINT,
    before: 'let start = new p.Point(process.argv.length * 0);',
    task: '[start.plus(n), start.isOwn, start.unit]',
    after:
      'results.map(([point, , unit]: any) => point instanceof p.Point && point.isOwn && unit === p.metre)',
    remote: 5,
  },
  'plain data that the package holds, in a result': {
    pkg: 'export const defaults = { list: [] }; export const make = (n) => ({ n, defaults, list: defaults.list });',
    task: 'p.make(n)',
    after: 'results.map((each: any) => each.defaults === p.defaults && each.list === p.defaults.list)',
    remote: 5,
  },
  'an instance that tasks change': {
    pkg: 'export class Tally { list = []; add(n) { return this.list.push(n); } }',
    before: 'const tally = new p.Tally();',
    tags: '@inout tally',
    task: 'tally.add(n)',
    after: 'tally',
    remote: 5,
  },
  'instances of two classes with one text': {
    pkg: 'const make = (k) => class { get k() { return k; } }; export const A = make(1), B = make(2);',
    task: 'n % 2 ? new p.A() : new p.B()',
    after: 'results.map((each: any) => [each.k, each instanceof p.A])',
    remote: 5,
  },
  'an instance of a class that the call has made': {
    pkg: 'export const make = (k) => new (class { get k() { return k; } })();',
    task: 'p.make(n)',
    after: 'results.map((each: any) => each.k)',
  },
  'an instance of which a task names only a getter': {
    pkg: 'export class A { constructor(n) { this.held = n; } get n() { return this.held; } }',
    before: 'class B extends p.A {} let given = new p.A(7), derived = new B(8);',
    task: '[given.n, derived.n]',
    remote: 5,
  },
  'an instance with a getter that looks at what a task updates': {
    pkg: 'export class A { list = []; get size() { return this.list?.length; } }',
    before: 'let given = new p.A();',
    task: '(given.list.push(n), given.size)',
    after: 'given.list',
  },
  'an instance with a private field': {
    pkg: 'class A { #n; constructor(n) { this.#n = n; } get n() { return this.#n; } } export class B extends A {}',
    before: 'let given = new p.B(7);',
    task: 'n % 2 ? new p.B(n) : given.n',
    after: 'results.map((each: any) => each.n)',
  },
  'an instance whose private method is a step of its constructor': {
    pkg: 'export class A { #fill(n) { this.list = [n]; } constructor(n) { this.#fill(n); } get n() { return this.list[0]; } }',
    before: 'let given = new p.A(7);',
    task: 'n % 2 ? new p.A(n) : given.n',
    after: 'results.map((each: any) => each.n)',
    remote: 5,
  },
  'an instance whose private method is called later': {
    pkg: 'export class A { #fill(n) { return (this.list = [n]); } constructor(n) { this.#fill(n); } reset() { return this.#fill(0); } }',
    task: 'new p.A(n)',
    after: 'results.map((each: any) => each.reset())',
  },
  'a shared instance from a package that is required on the spot': {
    pkg: '',
    files: { 'make.cjs': 'module.exports = (k) => ({ render: (n) => n * k });' },
    before: `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);
      const renderer = require('p/make.cjs')(2);`,
    task: 'renderer.render(n)',
    remote: 5,
  },
  'an instance whose state is in a weak map': {
    pkg: `const held = new WeakMap();
      export class A { constructor(n) { held.set(this, n); } get n() { return held.get(this); } }`,
    before: 'let given = new p.A(7);',
    task: 'n % 2 ? new p.A(n) : given.n',
    after: 'results.map((each: any) => each.n)',
  },
  'an instance that holds a closure': {
    pkg: 'export function A(n) { this.get = () => n; }',
    task: 'new p.A(n)',
    after: 'results.map((each: any) => each.get())',
  },
  'a shared instance with closures, which the program sets up': {
    pkg: 'export const create = (k) => ({ use(next) { k = next; }, render: (n) => n * k });',
    before: 'const renderer = p.create(2); renderer.use(3);',
    task: 'renderer.render(n)',
    remote: 5,
  },
  'a shared function that another instance has made': {
    pkg: 'export const create = (k) => ({ log: console, compile: (by) => (n) => n * k + by });',
    before: 'const compiler = p.create(2); const apply = compiler.compile(1);',
    task: 'apply(n)',
    remote: 5,
  },
  'a shared instance that counts its calls': {
    pkg: 'export const create = (k) => ({ next: () => ++k });',
    before: 'const counter = p.create(2);',
    task: 'counter.next()',
    after: 'counter.next()',
  },
  'a shared instance that the program changes out of sight': {
    pkg: 'export const create = (k) => ({ use(next) { k = next; }, render: (n) => n * k });',
    before: 'const renderer = p.create(2);',
    between: 'renderer.use(results.length);',
    task: 'renderer.render(n)',
  },
};
