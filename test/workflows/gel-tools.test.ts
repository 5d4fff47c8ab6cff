import fs from 'node:fs';
import ava from 'ava';
import { ROOT, Workspace } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { prepare, run } from './gel-lab.js';

const watched = (name: string) => (needing('strace').path ? needing(name).test : ava.skip);

watched('blastn')(
  'the BLAST sample finds the genes of the reads, and searches only a new sample',
  async (t) => {
    const space = new Workspace(t, {});
    fs.cpSync(`${ROOT}/samples/workflows/blast`, space.root, { recursive: true });
    fs.renameSync(space.path('input'), space.path('in'));
    Object.assign(space.env, { SUPERSCALAR_CHECKPOINT: 'saved', SUPERSCALAR_REPORT: '1' });
    t.regex((await run(space, 2)).stderr, /8 jobs ran, and 0 were current/);
    const counts = 'river geneB 1,river geneC 2,sludge geneA 1,sludge geneD 3,soil geneA 3,soil geneB 1,';
    const result = () => space.read('out2/counts.tsv').replaceAll('\t', ' ').replaceAll('\n', ',');
    t.is(result(), counts);

    space.write({
      'in/all.fasta': space.read('in/genes.fasta'),
      'in/samples.csv': `${space.read('in/samples.csv')}all,all.fasta\n`,
    });
    t.regex((await run(space, 2)).stderr, /3 jobs ran, and 7 were current/);
    t.is(result(), `all geneA 1,all geneB 1,all geneC 1,all geneD 1,${counts}`);
  },
);

needing('mpirun').test('an MPI job gets its ranks', async (t) => {
  const space = prepare(
    t,
    'ranks := { exec = "mpirun"; args = "-n", 2, "printenv", "OMPI_COMM_WORLD_SIZE"; cores = 2 }\nranks || ranks',
  );
  Object.assign(space.env, {
    OMPI_ALLOW_RUN_AS_ROOT: '1',
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
    SUPERSCALAR_CHECKPOINT: 'saved',
  });
  t.like(await run(space, 2), { status: 0, stdout: '2\n'.repeat(4) });
  t.is((await run(space, 2, '--dry-run')).stdout, '0 jobs would run, 2 are current.\n');
});

ava('a job in a conda environment has its programs and variables, and follows its packages', async (t) => {
  const space = prepare(
    t,
    'name = "./tools"; greet := { exec = "greet"; args = "a b"; conda = $name }\ngreet',
    {
      'tools/conda-meta/greet-1.json': '{}',
      'tools/bin/greet': '#!/bin/sh\necho "$GREETING" "$1" "${CONDA_PREFIX##*/}"\n',
      'tools/etc/conda/activate.d/greet.sh': 'export GREETING=hello; set -- lost',
    },
  );
  fs.chmodSync(space.path('tools/bin/greet'), 0o755);
  space.env.SUPERSCALAR_CHECKPOINT = 'saved';
  t.deepEqual(await run(space, 1), { status: 0, stdout: 'hello a b tools\n', stderr: '' });
  space.write({ 'tools/conda-meta/more-1.json': '{}' });
  t.regex((await run(space, 1, '--dry-run')).stdout, /^greet would run, because its environment has changed/);
  t.regex(
    (await run(space, 1, 'name=./in')).stderr,
    /^flow.gel:3: error: Job greet cannot run. .* is not a conda environment/,
  );
});

ava('a container is given the directory, the workflow and the variables, and its image counts', async (t) => {
  const flow = 'show := { exec = "tool"; args = "a b"; env = "X=$y"; container = "docker://tools:1" }\nshow';
  const space = prepare(t, flow, {
    'path/podman': '#!/bin/sh\n[ $1 != images ] || exec cat "$HERE/id"\nprintf "%s\\n" "$@"\n',
    id: 'sha256:1\n',
  });
  fs.chmodSync(space.path('path/podman'), 0o755);
  Object.assign(space.env, {
    SUPERSCALAR_CHECKPOINT: 'saved',
    SUPERSCALAR_CONTAINER_ENGINE: space.path('path/podman'),
  });
  const { stdout } = await run(space, 1);
  t.is(
    stdout
      .replaceAll(space.root, 'HOME')
      .replace(/HOME\/saved\/\S+?\/job/g, 'JOB')
      .replaceAll('\n', '|'),
    'run|--rm|--interactive|--workdir|JOB|--volume|HOME:HOME:ro|--volume|JOB:JOB|--env|X=$y|--entrypoint|tool|sha256:1|a b|',
  );
  space.write({ id: 'sha256:2\n' });
  t.regex((await run(space, 1, '--dry-run')).stdout, /^show would run, because its environment has changed/);
});
