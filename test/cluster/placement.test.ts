import test from 'ava';
import fc from 'fast-check';
import { splitRequirement } from '../../compiler/emit/requirements.js';
import {
  Placement,
  type Placeable,
  type PlacementHost,
} from '../../runtime/plugins/cluster/master/placement.js';

type Host = PlacementHost & { name: string };

const hostOf = (name: string, more = {}): Host => ({
  name,
  slots: 1,
  taken: 0,
  isLocal: false,
  cacheLimit: 1e12,
  shares: () => false,
  ...more,
});
const ANY = { fits: () => true };
const jobOf = (call: number, more = {}): Placeable<Host> => ({
  call,
  task: 0,
  costMs: 1000,
  demand: ANY,
  needs: [],
  ...more,
});

function placementOf(...hosts: Host[]) {
  const placement = new Placement<Host, Placeable<Host>>();
  for (const host of hosts) placement.add(host);
  const place = (job: Placeable<Host>, time = 0) => (placement.submit(job), placement.next(time)?.[1].name);
  return { placement, place };
}

test('a call goes where its data is, or is shared', (t) => {
  const hosts = [hostOf('bare'), hostOf('holder'), hostOf('sharer', { shares: () => true })];
  const { placement, place } = placementOf(...hosts);
  placement.noteHolder('made', hosts[1]);
  t.is(place(jobOf(0, { needs: [{ digest: 'made', size: 1e6 }] })), 'holder');
  t.is(place(jobOf(1, { needs: [{ digest: 'given', size: 1e6, path: '/data/given' }] })), 'sharer');
});

test('it waits for a busy holder only if the transfer would take longer', (t) => {
  for (const [size, expected] of [
    [1e6, 'idle'],
    [1e9, 'holder'],
  ] as const) {
    const holder = hostOf('holder');
    const { placement, place } = placementOf(holder);
    place(jobOf(0));
    placement.add(hostOf('idle'));
    placement.noteHolder('data', holder);
    t.is(place(jobOf(1, { needs: [{ digest: 'data', size }] })), expected);
  }
});

test('a host that has proved slow is the second choice', (t) => {
  const [slow, fast] = [hostOf('slow'), hostOf('fast')];
  const { placement, place } = placementOf(slow, fast);
  for (let call = 0; call < 20; call += 2) {
    const jobs = [jobOf(call), jobOf(call + 1)];
    const names = jobs.map((job) => place(job));
    for (const host of [slow, fast])
      placement.release(jobs[names.indexOf(host.name)], host, 0, host === slow ? 3000 : 1000);
  }
  t.is(place(jobOf(20)), 'fast');
});

test('calls that proved longer than their estimate are asked back for an idle host', (t) => {
  const { placement, place } = placementOf(hostOf('first'));
  for (let call = 0; call < 5; call++) place(jobOf(call, { costMs: 1 }));
  t.deepEqual(placement.surplus(1000), []);
  placement.add(hostOf('second'));
  t.deepEqual(
    placement.surplus(1000).map(({ call }) => call),
    [3, 4],
  );
});

test('every call is placed once, on a host that fits, and no fitting host idles beside a waiting call', (t) => {
  const jobs = fc.array(fc.record({ costMs: fc.nat(100), least: fc.nat(3), data: fc.nat(5) }), {
    maxLength: 200,
    size: 'max',
  });
  const property = fc.property(
    fc.array(fc.integer({ min: 1, max: 2 }), { maxLength: 4 }),
    jobs,
    (sizes, wishes) => {
      const hosts = [...sizes, 3].map((slots, index) => hostOf(`${index}`, { slots }));
      const { placement } = placementOf(...hosts);
      const demands = [0, 1, 2, 3].map((least) => ({ fits: ({ slots }: Host) => slots >= least }));
      for (const [call, { costMs, least, data }] of wishes.entries())
        placement.submit(
          jobOf(call, {
            costMs,
            demand: demands[least],
            needs: data > 0 ? [{ digest: `${data}`, size: 1e5 }] : [],
          }),
        );
      const [running, done]: [[Placeable<Host>, Host][], number[]] = [[], []];
      do {
        for (let pair; (pair = placement.next(done.length));) running.push(pair);
        const idle = hosts.filter(
          (host) => running.filter(([, other]) => other === host).length < host.slots,
        );
        if (placement.waiting.some(({ demand }) => idle.some((host) => demand.fits(host)))) return false;
        for (const [job, host] of running.splice(0, 1)) {
          if (!job.demand.fits(host)) return false;
          for (const { digest } of job.needs) placement.noteHolder(digest, host);
          placement.release(job, host, done.push(job.call), job.costMs);
        }
      } while (running.length + placement.waiting.length > 0);
      return done.length === wishes.length && new Set(done).size === wishes.length;
    },
  );
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 60 }));
});

test('@requires is parted into what the call knows and what the host does', (t) => {
  const text =
    'host.memoryGb >= job.size / 1e6 && wanted.every((tag) => host.tags.includes(tag + suffix)) && Math.min(host.cores, 4) > (n as number)';
  const { requirements, parts } = splitRequirement(text);
  t.deepEqual(parts, ['job.size / 1e6', 'wanted', 'suffix', '(n as number)']);
  t.deepEqual(
    requirements.map(({ test }) => test),
    [
      '(host.memoryGb >= $ss_values[0])',
      '($ss_values[1].every((tag) => host.tags.includes(tag + $ss_values[2])))',
      '(Math.min(host.cores, 4) > $ss_values[3])',
    ],
  );
});
