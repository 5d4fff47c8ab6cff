// The hosts of the configuration, and their workers.
import type { HostFields } from '../../deploy/fields.js';
import type { DeploymentCheck, Status } from '../../deploy/reports.js';

export interface HostEntry {
  /** It may hold a range. */
  readonly name: string;
  /** Those that it stands for. */
  readonly names: readonly string[];
  readonly fields: HostFields;
}

export interface HostsConfiguration {
  /** It may not be there yet. */
  readonly file: string;
  /** Without any password. */
  readonly cluster: string | undefined;
  /** The environment's, which wins over the file's. */
  readonly clusterOverride: string | undefined;
  readonly hasPassword: boolean;
  readonly defaults: HostFields;
  readonly hosts: readonly HostEntry[];
  /** Whether `deploy up` has left a record of some host. */
  readonly isDeployed: boolean;
  readonly problem: string | undefined;
}

/** A key that is null is removed, and one that is left out stays. */
export type HostChanges = { readonly [Key in keyof HostFields]?: unknown };

export interface HostsRoutes {
  'hosts.read': (input: object) => HostsConfiguration;
  /** An empty address removes it. The password is kept only until the editor ends. */
  'hosts.setCluster': (input: { cluster?: string; password?: string }) => HostsConfiguration;
  /** Without `was`, the host is new. */
  'hosts.save': (input: {
    was?: string | undefined;
    name: string;
    changes: HostChanges;
  }) => HostsConfiguration;
  'hosts.saveDefaults': (input: { changes: HostChanges }) => HostsConfiguration;
  'hosts.remove': (input: { name: string }) => HostsConfiguration;
  /** No names are all hosts, here and below. */
  'hosts.check': (input: { names: readonly string[] }) => DeploymentCheck;
  'hosts.status': (input: object) => Status;
  /** These give whether all went well. What they print comes as events. */
  'hosts.up': (input: { names: readonly string[] }) => boolean;
  'hosts.down': (input: { names: readonly string[]; isForced?: boolean }) => boolean;
}

export interface HostsEvents {
  'hosts.printed': { readonly line: string; readonly isError: boolean };
}
