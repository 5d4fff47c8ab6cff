// What `check` and `status` find, and print with --json.
import type { AgentFacts } from './host/protocol.js';

export interface HostCheck extends Partial<AgentFacts> {
  readonly name: string;
  readonly isReachable: boolean;
  readonly node?: string | undefined;
  readonly problems: readonly string[];
}

export interface BrokerReport {
  readonly url: string | undefined;
  readonly problem?: string | undefined;
}

export interface DeploymentCheck {
  readonly broker: BrokerReport;
  readonly hosts: readonly HostCheck[];
}

export type WorkerState = 'queued' | 'starting' | 'up' | 'draining' | 'disconnected' | 'ended' | 'failed';

export interface WorkerStatus {
  readonly name: string;
  readonly state: WorkerState;
  readonly machine?: string | undefined;
  readonly pid?: number | undefined;
  readonly job?: string | undefined;
  readonly slots?: number | undefined;
  readonly busy?: number | undefined;
  readonly version?: string | undefined;
  /** Whether it has this build of the package. */
  readonly isCurrent?: boolean | undefined;
  readonly exitCode?: number | undefined;
  readonly remark?: string | undefined;
  readonly log?: string | undefined;
}

export interface HostStatus {
  readonly name: string;
  readonly isConfigured: boolean;
  readonly tunnel?: 'open' | 'closed' | undefined;
  readonly problem?: string | undefined;
  readonly workers: readonly WorkerStatus[];
}

export interface Status {
  readonly broker: BrokerReport;
  readonly hosts: readonly HostStatus[];
  /** On the roster, but not known to be this deployment's. Empty if only some hosts were asked about. */
  readonly others: readonly WorkerStatus[];
}
