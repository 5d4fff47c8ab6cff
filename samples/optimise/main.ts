// Searches for the least bandwidth that keeps a link's delay under a target. Every round uses the same two
// files, and the first good round ends the search by throwing.
import { sizeArgument } from '../arguments.js';
import { checkWinner, extract, filter, folder, GoodEnough, simulate, writeTemplate } from './link.js';

const template = `${folder}/template.cfg`;
const config = `${folder}/run.cfg`;
const trace = `${folder}/run.trace`;

writeTemplate(template, sizeArgument(0, 'The thousands of packets in a round', 2000));

try {
  for (let bandwidth = 110; bandwidth <= 1000; bandwidth += 2) {
    filter(template, bandwidth, config);
    simulate(config, trace);
    extract(trace, bandwidth);
  }
  console.log('No bandwidth is enough.');
} catch (error) {
  if (!(error instanceof GoodEnough)) throw error;
  checkWinner(config, trace);
}
