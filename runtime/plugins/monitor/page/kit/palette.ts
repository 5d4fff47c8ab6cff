// A colour for any number, as the class `cN` and the property `--cN`. The style sheet has the first few.
const IN_SHEET = 8;
/** Hues near red are kept for failures and the critical path. */
const [FIRST_HUE, HUES] = [55, 280];
/** Multiples of it stay as far apart as can be. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

const names = Array.from({ length: IN_SHEET }, (_, index) => `c${index}`);
const sheet = document.head.appendChild(document.createElement('style')).sheet!;

export function nthColour(index: number): string {
  while (names.length <= index) {
    const [place, name] = [names.length - IN_SHEET, `c${names.length}`];
    const hue = (FIRST_HUE + HUES * ((0.12 + place * GOLDEN_RATIO) % 1)).toFixed(1);
    sheet.insertRule(`:root { --${name}: oklch(var(--tone${(place >> 3) % 3}) ${hue}) }`);
    sheet.insertRule(`.${name} { --colour: var(--${name}) }`);
    names.push(name);
  }
  return names[index];
}
