// What happens to a call that no host can take.
import { writeSync } from 'node:fs';
import { describeBroker, type ClusterSettings } from '../settings.js';
import { UNTESTABLE, type Demand } from './demand.js';
import type { LocalHost, Peer } from './host.js';
import type { Peers } from './peers.js';
import { because, type Reason } from '../../../shared/reasons.js';

const QUIET_MS = 2000;
const NAMES_SHOWN = 3;

function say(text: string): void {
  writeSync(2, `superscalar: ${text.replace(/\p{Cc}/gu, ' ')}\n`);
}

/** Hosts with the same trouble are named together. */
function describe(peers: readonly Peer[], troubleOf: (peer: Peer) => string): string {
  const groups = new Map<string, string[]>();
  for (const peer of peers)
    groups.set(troubleOf(peer), [...(groups.get(troubleOf(peer)) ?? []), peer.facts.name]);
  const listOf = (names: string[]): string =>
    names.sort().slice(0, NAMES_SHOWN).join(', ') +
    (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '');
  return [...groups]
    .map(([trouble, names]) => `${names.length > 1 ? 'each of ' : ''}${listOf(names)} ${trouble}`)
    .join('; ');
}

export class Shortage {
  readonly #settings: ClusterSettings;
  readonly #peers: Peers;
  readonly #master: LocalHost;
  readonly #said = new Set<string>();
  /** By task. One wait is enough for all its calls. */
  readonly #unmetSince = new Map<object, number>();

  constructor(settings: ClusterSettings, peers: Peers, master: LocalHost) {
    this.#settings = settings;
    this.#peers = peers;
    this.#master = master;
  }

  /** A host has joined, so the next shortage is a new one. */
  relieve(): void {
    this.#unmetSince.clear();
  }

  /** A worker that cannot serve the run is worth a word even if others can. */
  mention(peer: Peer): void {
    this.#sayOnce(`the worker ${peer.facts.name} is not used: ${peer.flaw}.`);
  }

  /**
   * For a call that the main program has reached, and that no ready host fits. Gives the reason for which the main
   * thread gets it, or nothing while it should wait.
   */
  judge(demand: Demand, time: number): Reason | undefined {
    const { task } = demand;
    const { waitMs, url } = this.#settings;
    const peers = [...this.#peers.all].filter(({ stage }) => stage !== 'draining');
    const suitable = peers.filter((peer) => !demand.unmetBy(peer));
    const isComing = suitable.some((peer) => peer.stage === 'opening' && !demand.flawOf(peer));
    const isBrokerLost = this.#peers.silentMs > QUIET_MS;
    if (!isBrokerLost && (isComing || !this.#peers.hasCalledRoll)) return undefined;
    const key = peers.length > 0 ? task : this;
    if (!this.#unmetSince.has(key)) this.#unmetSince.set(key, time);
    const waitedMs = Math.max(time - this.#unmetSince.get(key)!, isBrokerLost ? this.#peers.silentMs : 0);

    let cause = `no worker is at ${describeBroker(url)}`;
    if (isBrokerLost) cause = `the broker ${describeBroker(url)} ${this.#peers.refusal ?? 'does not answer'}`;
    else if (peers.length > 0)
      cause = describe(peers, (peer) => demand.unmetBy(peer) ?? demand.flawOf(peer)!);
    const subject = `${task.name} (${task.place})`;
    const unmetHere = demand.unmetBy(this.#master);
    if (unmetHere?.startsWith(UNTESTABLE) && peers.every((peer) => demand.unmetBy(peer) === unmetHere))
      return because(
        'noHost',
        `hosts ${unmetHere}. Give host only to a function that uses nothing but its arguments.`,
      );
    // Waiting will not mend a worker's version or platform.
    const isHopeless = suitable.length > 0 && !isBrokerLost && !unmetHere;
    if (waitedMs < waitMs && !isHopeless) {
      const fix = isBrokerLost ? '' : ' Start one with `superscalar worker`.';
      if (waitedMs >= QUIET_MS)
        this.#sayOnce(`${subject} waits up to ${waitMs / 1000} s for a worker: ${cause}.${fix}`);
      return undefined;
    }
    if (unmetHere)
      return because(
        'noHost',
        `${cause}; this machine ${unmetHere}. Start a worker that fits, or change @requires.`,
      );
    this.#sayOnce(`${subject} runs on this machine: ${cause}.`);
    return because('noWorker', 'found no remote worker to run on');
  }

  #sayOnce(text: string): void {
    if (!this.#said.has(text)) say(text);
    this.#said.add(text);
  }
}
