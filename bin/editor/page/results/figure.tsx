// A plot that fills its place, with its legend inside, so that a saved picture is whole.
import * as Plot from '@observablehq/plot';
import { type ReactNode, type RefObject, useEffect, useRef } from 'react';
import { shorten } from '../../../../runtime/plugins/monitor/words.js';
import type { PlottedRun } from '../../model/results-protocol.js';
import { download } from '../run/parts.js';
import { useStore } from '../state/store.js';
import { useSize } from './size.js';
import { shownRun } from './state.js';

export const SERIES_COLOURS = [0, 3, 1, 2, 4, 5, 6, 7].map((index) => `var(--c${index})`);
/** Plot would otherwise take values such as "gold" and "silver" for colours. */
export const colouredBy = (value: string): Plot.ChannelValueSpec => ({ value, scale: 'color' });
const LABELLED = { labelAnchor: 'center', labelArrow: 'none' } as const;
export const X_AXIS = { ...LABELLED, labelOffset: 38 };
export const Y_AXIS = { ...LABELLED, labelOffset: 68 };
const LEGEND_WIDTH = 170;
const MOST_IN_LEGEND = 10;
/** How near to a point a click must be, in pixels. It is the same for Plot's tips. */
const REACH = 40;
const SVG = 'http://www.w3.org/2000/svg';

/** Without the noise of binary fractions, and without a prefix such as k, which a scientist would take for a unit. */
export function formatNumber(value: unknown): string {
  if (typeof value !== 'number') return shorten(String(value), 18);
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(10));
  return (size !== 0 && (size < 1e-3 || size >= 1e7) ? rounded.toExponential() : String(rounded)).replace(
    '-',
    '−',
  );
}

function element(name: string, attributes: Record<string, string | number>, text = ''): SVGElement {
  const made = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.textContent = text;
  return made;
}

function legendOf(plot: Plot.Plot, title: string, left: number): SVGElement {
  const scale = plot.scale('color')!;
  const group = element('g', { transform: `translate(${left} 24)`, 'text-anchor': 'start' });
  group.append(element('text', { 'font-weight': 600 }, shorten(title, 20)));
  const values = [...(scale.domain as Iterable<number | string>)];
  if (scale.type === 'ordinal') {
    for (const [i, value] of values.slice(0, MOST_IN_LEGEND).entries()) {
      const y = 18 * (i + 1);
      group.append(
        element('circle', { cx: 5, cy: y - 4, r: 5, fill: scale.apply(value) as string }),
        element('text', { x: 16, y }, formatNumber(value)),
      );
    }
    const more = values.length - MOST_IN_LEGEND;
    if (more > 0) group.append(element('text', { y: 18 * (MOST_IN_LEGEND + 1) }, `and ${more} more`));
    return group;
  }
  const [least, most, steps] = [values[0] as number, values.at(-1) as number, 40];
  for (let i = 0; i <= steps; i++) {
    const value = most - ((most - least) * i) / steps;
    group.append(
      element('rect', { y: 12 + 3 * i, width: 12, height: 3.5, fill: scale.apply(value) as string }),
    );
    if (i % 10 === 0)
      group.append(element('text', { x: 18, y: 18 + 3 * i }, formatNumber(Number(value.toPrecision(4)))));
  }
  return group;
}

/** The rules for the dark look lie within another rule, and so are passed over. */
function lightValueOf(variable: string): string {
  const rules = [...document.styleSheets]
    .flatMap(({ cssRules }) => [...cssRules])
    .filter((rule) => rule instanceof CSSStyleRule);
  const value = rules.map(({ style }) => style.getPropertyValue(variable)).find(Boolean) ?? '';
  return withLightColours(value);
}

function withLightColours(text: string): string {
  const known = new Map<string, string>();
  return text.replaceAll(/var\((--[\w-]+)\)/g, (_, variable: string) => {
    if (!known.has(variable)) known.set(variable, lightValueOf(variable));
    return known.get(variable)!;
  });
}

/** For paper, and so in the light look. The colours are written out, since no style sheet comes with it. */
export function savePlot(place: HTMLElement | null, name: string): void {
  const copy = place?.querySelector('svg')?.cloneNode(true) as SVGElement | undefined;
  if (!copy) return;
  copy.querySelector('.marked')?.remove();
  Object.assign(copy.style, { color: 'black', background: 'white' });
  download(`${name}.svg`, [withLightColours(new XMLSerializer().serializeToString(copy))]);
}

function placeOf(plot: Plot.Plot, points: readonly PlottedRun[]): { id: string; x: number; y: number }[] {
  const [across, up] = (['x', 'y'] as const).map((axis) => {
    const scale = plot.scale(axis)!;
    return (value: unknown): number => (scale.apply(value) as number) + (scale.bandwidth ?? 0) / 2;
  });
  return points.map(({ id, x, y }) => ({ id, x: across(x), y: up(y) }));
}

function openNearest(
  plot: Element & Plot.Plot,
  points: readonly PlottedRun[],
  { clientX, clientY }: PointerEvent,
): void {
  const { left, top } = plot.getBoundingClientRect();
  let [nearest, least] = [undefined as string | undefined, REACH];
  for (const { id, x, y } of placeOf(plot, points)) {
    const distance = Math.hypot(left + x - clientX, top + y - clientY);
    if (distance < least) [nearest, least] = [id, distance];
  }
  if (nearest) shownRun.set(nearest);
}

/** A click near one of the `points` opens its run, and the run that is open has a ring. */
export function Figure(props: {
  options: Plot.PlotOptions;
  label: string;
  legend: string | undefined;
  points: readonly PlottedRun[];
  place: RefObject<HTMLDivElement | null>;
}): ReactNode {
  const { options, label, legend, points } = props;
  const selected = useStore(shownRun);
  const drawn = useRef<ReturnType<typeof Plot.plot>>(undefined);
  const own = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(own);
  useEffect(() => {
    if (width === 0 || height === 0) return undefined;
    const plot = Plot.plot({
      width,
      height,
      marginTop: 18,
      marginBottom: 48,
      marginLeft: 80,
      marginRight: legend ? LEGEND_WIDTH : 28,
      style: { fontSize: '11.5px', fontFamily: 'system-ui, sans-serif' },
      ariaLabel: label,
      ...options,
    });
    if (legend && plot.scale('color')) plot.prepend(legendOf(plot, legend, width - LEGEND_WIDTH + 20));
    plot.setAttribute('role', 'img');
    const onPress = (event: Event): void => {
      // Plot would pin the tip.
      event.stopImmediatePropagation();
      openNearest(plot, points, event as PointerEvent);
    };
    plot.addEventListener('pointerdown', onPress, { capture: true });
    (props.place.current = own.current)!.append(plot);
    drawn.current = plot;
    return () => plot.remove();
  }, [options, label, legend, width, height]);
  // Moving through the table must not draw thousands of points again.
  useEffect(() => {
    const marked = points.filter(({ id }) => id === selected);
    const [at] = drawn.current ? placeOf(drawn.current, marked) : [];
    const look = { class: 'marked', r: 8, fill: 'none', stroke: 'currentColor', 'stroke-width': 1.5 };
    const ring = at && drawn.current!.appendChild(element('circle', { cx: at.x, cy: at.y, ...look }));
    return () => ring?.remove();
  }, [options, label, legend, width, height, selected]);
  return <div ref={own} className="figure" />;
}
