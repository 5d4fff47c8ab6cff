// What the standard library does with the objects that it is given. Unlike builtins.ts, results depend on this: an
// entry must allow for every built-in kind that has a method of that name, and what is not listed is in doubt.
import { ts } from 'ts-morph';
import { ANY_KEY } from '../../../runtime/manifest.js';
import { isFn } from '../syntax.js';
import { doubt, isCallable, NOTHING, union, type Heap, type Value } from './heap.js';

export interface Use {
  readonly heap: Heap;
  readonly node: ts.Node;
  readonly self: Value;
  readonly args: readonly Value[];
  call(callee: Value, args: readonly Value[]): Value;
}

type Model = (use: Use) => Value;

function table(entries: Record<string, Model>): ReadonlyMap<string, Model> {
  return new Map(
    Object.entries(entries).flatMap(([names, model]) =>
      names.split(' ').map((name) => [name, model] as const),
    ),
  );
}

const elements = ({ heap, self }: Use): Value => heap.load(self, ANY_KEY);
const all = ({ args }: Use): Value => union(...args);

const looks: Model = (use) => (all(use).some(isCallable) ? doubt() : NOTHING);
const parses: Model = (use) => union(looks(use), use.heap.tree(use.node));
/** `new String(x)` and its like make an object, which can be given properties. */
const converts: Model = (use) => (ts.isNewExpression(use.node) ? parses(use) : looks(use));
const copies: Model = (use) => use.heap.list(use.node, elements(use));
/** The result may be, or hold at any depth, the receiver, the arguments or their parts. */
const mixes: Model = (use) => {
  const given = union(use.self, all(use));
  const parts = use.heap.load(given, ANY_KEY);
  return use.heap.tree(use.node, union(given, parts));
};

function changes(result: Model, stored: Model = () => NOTHING): Model {
  return (use) => {
    use.heap.store(use.self, ANY_KEY, stored(use));
    return result(use);
  };
}

/** A second argument would be the callback's `this`. */
function visit(use: Use): Value {
  const [callback = NOTHING, ...rest] = use.args;
  return rest.length > 0 ? doubt() : use.call(callback, [elements(use), elements(use), use.self]);
}

function visits(result: Model): Model {
  return (use) => (visit(use), result(use));
}

function sorts(result: Model): Model {
  return (use) => (use.call(all(use), [elements(use), elements(use)]), result(use));
}

const reduces: Model = (use) => {
  const { heap, node, self, args } = use;
  // A spread may or may not hold the first total.
  if (ts.isCallExpression(node) && node.arguments.some(ts.isSpreadElement)) doubt();
  const totals = heap.list(node, args[1] ?? elements(use), 'total');
  const total = heap.load(totals, ANY_KEY);
  heap.store(totals, ANY_KEY, use.call(args[0] ?? NOTHING, [total, elements(use), NOTHING, self]));
  return total;
};

/** A regular expression changes its `lastIndex`, which the runtime allows for. */
const replaces: Model = (use) => {
  const groups = use.heap.tree(use.node);
  use.call(
    use.args[1] ?? NOTHING,
    Array.from({ length: 32 }, () => groups),
  );
  return NOTHING;
};

const itself: Model = ({ self }) => self;

const METHODS = table({
  'includes indexOf lastIndexOf has join hasOwnProperty toString toLocaleString toISOString toFixed toPrecision':
    looks,
  'toExponential charAt charCodeAt codePointAt startsWith endsWith trim trimStart trimEnd padStart padEnd':
    looks,
  'repeat toLowerCase toUpperCase substring substr localeCompare normalize search test getTime equals': looks,
  // Seldom used, but classes often have these names.
  'compare sub link big small fixed': looks,
  'split match matchAll exec': parses,
  'replace replaceAll': replaces,
  'at get': elements,
  'keys values toReversed': copies,
  entries: (use) => use.heap.list(use.node, use.heap.iterate(use.node, use.self)),
  slice: (use) => union(copies(use), use.heap.narrow(use.self, 'shared')),
  subarray: itself,
  concat: (use) => use.heap.list(use.node, union(elements(use), all(use), use.heap.load(all(use), ANY_KEY))),
  flat: (use) => (use.args.length > 0 ? doubt() : use.heap.list(use.node, flattened(use, elements(use)))),
  'forEach some every findIndex findLastIndex': visits(() => NOTHING),
  'find findLast': visits(elements),
  filter: visits(copies),
  map: (use) => use.heap.list(use.node, visit(use)),
  flatMap: (use) => use.heap.list(use.node, flattened(use, visit(use))),
  'reduce reduceRight': reduces,
  toSorted: sorts(copies),
  sort: sorts(changes(itself)),
  'reverse copyWithin': changes(itself),
  'pop shift': changes(elements),
  'delete clear': changes(looks),
  'push unshift add fill set': changes(itself, all),
  splice: changes(copies, all),
  copy: ({ heap, args }) => (heap.store(heap.narrow(args[0] ?? NOTHING, 'builtIn'), ANY_KEY), NOTHING),
});

function flattened({ heap }: Use, value: Value): Value {
  return union(value, heap.load(value, ANY_KEY));
}

