import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { create } from 'tar';
import { installCode } from '../../runtime/plugins/cluster/code/install.js';
import { packCode } from '../../runtime/plugins/cluster/code/pack.js';
import type { PackedCode } from '../../runtime/plugins/cluster/code/types.js';
import type { Manifest } from '../../runtime/manifest.js';
import { projectRoot } from '../../scripts/harness/workspace.js';
import { commonJs, PACKAGES, writeTree } from './code-project.js';

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-code-')));
process.env.SUPERSCALAR_CACHE_DIR = join(scratch, 'cache');
test.after.always(() => fs.rmSync(scratch, { recursive: true }));

const newFolder = (): string => fs.mkdtempSync(join(scratch, 'folder-'));

function newProject(files: Record<string, string | object> = PACKAGES): string {
  const project = newFolder();
  writeTree(project, { 'package.json': { name: 'project', files: ['settings.txt'] }, ...files });
  return project;
}

/** Packs a program that has one task for each package. */
function pack(project: string, specifiers: string[], body = ''): Promise<PackedCode> {
  const loads = specifiers.map((name, index) => `const p${index} = (await import("${name}"));\n`);
  const file = join(project, 'tasks.mjs');
  fs.writeFileSync(file, `export async function worker($ss) {\n${loads.join('')}${body}}\n`);
  const tasks = specifiers.map((specifier) => ({ code: { packages: [{ specifier, from: './main.js' }] } }));
  return packCode({ taskModule: pathToFileURL(file).href, tasks } as unknown as Manifest, newFolder());
}

const filesOf = ({ code, files }: PackedCode): string[] =>
  code.archives.map(({ digest }) => files.get(digest)!);
const digestsOf = ({ code }: PackedCode): string[] => code.archives.map(({ digest }) => digest);
const newIn = (next: PackedCode, last: PackedCode): number =>
  digestsOf(next).filter((digest) => !last.files.has(digest)).length;

/** The files that a worker gets, relative to the project. */
async function arrivals(project: string, packed: PackedCode): Promise<string[]> {
  const root = newFolder();
  await installCode(packed.code, filesOf(packed), root);
  const walk = (folder: string): string[] =>
    fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? walk(path) : entry.isFile() ? path.slice(root.length) : [];
    });
  const sent = walk(root).filter((path) => path.lastIndexOf('/') > 0);
  return sent.map((path) => relative(project, path)).sort();
}

test('a program without packages sends only its task module', async (t) => {
  const project = newProject();
  t.deepEqual(await arrivals(project, await pack(project, [])), ['tasks.mjs']);
});

test('a linked package sends what it names, and nothing that is private', async (t) => {
  const project = newProject();
  t.deepEqual(await arrivals(project, await pack(project, ['linked'])), [
    'node_modules/leaf/index.js',
    'node_modules/leaf/package.json',
    'package.json',
    'packages/linked/deep/tools/index.js',
    'packages/linked/index.js',
    'packages/linked/lib/help.js',
    'packages/linked/locales/0.js',
    'packages/linked/locales/1.js',
    'packages/linked/package.json',
    'packages/linked/words.txt',
    'tasks.mjs',
  ]);
});

test('a linked package sends what it would publish', async (t) => {
  const project = newProject({
    'node_modules/linked': '-> ../linked',
    ...commonJs('linked', '', { files: ['assets/**', '../package.json', '.env'] }),
    'linked/.env': '',
    'linked/assets/a.bin': '',
    'linked/assets/.env.local': '',
    'linked/test/a.js': '',
  });
  const sent = await arrivals(project, await pack(project, ['linked']));
  t.deepEqual(sent, [
    'linked/assets/a.bin',
    'linked/index.js',
    'linked/package.json',
    'package.json',
    'tasks.mjs',
  ]);
});

