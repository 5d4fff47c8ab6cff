import test from 'ava';
import fc from 'fast-check';
import { Placement } from '../../runtime/plugins/cluster/master/placement.js';
import { Admission } from '../../runtime/scout/admission.js';
import { readCores, readDuration, readMemory } from '../../runtime/workflows/resources.js';

test('calls never hold more than there is, and all of them start', (t) => {
  const call = fc.record({
    cores: fc.integer({ min: 1, max: 5 }),
    memoryGb: fc.nat(8),
    seconds: fc.nat(3),
    licences: fc.dictionary(
      fc.constant('l'),
      fc.record({ count: fc.constantFrom(1, 2), of: fc.constant(2) }),
    ),
  });
  const check = fc.property(fc.array(call), fc.infiniteStream(fc.nat()), (calls, choices) => {
    const admission = new Admission<(typeof calls)[0]>({ cores: 4, memoryGb: 8 });
    for (const each of calls) admission.add(each, each);
    for (const running = admission.admit(); running.length > 0; running.push(...admission.admit())) {
      const sum = (of: (each: (typeof calls)[0]) => number) =>
        running.reduce((all, each) => all + of(each), 0);
      t.true(running.length === 1 || sum(({ cores }) => cores) <= 4);
      t.true(sum(({ memoryGb }) => memoryGb) <= 8 && sum(({ licences }) => licences.l?.count ?? 0) <= 2);
      admission.remove(running.splice(choices.next().value % running.length, 1)[0]);
    }
    t.deepEqual(admission.waiting, []);
  });
  fc.assert(check, { seed: 1, numRuns: 200 });
});

test('the longest starts first, and only a call that lacks something else is passed', (t) => {
  const admission = new Admission<string>({ cores: 3, memoryGb: 8 });
  const licences = { l: { count: 1, of: 1 } };
  const calls = { a: { licences }, b: { licences }, c: {}, wide: { cores: 2 }, d: {}, long: { seconds: 9 } };
  for (const [name, resources] of Object.entries(calls)) admission.add(name, resources);
  t.deepEqual(admission.admit(), ['long', 'a', 'c']);
  admission.remove('c');
  t.deepEqual(admission.admit(), []);
  admission.remove('long');
  t.deepEqual(admission.admit(), ['wide']);
});

test('a host is given only the calls that fit it together', (t) => {
  const placement = new Placement();
  const host = {
    slots: 4,
    taken: 0,
    isLocal: false,
    cacheLimit: 1,
    shares: () => false,
    facts: { memoryGb: 8 },
  };
  placement.add(host);
  const sizes = [
    [3, 1],
    [2, 1],
    [1, 7],
    [1, 1],
  ];
  const jobs = sizes.map(([cores, memoryGb], call) => {
    return { call, task: 0, costMs: 1, demand: { fits: () => true }, needs: [], size: { cores, memoryGb } };
  });
  for (const job of jobs) placement.submit(job);
  const placed = () => jobs.flatMap(() => placement.next(0)?.[0].call ?? []);
  t.deepEqual(placed(), [0]);
  placement.release(jobs[0], host, 1, 1);
  t.deepEqual(placed(), [1, 2]);
  placement.release(jobs[1], host, 2, 1);
  t.deepEqual(placed(), [3]);
});

test('amounts are read as people write them', (t) => {
  t.deepEqual(['4', '0', '1.5', ''].map(readCores), [4, undefined, undefined, undefined]);
  t.deepEqual(['500MB', '16 g', '1KiB', '16'].map(readMemory), [0.5, 16, 1.024e-6, undefined]);
  t.deepEqual(['90', '20min', '2 h', '1:30:00', '5ms'].map(readDuration), [90, 1200, 7200, 5400, undefined]);
});