/** Of a `DataView` or a `Buffer`. */
const READS_NUMBER = /^(get|read)(Big)?(U?Int|Uint|Float|Double)\d*([BL]E)?$/;
const WRITES_NUMBER = /^(set|write)(Big)?(U?Int|Uint|Float|Double)\d*([BL]E)?$/;

export function methodNamed(name: string): Model | undefined {
  return READS_NUMBER.test(name) ? looks : WRITES_NUMBER.test(name) ? changes(looks) : METHODS.get(name);
}

const PROTOTYPES = [
  Array,
  Map,
  Set,
  Date,
  RegExp,
  String,
  Number,
  BigInt,
  Symbol,
  Error,
  Function,
  URL,
  Buffer,
  DataView,
  ArrayBuffer,
].map(({ prototype }): object => prototype as object);
/** Those of iterators, and those that later versions of Node have. */
const OTHER_METHODS =
  /^(next|return|throw|take|drop|toArray|transfer\w*|union|intersection|\w*[dD]ifference|is\w+(Of|From)|getOrInsert\w*|setFrom\w+|to(Hex|Base64))$/;

/** Whether some built-in object has a property of this name that it does not own. */
export function isInherited(name: string): boolean {
  return OTHER_METHODS.test(name) || PROTOTYPES.some((prototype) => name in prototype);
}

const collects: Model = (use) => {
  const { heap, node, args } = use;
  if (args.length > 2) doubt();
  const items = heap.iterate(node, args[0] ?? NOTHING);
  const mapper = ts.isCallExpression(node) ? node.arguments[1] : undefined;
  const mapped = use.call(args[1] ?? NOTHING, [items]);
  return heap.list(node, mapper && isFn(mapper) ? mapped : union(items, mapped));
};
/** A view of the buffer that it is given, or a copy of anything else. */
const views: Model = (use) =>
  union(looks(use), use.heap.list(use.node, NOTHING), use.heap.narrow(use.args[0] ?? NOTHING, 'shared'));
const lists: Model = (use) => use.heap.list(use.node, all(use));
const ownValues: Model = (use) => use.heap.list(use.node, use.heap.load(all(use), ANY_KEY));
const pairs: Model = (use) => use.heap.list(use.node, flattened(use, use.heap.load(all(use), ANY_KEY)));
/** Further arguments could be callbacks, which an inherited method would pass for. */
const alone =
  (model: Model, most = 1): Model =>
  (use) =>
    use.args.slice(most).some(({ length }) => length > 0) ? doubt() : model(use);

const FUNCTIONS = table({
  'console.log console.error console.warn console.info Array.isArray Object.is Object.hasOwn': looks,
  'Date.now performance.now perf_hooks.performance.now process.hrtime.bigint Buffer.byteLength': looks,
  'fs.writeFileSync fs.appendFileSync fs.existsSync fs.mkdirSync': looks,
  'path.join path.resolve path.basename path.dirname path.extname path.relative': looks,
  'process.stdout.write process.stderr.write JSON.stringify': alone(looks),
  'JSON.parse structuredClone': alone(parses),
  'Object.keys Date ArrayBuffer Buffer.alloc Buffer.concat fs.readFileSync': parses,
  // Without `new`, it gives back an expression as it is.
  RegExp: (use) => union(parses(use), all(use)),
  'Array Array.of': lists,
  'Array.from': collects,
  'Object.values': ownValues,
  'Object.entries': (use) => use.heap.list(use.node, use.heap.iterate(use.node, all(use))),
  Set: alone(collects),
  'Map Object.fromEntries': pairs,
  DataView: views,
  // It asks an object for its `valueOf`, which may give a buffer from any depth.
  'Buffer.from': (use) =>
    views({ ...use, args: [use.heap.andBelow(use.args[0] ?? NOTHING), ...use.args.slice(1)] }),
  'Error RangeError TypeError SyntaxError': mixes,
});

const TYPED_ARRAY = /^((Big)?(Ui|I)nt\d+(Clamped)?|Float\d+)Array(?=$|\.)/;
const ARITHMETIC_NAME =
  /^(Math\.[a-z]\w+|Number(\.(is|parse)\w+)?|String(\.from\w+)?|Boolean|BigInt(\.as\w+)?|parse(Int|Float)|is(NaN|Finite))$/;
const PRIMITIVE_NAME =
  /^(undefined|NaN|Infinity|(Math|Number)\.[A-Z][A-Z\d_]*|process\.env\.[A-Z][A-Z\d_]*)$/;

export function prints(name: string): boolean {
  return /^(console|process\.std(out|err))\./.test(name);
}

export function isArithmetic(name: string): boolean {
  return ARITHMETIC_NAME.test(name);
}

export function isPrimitiveGlobal(name: string): boolean {
  return PRIMITIVE_NAME.test(name);
}

/** By its dotted name, with `new` or without. */
export function functionNamed(name: string): Model | undefined {
  if (isArithmetic(name)) return converts;
  if (!TYPED_ARRAY.test(name)) return FUNCTIONS.get(name);
  return { '': views, '.from': collects, '.of': parses }[name.replace(TYPED_ARRAY, '')];
}
