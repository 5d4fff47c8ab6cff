import { execFileSync, execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { publint } from 'publint';
import { Cluster } from '../../scripts/harness/cluster.js';
import { ROOT, Workspace } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { followGuide } from './guide.js';

const SCRIPTS = {
  build: 'superscalar build mandelbrot/main.ts --out-dir dist',
  start: 'node dist/main.js 120',
  dev: 'superscalar run mandelbrot/main.ts 120',
  loader: 'node --import superscalar/register mandelbrot/main.ts 120',
};

const STUDY = `blocks:
  square:
    parameters: { n: [7] }
    compute: { command: [echo, '\${n * n}'], results: { area: { pattern: '(\\d+)' } } }`;

function npm(command: string, cwd: string, env = process.env): string {
  return execSync(`npm ${command}`, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

/** Packs a copy that does not build first, since other tests may be using `dist/`. An install from git does build. */
function pack(t: ExecutionContext): string {
  const copy = new Workspace(t, {});
  for (const name of fs.readdirSync(ROOT).filter((each) => !/^(node_modules|\.git|out)$/.test(each)))
    fs.cpSync(path.join(ROOT, name), copy.path(name), { recursive: true });
  npm('pkg delete scripts.prepare', copy.root);
  return copy.path(npm('pack --silent', copy.root).trim());
}

/** A project outside the checkout that holds a sample and depends on the package. */
async function useInstalled(t: ExecutionContext, specifier: string): Promise<Workspace> {
  const manifest = { type: 'module', scripts: SCRIPTS, dependencies: { superscalar: specifier } };
  const space = new Workspace(t, { 'package.json': JSON.stringify(manifest) });
  for (const name of ['mandelbrot', 'arguments.ts']) {
    fs.cpSync(path.join(ROOT, 'samples', name), space.path(name), { recursive: true });
  }
  npm('install --no-audit --no-fund', space.root);
  npm('run build', space.root);
  const expected = await space.tsx('mandelbrot/main.ts', '120');
  t.is(expected.status, 0);
  for (const script of ['start', 'dev', 'loader']) {
    t.is(npm(`run --silent ${script}`, space.root, space.env), expected.stdout, script);
  }
  return space;
}

/** A study needs one more package, and names the command that adds it. */
function useStudy(t: ExecutionContext, space: Workspace): void {
  space.write({ 'echo.gricol.yaml': STUDY });
  const { message } = t.throws(() => npm('exec superscalar -- run echo.gricol.yaml', space.root));
  t.notRegex(message, /\n +at /);
  npm(/`npm (install .*?)`/.exec(message)![1], space.root);
  npm('exec superscalar -- run echo.gricol.yaml', space.root);
  t.regex(npm('exec superscalar -- results echo.gricol.yaml', space.root), /\b49\b/);
}

/** Its dependencies lie beside it here, and must still travel with it. */
async function useDeployed(t: ExecutionContext, space: Workspace): Promise<void> {
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  const deploy = { hosts: { here: { ssh: false, folder: path.join(cluster.folder, 'host'), slots: 1 } } };
  space.write({ 'superscalar.config.json': JSON.stringify({ cluster: cluster.url, deploy }) });
  try {
    t.regex(npm('exec superscalar -- deploy up', space.root), /^here: 1 worker up/m);
    const { stdout } = await space.tsx('mandelbrot/main.ts', '120');
    t.is(npm('run --silent dev', space.root, space.env), stdout);
  } finally {
    npm('exec superscalar -- deploy down --force', space.root);
  }
}

test.serial(
  'the packed package is lean, passes publint, runs a sample, and does what the guide says',
  async (t) => {
    const archive = pack(t);
    followGuide(t, archive);
    const space = await useInstalled(t, `file:${archive}`);

    const installed = 'node_modules/superscalar';
    const needed =
      /^(dist\/(bin|compiler|runtime)\/.*|node_modules\/.*|package\.json|\w+\.schema\.json|README\.md|LICENSE)$/;
    t.deepEqual(
      space.list(installed).filter((name) => !needed.test(name)),
      [],
    );
    t.deepEqual(
      (await publint({ pkgDir: space.path(installed), pack: false, level: 'warning' })).messages,
      [],
    );

    const megabytes =
      parseInt(execFileSync('du', ['-sk', space.path('node_modules')], { encoding: 'utf8' })) / 1000;
    t.true(megabytes < 45, `The default install takes ${megabytes} MB.`);
    t.log(`The default install takes ${megabytes} MB.`);
    useStudy(t, space);

    space.write({
      'api.ts': `import { compile } from 'superscalar';
      import type {} from 'superscalar/runtime';
      import type {} from 'superscalar/gel';
      import type {} from 'superscalar/gricol';
      import type {} from 'superscalar/experiments';
      const ok: boolean = compile({ entry: 'mandelbrot/main.ts', outDir: 'dist', write: false }).ok;
      console.log(ok);`,
      'tsconfig.json': JSON.stringify({
        compilerOptions: { module: 'NodeNext', outDir: 'out', types: ['node'] },
        files: ['api.ts'],
      }),
    });
    npm('exec superscalar -- build -p .', space.root);
    t.like(await space.node(['out/api.js']), { stdout: 'true\n', stderr: '' });

    if (needing('redis-server').path) await useDeployed(t, space);
    else t.log('Without redis-server, deployment is not tried.');
  },
);

test.serial('the package installs from a git URL', async (t) => {
  const repository = new Workspace(t, {});
  const git = (cwd: string, ...args: string[]): string =>
    execFileSync('git', args, { cwd, encoding: 'utf8' });
  git(repository.root, 'init', '--quiet', '--bare', '--initial-branch=main');
  git(repository.root, 'fetch', '--quiet', '--update-shallow', ROOT, 'HEAD:refs/heads/main');
  await useInstalled(t, `git+${pathToFileURL(repository.root).href}`);
});
