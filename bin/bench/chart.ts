// Speed-up against workers as an SVG. Both scales are logarithmic.
import type { BenchReport } from './bench.js';

const [WIDTH, HEIGHT] = [640, 420];
const PLOT = { left: 56, right: 616, top: 64, bottom: 372 };
const LONGEST_TITLE = 80;
const STYLES = {
  measured: { colour: '#0072b2', dashes: 'none' },
  predicted: { colour: '#d55e00', dashes: '6 4' },
  ideal: { colour: '#777777', dashes: '2 3' },
};

type Curve = readonly { readonly workers: number; readonly speedUp: number }[];

function text(x: number, y: number, anchor: string, content: string, colour = '#000'): string {
  const escaped = content.replace(/\p{Cc}/gu, ' ').replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}" fill="${colour}">${escaped}</text>`;
}

function powersOfTwo(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, index) => 2 ** (from + index));
}

export function drawReport({ command, sequential, parallel, prediction }: BenchReport): string {
  const predicted = prediction?.speedUps ?? [];
  const points = [...parallel, ...predicted];
  const ranges = parallel.map(({ runsMs }) =>
    [Math.max(...runsMs), Math.min(...runsMs)].map((ms) => sequential.medianMs / ms),
  );
  const heights = [...points.map(({ speedUp }) => speedUp), ...ranges.flat()].map(Math.log2);
  const widest = Math.ceil(Math.max(1, ...points.map(({ workers }) => Math.log2(workers))));
  const [lowest, highest] = [Math.floor(Math.min(0, ...heights)), Math.ceil(Math.max(1, ...heights))];
  const x = (workers: number): number => PLOT.left + (Math.log2(workers) / widest) * (PLOT.right - PLOT.left);
  const y = (speedUp: number): number =>
    PLOT.bottom - ((Math.log2(speedUp) - lowest) / (highest - lowest)) * (PLOT.bottom - PLOT.top);

  const ideal = [1, 2 ** Math.min(widest, highest)].map((workers) => ({ workers, speedUp: workers }));
  const curves = Object.entries({ measured: parallel, predicted, ideal }).filter(
    ([, curve]) => curve.length > 0,
  ) as [keyof typeof STYLES, Curve][];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">`,
    '<title>Speed-up against workers</title>',
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    `<g font-weight="bold">${text(PLOT.left, 24, 'start', `Speed-up of ${command.join(' ')}`.slice(0, LONGEST_TITLE).toWellFormed())}</g>`,
    ...powersOfTwo(lowest, highest).flatMap((tick) => [
      `<path d="M${PLOT.left} ${y(tick).toFixed(1)}H${PLOT.right}" stroke="${tick === 1 ? '#000' : '#ddd'}"/>`,
      text(PLOT.left - 8, y(tick) + 4, 'end', `${Number(tick.toPrecision(4))}x`),
    ]),
    ...powersOfTwo(0, widest).map((tick) => text(x(tick), PLOT.bottom + 18, 'middle', `${tick}`)),
    text((PLOT.left + PLOT.right) / 2, HEIGHT - 10, 'middle', 'workers'),
    ...curves.flatMap(([name, curve], index) => {
      const { colour, dashes } = STYLES[name];
      const places = curve.map(({ workers, speedUp }) => [x(workers).toFixed(1), y(speedUp).toFixed(1)]);
      const stroke = `stroke="${colour}" stroke-width="2"`;
      const fill = name === 'measured' ? colour : '#fff';
      return [
        `<path d="M${PLOT.left + 120 * index} 42h24" ${stroke} stroke-dasharray="${dashes}"/>`,
        text(PLOT.left + 120 * index + 30, 46, 'start', name, colour),
        `<polyline points="${places.join(' ')}" fill="none" ${stroke} stroke-dasharray="${dashes}"/>`,
        ...(name === 'ideal' ? [] : places).map(
          ([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="3" fill="${fill}" ${stroke}/>`,
        ),
      ];
    }),
    ...parallel.map(({ workers }, index) => {
      const [from, to] = ranges[index].map((speedUp) => y(speedUp).toFixed(1));
      return `<path d="M${x(workers).toFixed(1)} ${from}V${to}" stroke="${STYLES.measured.colour}"/>`;
    }),
    '</svg>\n',
  ].join('\n');
}
