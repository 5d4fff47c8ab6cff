import { type Command, InvalidArgumentError } from 'commander';
import { type Options, SETTINGS } from '../runtime/options.js';

export function parserOf(key: keyof Options): (text: string) => unknown {
  return (text) => {
    const value = SETTINGS[key].parse(text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${SETTINGS[key].expected}.`);
    return value;
  };
}

/** The flags that say how to reach the broker. */
export function withBrokerOptions(command: Command): Command {
  // Commander would repeat a bad value, and this one may hold a password.
  const parseUrl = (text: string): string => {
    if (/@/.test(text)) process.title = `${process.title}`; // Overwrites the command line that `ps` shows.
    const { expected } = SETTINGS.cluster;
    return SETTINGS.cluster.parse(text) ?? command.error(`error: --cluster must be ${expected}.`);
  };
  return command
    .optionsGroup('Cluster:')
    .option('--cluster <url>', 'the Redis or Valkey server, such as redis://127.0.0.1:6379, or off', parseUrl)
    .option('--cluster-ca <file>', 'the certificate that vouches for a rediss:// server')
    .option('--cluster-cert <file>', 'the certificate to show to a server that asks for one')
    .option('--cluster-key <file>', 'its private key')
    .option('--allow-unauthenticated', 'use a server off loopback that asks for no password')
    .optionsGroup('Options:');
}
