import fs from 'node:fs';
import fc from 'fast-check';

const path = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom('a', 'b', 'c', 'd/a', 'd/b') },
  { weight: 3, arbitrary: fc.constantFrom('d', 'e', 'e/a', 'd/e', 'd/e/a', 'link', 'dirlink/a') },
  {
    weight: 1,
    arbitrary: fc.constantFrom('.', './a', 'd/', 'a/', 'e/', 'd/../a', 'dirlink', 'dirlink/../b', 'd/.'),
  },
);
const text = fc.constantFrom('', 'x', 'yz', 'é\n', 'big'.repeat(4000), 'BIG'.repeat(4000));
const mode = fc.constantFrom(0o600, 0o644, 0o755, 0o666);

function describeStats(stats: fs.Stats): unknown {
  return [
    stats.isFile() && stats.size,
    stats.isDirectory(),
    stats.isSymbolicLink(),
    stats.isSymbolicLink() || stats.mode,
  ];
}

function withFile(file: string, flags: string, use: (fd: number) => unknown): unknown {
  const fd = fs.openSync(file, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

const CALLS = {
  read: (a) => fs.readFileSync(a, 'utf8'),
  write: (a, _, data, bits) => fs.writeFileSync(a, data, { mode: bits }),
  writeNew: (a, _, data) => fs.writeFileSync(a, data, { flag: 'wx' }),
  append: (a, _, data) => fs.appendFileSync(a, data),
  exists: (a) => fs.existsSync(a),
  access: (a) => fs.accessSync(a, fs.constants.R_OK),
  stat: (a) => describeStats(fs.statSync(a)),
  lstat: (a) => describeStats(fs.lstatSync(a)),
  list: (a) => fs.readdirSync(a),
  listTypes: (a) =>
    fs
      .readdirSync(a, { withFileTypes: true })
      .map((e) => [e.name, e.parentPath, e.isFile(), e.isDirectory()]),
  listDeep: (a) => fs.readdirSync(a, { recursive: true }),
  mkdir: (a) => fs.mkdirSync(a),
  mkdirs: (a) => fs.mkdirSync(a, { recursive: true }),
  unlink: (a) => fs.unlinkSync(a),
  rmdir: (a) => fs.rmdirSync(a),
  rm: (a) => fs.rmSync(a, { force: true }),
  rmTree: (a) => fs.rmSync(a, { recursive: true, force: true }),
  rename: (a, b) => fs.renameSync(a, b),
  copy: (a, b) => fs.copyFileSync(a, b),
  chmod: (a, _, __, bits) => fs.chmodSync(a, bits),
  truncate: (a) => fs.truncateSync(a, 2),
  symlink: (a) => fs.symlinkSync('b', a),
  readlink: (a) => fs.readlinkSync(a),
  realpath: (a) => fs.realpathSync(a),
  patch: (a, _, data) => withFile(a, 'r+', (fd) => [fs.writeSync(fd, data, 1), fs.fstatSync(fd).size]),
  log: (a, _, data) => withFile(a, 'a', (fd) => [fs.writeSync(fd, data), fs.fstatSync(fd).size]),
  rewrite: (a, b, data) =>
    withFile(a, 'w', (fd) => [fs.writeSync(fd, data), fs.readFileSync(b, 'utf8'), fs.writeSync(fd, '!')]),
  peek: (a) => withFile(a, 'r', (fd) => fs.readSync(fd, Buffer.alloc(5), 0, 5, 1)),
} satisfies Record<string, (a: string, b: string, data: string, bits: number) => unknown>;

export type Call = [name: keyof typeof CALLS, a: string, b: string, data: string, bits: number];

const name = fc.constantFrom(...(Object.keys(CALLS) as Call[0][]), 'write', 'append', 'read');
export const calls = fc.array(fc.tuple(name, path, path, text, mode), { minLength: 1, maxLength: 6 });

/** The result or the error of each call. */
export function runCalls(script: readonly Call[]): unknown[] {
  return script.map(([call, ...args]) => {
    try {
      return Reflect.apply(CALLS[call], undefined, args) as unknown;
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      return [error.name, error.message, Object.entries(error)];
    }
  });
}

export function populate(): void {
  fs.mkdirSync('d');
  fs.writeFileSync('a', 'first');
  fs.writeFileSync('d/a', 'second'.repeat(2000), { mode: 0o640 });
  fs.symlinkSync('c', 'link');
  fs.symlinkSync('d', 'dirlink');
}