test('nothing of our own package is sent but its description', async (t) => {
  const project = newProject({
    'node_modules/superscalar': `-> ${projectRoot}`,
    ...commonJs('node_modules/helper', '', { peerDependencies: { superscalar: '*' } }),
  });
  const sent = await arrivals(project, await pack(project, ['superscalar/gel', 'helper']));
  t.deepEqual(
    sent.filter((path) => path.startsWith('..')),
    [relative(project, join(projectRoot, 'package.json'))],
  );
});

test('only what has changed has a new digest', async (t) => {
  const [project, names] = [newProject(), ['nested', 'linked', 'stored']];
  const first = await pack(project, names);
  t.deepEqual(digestsOf(await pack(project, names)), digestsOf(first));
  t.is(newIn(await pack(project, names, 'edited();'), first), 1);
  fs.appendFileSync(join(project, 'node_modules/peer/index.js'), '// edited');
  t.is(newIn(await pack(project, names), first), 1);
  // Only the plan says where things lie.
  t.is(newIn(await pack(newProject(), names), first), 1);
});

test.serial('a large package is packed once, until it changes', async (t) => {
  const project = newProject({
    ...commonJs('node_modules/large', ''),
    'node_modules/large/data': 'a'.repeat(1e6),
  });
  const { now } = Date;
  Date.now = () => now() + 60_000;
  t.teardown(() => void (Date.now = now));
  const largest = async () => {
    const { code, files } = await pack(project, ['large']);
    const { digest } = code.archives.find(({ size }) => size > 1e6)!;
    return { digest, inode: fs.statSync(files.get(digest)!).ino };
  };
  const first = await largest();
  t.deepEqual(await largest(), first);
  fs.writeFileSync(join(project, 'node_modules/large/data'), 'b'.repeat(1e6));
  fs.utimesSync(join(project, 'node_modules/large/data'), 1, 1);
  t.not((await largest()).digest, first.digest);
});

test('each task knows of the add-ons that it may load', async (t) => {
  const project = newProject({
    ...commonJs('node_modules/plain', ''),
    ...commonJs('node_modules/native', '', { optionalDependencies: { binary: '1' } }),
    'node_modules/binary/build/addon.node': '',
  });
  const { code } = await pack(project, ['plain', 'native']);
  t.deepEqual(code.addOns, [undefined, join(project, 'node_modules/binary/build/addon.node')]);
});

test('too much code is refused before it is read', async (t) => {
  const project = newProject({ ...commonJs('node_modules/huge', ''), 'node_modules/huge/data': '' });
  fs.truncateSync(join(project, 'node_modules/huge/data'), 3 * 1024 ** 3);
  await t.throwsAsync(pack(project, ['huge']), {
    name: 'ClusterProblem',
    message: /more than 2 GB.*huge\/data/,
  });
});

test('unpacking writes nothing outside its folder', async (t) => {
  const [source, parent] = [newFolder(), newFolder()];
  writeTree(source, { outside: 'text', 'inner/file': '' });
  const [archive, planFile] = [join(source, 'archive'), join(source, 'plan')];
  const install = (plan: object, root: string) => {
    fs.writeFileSync(
      planFile,
      JSON.stringify({ taskModule: '/t.mjs', places: [], links: {}, own: '/own', ...plan }),
    );
    return installCode({} as never, [archive, planFile], join(parent, root));
  };
  create({ file: archive, cwd: join(source, 'inner'), sync: true, preservePaths: true }, ['../outside']);
  await t.throwsAsync(install({ places: ['/'] }, 'a'), { name: 'ClusterProblem' });
  await t.throwsAsync(install({ links: { '/link': '/..' } }, 'b'), { name: 'ClusterProblem' });
  await install({ links: { '/up': '/', '/up/down': '/t.mjs' } }, 'c');
  t.false(fs.readdirSync(join(parent, 'c')).includes('down'));
  t.deepEqual(fs.readdirSync(parent).sort(), ['a', 'b', 'c']);
});
