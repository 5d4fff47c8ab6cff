// A few rounds run ahead on files of their own. The winner's are renamed, and the rest are thrown away.
import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import * as link from '../../samples/optimise/link.js';
import { createPool, threads } from './pool.js';

interface Job {
  bandwidth: number;
  stem: string;
}

const template = `${link.folder}/template.cfg`;

export default function doRound({ bandwidth, stem }: Job): number {
  link.filter(template, bandwidth, `${stem}.cfg`);
  link.simulate(`${stem}.cfg`, `${stem}.trace`);
  return link.meanDelay(`${stem}.trace`);
}

if (isMainThread) {
  link.writeTemplate(template, Number(process.argv[2]));
  const pool = createPool<Job, number>(import.meta.url);
  const scratch = mkdtempSync(`${link.folder}/rounds-`);
  const ahead: { job: Job; delay: Promise<number> }[] = [];

  for (let bandwidth = 110; ; bandwidth += 2) {
    const started = { bandwidth, stem: `${scratch}/${bandwidth}` };
    if (ahead.push({ job: started, delay: pool.run(started) }) < 2 * threads) continue;
    const { job, delay } = ahead.shift()!;
    console.log(link.describeRound(job.bandwidth, await delay));
    if ((await delay) > link.targetDelay) continue;
    for (const extension of ['cfg', 'trace'])
      renameSync(`${job.stem}.${extension}`, `${link.folder}/run.${extension}`);
    break;
  }

  await Promise.allSettled([...ahead.map(({ delay }) => delay), pool.destroy()]);
  rmSync(scratch, { recursive: true });
  link.checkWinner(`${link.folder}/run.cfg`, `${link.folder}/run.trace`);
}
