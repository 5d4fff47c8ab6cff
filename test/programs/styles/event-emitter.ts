// overlap: 2
// The tasks of an emitter see its fields as its listeners leave them, and one that emits reaches those listeners.
import { EventEmitter } from 'node:events';
import { pause } from '../lib/pause.js';

class Job extends EventEmitter {
  #calls = 0;

  constructor(public factor: number) {
    super();
  }

  /** @task */
  work(n: number): number {
    pause(40);
    return n * this.factor;
  }

  /** @task @inout this */
  count(): number {
    return ++this.#calls;
  }

  /** @task */
  announce(n: number): boolean {
    return this.emit('announced', n);
  }

  run(items: number[]): void {
    for (const n of items) this.emit('done', this.work(n));
  }
}

class LoudJob extends Job {
  override emit(name: string, ...values: unknown[]): boolean {
    return super.emit(name, ...values, '!');
  }
}

for (const job of [new Job(3), new LoudJob(5)]) {
  job.on('announced', console.log).on('done', (value: number) => {
    console.log(value);
    if (value % 4 === 0) job.factor++;
  });
  job.run([1, 2, 3, 4, 5, 6]);
  for (const n of [1, 2, 3]) console.log(job.announce(n), job.count(), job.listenerCount('done'));
}
