import type { Command } from 'commander';
import type { DeployFlags, Verb } from './deploy.js';
import { parserOf, withBrokerOptions } from './flags.js';

export function addDeployCommands(parent: Command): void {
  const add = (verb: Verb, description: string): Command =>
    parent
      .command(verb)
      .description(description)
      .argument('[hosts...]', 'names from the configuration (default: all)')
      .action(async (hosts: string[], flags: DeployFlags) => {
        await (await import('./deploy.js')).deploy(verb, hosts, flags);
      });

  withBrokerOptions(
    add('check', 'report whether hosts can be reached, and their Node, cores and disk'),
  ).option('--json', 'print the report as JSON');
  withBrokerOptions(add('up', 'install this package on hosts, and start their workers')).option(
    '--wait <seconds>',
    'how long to wait for jobs to leave their queue (default: 5)',
    parserOf('clusterWait'),
  );
  withBrokerOptions(
    add('status', 'list the workers that were started, and those that the broker knows'),
  ).option('--json', 'print the report as JSON');
  withBrokerOptions(add('down', 'stop the workers that were started, once their calls have ended'))
    .option('--force', 'stop them at once')
    .option('--forget', 'give up on a host that cannot be reached');
}
