import os from 'node:os';

/** What `node:os` says of a machine, apart from what changes by the second. */
export const MACHINE_FACTS = [
  'arch',
  'availableParallelism',
  'cpus',
  'hostname',
  'machine',
  'networkInterfaces',
  'platform',
  'release',
  'totalmem',
  'type',
  'userInfo',
  'version',
] as const;
export type MachineFact = (typeof MACHINE_FACTS)[number];

/** What `process` says of the Node that runs it, apart from its major version. */
export const NODE_FACTS = ['arch', 'execPath', 'platform', 'version', 'versions'] as const;

export interface Machine {
  /** A function that throws has no entry. */
  readonly os: Partial<Record<MachineFact, unknown>>;
  readonly process: Record<string, unknown>;
}

export function describeMachine(): Machine {
  const answers = MACHINE_FACTS.flatMap((name) => {
    try {
      return [[name, os[name]()] as const];
    } catch {
      return [];
    }
  });
  return {
    os: Object.fromEntries(answers),
    process: Object.fromEntries(NODE_FACTS.map((name) => [name, process[name]])),
  };
}
