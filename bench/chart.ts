// Draws speed-up against task size as an SVG, with a panel for each graph.

export interface Point {
  readonly graph: string;
  readonly variant: string;
  readonly microseconds: number;
  readonly speedUp: number;
}

const colours = ['#0072b2', '#d55e00', '#777777', '#009e73'];
const panel = { width: 300, height: 240, left: 40, right: 24, top: 30, bottom: 40 };
const columns = 3;
const legendHeight = 30;

const distinct = <T>(values: T[]) => [...new Set(values)];

function text(x: number, y: number, anchor: string, content: string): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}">${content}</text>`;
}

function drawPanel(graph: string, all: readonly Point[], variants: readonly string[]): string[] {
  const decades = Math.max(1, ...all.map(({ microseconds }) => Math.ceil(Math.log10(microseconds))));
  const highest = Math.ceil(Math.max(...all.map(({ speedUp }) => speedUp)));
  const right = panel.width - panel.right;
  const bottom = panel.height - panel.bottom;
  const x = (microseconds: number) =>
    panel.left + (Math.log10(microseconds) / decades) * (right - panel.left);
  const y = (speedUp: number) => bottom - (speedUp / highest) * (bottom - panel.top);

  const parts = [`<g font-weight="bold">${text(panel.left, 18, 'start', graph)}</g>`];
  for (let tick = 0; tick <= highest; tick += highest / 4) {
    parts.push(
      `<path d="M${panel.left} ${y(tick)}H${right}" stroke="#ddd"/>`,
      text(panel.left - 5, y(tick) + 4, 'end', `${tick}x`),
    );
  }
  parts.push(`<path d="M${panel.left} ${y(1)}H${right}" stroke="#000" stroke-dasharray="2 3"/>`);
  for (let size = 1; size <= 10 ** decades; size *= 10) {
    parts.push(text(x(size), bottom + 16, 'middle', size < 1000 ? `${size} µs` : `${size / 1000} ms`));
  }
  variants.forEach((variant, index) => {
    const places = all
      .filter((point) => point.graph === graph && point.variant === variant)
      .sort((a, b) => a.microseconds - b.microseconds)
      .map(({ microseconds, speedUp }) => [x(microseconds).toFixed(1), y(speedUp).toFixed(1)]);
    parts.push(
      `<polyline points="${places.join(' ')}" fill="none" stroke="${colours[index]}" stroke-width="2"/>`,
    );
    parts.push(
      ...places.map(([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="2.5" fill="${colours[index]}"/>`),
    );
  });
  return parts;
}

export function drawChart(points: readonly Point[]): string {
  const graphs = distinct(points.map(({ graph }) => graph));
  const variants = distinct(points.map(({ variant }) => variant));
  const width = columns * panel.width;
  const height = legendHeight + Math.ceil(graphs.length / columns) * panel.height;
  const title = 'Speed-up over the sequential run, against task size';

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(panel.left, 20, 'start', title),
    ...variants.map(
      (variant, index) =>
        `<g fill="${colours[index]}">${text(370 + 130 * index, 20, 'start', `● ${variant}`)}</g>`,
    ),
    ...graphs.flatMap((graph, index) => [
      `<g transform="translate(${(index % columns) * panel.width} ${legendHeight + Math.floor(index / columns) * panel.height})">`,
      ...drawPanel(graph, points, variants),
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n');
}
