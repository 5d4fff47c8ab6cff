// One entry of the configuration, which may stand for several hosts, with what is known of them.
import { Laptop, Layers, Pencil, Play, Server, Square, Stethoscope } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes, plural } from '../../../../runtime/plugins/monitor/words.js';
import type { HostCheck, WorkerState, WorkerStatus } from '../../../deploy/reports.js';
import { KIND_NAMES, kindOf } from '../../model/host-form.js';
import type { HostEntry } from '../../model/hosts-protocol.js';
import { Button, IconButton } from '../controls/buttons.js';
import { IconTile } from '../controls/menu.js';
import { Callout } from '../controls/messages.js';
import { Spinner } from '../run/parts.js';
import { showHostForm } from './form.js';
import { act, type HostsState } from './state.js';

const MOST_PROBLEMS = 4;
const ICONS = { ssh: Server, local: Laptop, slurm: Layers, batch: Layers };
const WORKING = { check: 'Checking', up: 'Starting', down: 'Stopping' };
const COLOURS: Record<WorkerState, string> = {
  queued: 'ready',
  starting: 'running',
  up: 'returned',
  draining: 'ready',
  disconnected: 'threw',
  ended: 'waiting',
  failed: 'threw',
};

export const isAlive = ({ state }: WorkerStatus): boolean => state !== 'ended' && state !== 'failed';

function describeChecks(checks: readonly HostCheck[]): string {
  const [{ node, cores, memoryBytes, freeBytes }] = checks;
  if (cores === undefined) return '';
  return `${checks.length > 1 ? `${checks[0].name}: ` : ''}${plural(cores, 'core')}, ${formatBytes(memoryBytes!)} of memory, ${formatBytes(freeBytes!)} free, Node ${node}`;
}

function WorkerCounts({ workers }: { workers: readonly WorkerStatus[] }): ReactNode {
  const sum = (key: 'busy' | 'slots'): number => workers.reduce((total, each) => total + (each[key] ?? 0), 0);
  return (
    <>
      {sum('slots') > 0 && (
        <span className="muted">
          {sum('busy')} of {sum('slots')} busy
        </span>
      )}
      {Object.entries(COLOURS).map(([state, colour]) => {
        const count = workers.filter((each) => each.state === state).length;
        return (
          count > 0 && (
            <span key={state} className={`status ${colour}`}>
              {plural(count, 'worker')} {state}
            </span>
          )
        );
      })}
    </>
  );
}

/** Without `fields`, it has left the configuration, and its workers can only be stopped. */
export function HostRow({
  host,
  state,
}: {
  host: Omit<HostEntry, 'fields'> & Partial<HostEntry>;
  state: HostsState;
}): ReactNode {
  const { name, names, fields } = host;
  const all = { ...state.configuration!.defaults, ...fields };
  const kind = kindOf(all);
  const checks = names.flatMap((each) => state.checks.get(each) ?? []);
  const statuses = state.status?.hosts.filter((each) => names.includes(each.name)) ?? [];
  const workers = statuses.flatMap((each) => each.workers);
  const action = names.map((each) => state.working.get(each)).find(Boolean);
  const problems = [
    ...checks.flatMap((each) => each.problems.map((problem) => [each.name, problem])),
    ...statuses.flatMap((each) => (each.problem ? [[each.name, each.problem]] : [])),
    ...workers.flatMap((each) =>
      COLOURS[each.state] === 'threw'
        ? [
            [
              each.name,
              `The worker is ${each.state}. ${each.remark ?? ''} Its log is ${each.log}.`.replace(
                'is failed',
                'has failed',
              ),
            ],
          ]
        : [],
    ),
  ];
  const details = fields
    ? [
        KIND_NAMES[kind],
        typeof all.ssh === 'string' && all.ssh,
        names.length > 1 && `${names.length} hosts`,
        Array.isArray(all.tags) && all.tags.join(', '),
        checks.length > 0 && describeChecks(checks),
      ]
    : ['No longer in the configuration'];
  const isFit = checks.every((each) => each.problems.length === 0);
  return (
    <li className="stack" aria-label={name}>
      <div className="row">
        <IconTile icon={ICONS[kind]} colour="c0" />
        <span className="words">
          <b>{name}</b>
          <small>{details.filter(Boolean).join(' · ')}</small>
        </span>
        <span className="row" role="status">
          {action && (
            <>
              <Spinner label="" /> {WORKING[action]}
            </>
          )}
          {!action && checks.length > 0 && (
            <span className={`status ${isFit ? 'done' : 'threw'}`}>
              {isFit ? 'ready' : checks.some((each) => each.isReachable) ? 'not ready' : 'unreachable'}
            </span>
          )}
          <WorkerCounts workers={workers} />
        </span>
        {fields && (
          <Button
            icon={Stethoscope}
            aria-label={`Check ${name}`}
            onClick={() => action ?? act('check', names)}
          >
            Check
          </Button>
        )}
        {fields && (
          <Button
            icon={Play}
            aria-label={`Start ${name}`}
            title="Starts the workers that are missing."
            onClick={() => action ?? act('up', names)}
          >
            Start
          </Button>
        )}
        <Button
          icon={Square}
          aria-label={`Stop ${name}${action === 'down' ? ' now' : ''}`}
          title={
            action === 'down'
              ? 'Ends them without waiting for their runs.'
              : 'The workers finish their runs first.'
          }
          disabled={workers.length === 0 && !statuses.some(({ problem }) => problem)}
          onClick={({ detail: clicks }) => clicks < 2 && act('down', names, action === 'down')}
        >
          {action === 'down' ? 'Stop now' : 'Stop'}
        </Button>
        {fields && (
          <IconButton
            icon={Pencil}
            label={`Edit ${name}`}
            onClick={() => showHostForm(state.configuration!, { name, names, fields })}
          />
        )}
      </div>
      {problems.slice(0, MOST_PROBLEMS).map(([subject, problem], i) => (
        <Callout key={i} message={subject === name ? problem : `${subject}: ${problem}`} />
      ))}
      {problems.length > MOST_PROBLEMS && <p className="hint">and {problems.length - MOST_PROBLEMS} more</p>}
    </li>
  );
}
