// Loaded with `--import`, it reports what the process used.
import { isMainThread } from 'node:worker_threads';
import { report } from './report.js';

if (isMainThread) {
  process.on('exit', () => {
    const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
    report('peakMb', (maxRSS * 1024) / 1e6);
    report('cpuMs', (userCPUTime + systemCPUTime) / 1000);
  });
}
