import { describeAgreement } from '../../compiler/tools/trials/agreement.js';
import { type BenchReport, type BenchTiming, workersName } from './bench.js';
import type { Prediction } from './predict.js';

const percent = (share: number): string => `${Math.round(100 * share)}%`;
const times = (ratio: number): string => `${ratio.toFixed(ratio < 10 ? 2 : ratio < 100 ? 1 : 0)}x`;

function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  return ms >= 1 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(1000 * ms).toFixed(0)} µs`;
}

/** The first column is set left, and the others right. */
function columns(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column])))
      .join('  '),
  );
}

function measured({ sequential, parallel, machine }: BenchReport): string[] {
  const repeats = sequential.runsMs.length;
  const cells = ({ medianMs, spread }: BenchTiming): string[] => [
    duration(medianMs),
    repeats > 1 ? percent(spread) : '-',
  ];
  return [
    `Measured on ${machine.cores} ${machine.cores === 1 ? 'core' : 'cores'}, ${repeats === 1 ? 'one run each' : `medians of ${repeats} runs`}:`,
    '',
    ...columns([
      ['', 'time', 'spread', 'speed-up', 'efficiency'],
      ['sequential', ...cells(sequential)],
      ...parallel.map((row) => [
        workersName(row.workers),
        ...cells(row),
        times(row.speedUp),
        percent(row.efficiency),
      ]),
    ]),
  ];
}

function agreement(report: BenchReport): string[] {
  const { outside, verdict } = report;
  return [
    ...describeAgreement(report),
    ...(verdict === 'differ' ? ['`superscalar verify` may find a wrong tag.'] : []),
    ...(outside.length > 0
      ? [
          `The program ${outside[0]}. What it does outside the working directory happened in every run, and was not compared.`,
        ]
      : []),
  ];
}

function predicted(prediction: Prediction): string[] {
  const { calls, callsInPlace, workMs, criticalPathMs, speedUps } = prediction;
  const inPlace = callsInPlace > 0 ? `, ${callsInPlace} of them on the main thread` : '';
  const [issue, retire] = [prediction.issueMicroseconds, prediction.retireMicroseconds].map((cost) =>
    duration(cost / 1000),
  );
  return [
    `Work           ${duration(workMs)} in ${calls} ${calls === 1 ? 'call' : 'calls'}${inPlace}`,
    `Critical path  ${duration(criticalPathMs)}, so the calls allow at most ${times(criticalPathMs > 0 ? workMs / criticalPathMs : 1)}`,
    `Serial         ${duration(prediction.programMs)} in the main program, and ${duration(prediction.poolStartMs)} to start the pool`,
    `Cost per call  ${issue} to issue, and ${retire} to retire`,
    '',
    'Predicted from the recorded graph, not measured:',
    '',
    ...columns([
      ['workers', ...speedUps.map(({ workers }) => `${workers}`)],
      ['speed-up', ...speedUps.map(({ speedUp }) => times(speedUp))],
    ]),
  ];
}

export function formatReport(report: BenchReport): string {
  const { prediction, noPrediction } = report;
  const parts = [
    measured(report),
    agreement(report),
    prediction ? predicted(prediction) : [`No prediction: ${noPrediction}.`],
  ];
  return `${parts.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
