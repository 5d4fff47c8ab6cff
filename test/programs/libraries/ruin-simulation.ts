// seedrandom: the main program draws each trial's seed from a generator, and keeps running statistics.
// overlap: 2
import seedrandom from 'seedrandom';

class RunningMean {
  count = 0;
  mean = 0;

  add(value: number): void {
    this.mean += (value - this.mean) / ++this.count;
  }
}

function estimateRuin(stake: number, goal: number, batches: number): RunningMean {
  /* @task */
  function shareRuined(seed: number): number {
    const random = seedrandom(String(seed));
    const gamblers = 1000;
    let ruined = 0;
    for (let gambler = 0; gambler < gamblers; gambler++) {
      let purse = stake;
      while (purse > 0 && purse < goal) purse += random() < 0.49 ? 1 : -1;
      if (purse === 0) ruined++;
    }
    return ruined / gamblers;
  }

  const seeds = seedrandom('casino');
  const ruin = new RunningMean();
  while (batches-- > 0) {
    ruin.add(shareRuined(seeds.int32()));
    process.stdout.write(ruin.count % 10 === 0 ? `${ruin.count}\n` : '.');
  }
  return ruin;
}

console.log(estimateRuin(20, 40, 30));
