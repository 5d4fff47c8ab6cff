import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { ClusterProblem } from '../problem.js';

export interface HostAddress {
  readonly host: string;
  /** 0 if none was given. */
  readonly port: number;
}

export function parseAddress(text: string, flag: string): HostAddress {
  if (isIPv6(text)) return { host: text, port: 0 };
  const [, bracketed, plain, port = '0'] =
    /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const host = (bracketed ?? plain) as string | undefined;
  if (host === undefined || Number(port) > 65535)
    throw new ClusterProblem(
      `${flag} ${JSON.stringify(text)} is no address. Write HOST or HOST:PORT, such as 10.0.0.5:7070.`,
    );
  return { host, port: Number(port) };
}

export function formatAddress({ host, port }: HostAddress): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** The names by which others may find a server that listens on `host`. */
export function namesFor(host: string, towardsBroker: string): HostAddress[] {
  const names = host === '0.0.0.0' || host === '::' ? [towardsBroker, hostname()] : [host];
  return names.map((name) => ({ host: name, port: 0 }));
}
