import { basename } from 'node:path';
import { measureUmask, Staging } from '../../../effects/files/store/staging.js';
import { describeMachine } from '../../../machine.js';
import { INHERITED_FLAGS } from '../../../node-flags.js';
import type { Setup } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { packCode } from '../code/pack.js';
import { ownTimeZone } from '../identity.js';
import type { RemoteRun } from '../messages.js';
import type { Supply } from './remote-call.js';
import { Variables } from './variables.js';

/** What every worker gets at the start of a run. */
export interface ClusterJob {
  readonly run: RemoteRun;
  readonly archives: readonly Supply[];
  readonly sources: readonly string[];
  readonly variables: Variables;
  /** The program may change it at any time. */
  readonly umask: () => number;
}

const UMASK_MS = 5;

export async function packJob({
  manifest,
  terminal,
  staging,
  cluster,
  checkpoint,
  plugInFiles,
}: Setup): Promise<ClusterJob> {
  const folder = new Staging(`${staging}/code`);
  let measured = { mask: folder.currentUmask(), at: now() };
  const umask = (): number => {
    if (now() - measured.at > UMASK_MS) measured = { mask: measureUmask(folder.folder), at: now() };
    return measured.mask;
  };
  const { code, files, sources } = await packCode(manifest, folder.folder, plugInFiles);
  const variables = new Variables(cluster!.withheld);
  const program = basename(manifest.tasks[0]?.place.replace(/:\d+$/, '') ?? 'a program');
  return {
    run: {
      program,
      manifest,
      code,
      terminal,
      timeZone: ownTimeZone(),
      flags: INHERITED_FLAGS,
      basics: variables.basicsOf(),
      machine: describeMachine(),
      hasCheckpoint: checkpoint !== undefined,
    },
    archives: code.archives.map((archive) => ({
      ...archive,
      content: [{ file: files.get(archive.digest)!, size: archive.size }],
    })),
    sources,
    variables,
    umask,
  };
}
