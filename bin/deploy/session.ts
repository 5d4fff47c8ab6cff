// One connection to a host. The remote command is only `sh`, whatever the login shell: all else goes by stdin.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import type { Way } from './config.js';
import { type Agent, MARK, type Starter } from './host/protocol.js';
import { PACKAGE_ROOT } from '../../compiler/build/own-package.js';
import { lastLines, quote, quotePath, setupLines } from './shell.js';
import { ANSWER_MS, environmentWithoutOurs, logIn, spawnProblem, sshArguments, sshProblem } from './ssh.js';
import type { HostRecord } from './state.js';

const SSH_FAILED = 255;
const NOT_RUNNABLE = [126, 127];
const OLDEST_NODE = [20, 20];
const LAST_WORDS_MS = 500;

/** Any Node can run this, and so say that it is too old. */
const BOOT =
  'var lines = require("readline").createInterface({ input: process.stdin });' +
  'lines.once("line", function (agent) { import("data:text/javascript;base64," + agent)' +
  '.then(function (loaded) { return loaded.serve(lines); }); });' +
  `console.log("\\n${MARK}" + JSON.stringify({ value: process.versions.node }));`;

/** The host answers, but no Node that could run the agent does. */
export class NoNode extends ClusterProblem {
  constructor(
    message: string,
    readonly version?: string,
  ) {
    super(message);
  }
}

export const NODE_ADVICE = `Install Node ${parseInt(process.versions.node)} there, and name it with "node" or "setup".`;

function isTooOld(version: string): boolean {
  const [major, minor] = version.split('.').map(Number);
  return (major - OLDEST_NODE[0] || minor - OLDEST_NODE[1]) < 0;
}

export class HostConnection {
  /** The version on the host. */
  node = '';
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string, undefined>;
  readonly #ended: Promise<ClusterProblem>;

  private constructor(way: Way, project: string, canAsk: boolean) {
    const [program, ...args] = way.ssh === false ? ['sh'] : ['ssh', ...sshArguments(way, canAsk), 'sh'];
    const child = (this.#child = spawn(program, args, { cwd: project, env: environmentWithoutOurs() }));
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-8192)));
    child.stdin.on('error', () => {});
    this.#lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const explain = (status: number | null): ClusterProblem => {
      const withOutput = (text: string): string => [text, ...lastLines(stderr, 5)].join('\n');
      if (this.node) return new ClusterProblem(withOutput('The connection was lost. Try again.'));
      if (status === null)
        return new ClusterProblem(
          withOutput(`No answer in ${ANSWER_MS / 1000} seconds. Check that it is up, and any "setup".`),
        );
      if (status === SSH_FAILED && way.ssh !== false) return sshProblem(way, stderr);
      const advice = NOT_RUNNABLE.includes(status) ? NODE_ADVICE : 'Check "node" and "setup".';
      return new NoNode(withOutput(`Cannot run ${way.node}. ${advice}`));
    };
    this.#ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(spawnProblem(program, error)));
      child.on('close', (status) => resolve(explain(child.killed ? null : status)));
      // A shared connection that ssh leaves behind may keep the pipes open.
      child.on('exit', (status) => {
        void sleep(LAST_WORDS_MS, undefined, { ref: false }).then(() =>
          resolve(explain(child.killed ? null : status)),
        );
      });
    });
  }

  static async open(
    { way, share }: HostRecord,
    project: string,
    starter: Starter | undefined,
  ): Promise<HostConnection> {
    const session = await logIn(async (canAsk) => {
      const attempt = new HostConnection(way, project, canAsk);
      const timer = canAsk ? undefined : setTimeout(() => attempt.#child.kill(), ANSWER_MS);
      // Wherever "setup" goes, a relative "folder" must stay the same one.
      const script = [
        'superscalar_start=$PWD',
        ...setupLines(way.setup),
        'cd "$superscalar_start"',
        `exec ${quotePath(way.node)} -e ${quote(BOOT)}`,
      ];
      try {
        attempt.node = (await attempt.#exchange(script.join('; '))) as string;
        return attempt;
      } finally {
        clearTimeout(timer);
      }
    });
    if (isTooOld(session.node)) {
      session.close();
      throw new NoNode(`Node ${session.node} is too old. ${NODE_ADVICE}`, session.node);
    }
    await session.#exchange(
      fs.readFileSync(path.join(PACKAGE_ROOT, 'dist/bin/deploy/host/agent.js'), 'base64'),
    );
    await session.call('enter', way.folder, share, starter);
    return session;
  }

  /** One at a time. */
  call<Method extends keyof Agent>(
    method: Method,
    ...args: Parameters<Agent[Method]>
  ): Promise<Awaited<ReturnType<Agent[Method]>>> {
    return this.#exchange(JSON.stringify([method, ...args])) as Promise<Awaited<ReturnType<Agent[Method]>>>;
  }

  close(): void {
    const { stdin, stdout, stderr } = this.#child;
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    this.#child.unref();
  }

  async #exchange(request: string): Promise<unknown> {
    this.#child.stdin.write(`${request}\n`);
    for (;;) {
      const next = await Promise.race([this.#lines.next(), this.#ended]);
      if (next instanceof ClusterProblem || next.done) {
        const problem = await this.#ended;
        this.close();
        throw problem;
      }
      if (!next.value.startsWith(MARK)) continue;
      const { value, error } = JSON.parse(next.value.slice(MARK.length)) as {
        value?: unknown;
        error?: string;
      };
      if (error !== undefined) throw new ClusterProblem(lastLines(error, 10).join('\n'));
      return value;
    }
  }
}
