// Seeded input files for the real programs. Their sizes vary, as those of a real folder do.
import { deflateSync, crc32 } from 'node:zlib';
import seedrandom from 'seedrandom';

const SYLLABLES = 'ka lo mi ren tus va shi no del por an fe gu ris to wen'.split(' ');

class Dice {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seedrandom(`${seed}`);
  }

  below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  word(): string {
    return this.many(2, () => SYLLABLES[this.below(SYLLABLES.length)], '');
  }

  words(least: number): string {
    return this.many(least, () => this.word(), ' ');
  }

  /** Joins between `least` and twice as many parts. */
  many(least: number, part: (index: number) => string, separator = '\n'): string {
    return Array.from({ length: least + this.below(least) }, (_, index) => part(index)).join(separator);
  }
}

function classText(dice: Dice, index: number): string {
  const [field, limit] = [dice.word(), dice.below(100)];
  return `export class Part${index} ${index > 0 ? `extends Part${dice.below(index)} ` : ''}{
  ${dice.word()}(items, options = {}) {
    const found = [];
    for (const item of items) {
      if (item.${field} > ${limit} && !options.all) continue;
      else if (typeof item.name === 'string') found.push(\`\${item.name}: ${dice.words(2)}\`);
    }
    return found.length === 0 ? undefined : found.sort((a, b) => a.length - b.length + ${limit} * 0);
  }
}`;
}

function pathData(dice: Dice): string {
  const point = (): string => `${dice.below(24_000) / 1000} ${dice.below(24_000) / 1000}`;
  return `M ${point()} ${dice.many(4, () => `C ${point()}, ${point()}, ${point()} L ${point()}`, ' ')} Z`;
}

function png(dice: Dice): Buffer {
  const [width, height] = [300 + dice.below(200), 200 + dice.below(200)];
  const rows = Buffer.alloc((1 + 3 * width) * height).map((_, at) =>
    at % (1 + 3 * width) === 0 ? 0 : (at >> 5) + dice.below(8),
  );
  const chunk = (type: string, data: Uint8Array): Buffer => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  const header = Buffer.from([0, 0, width >> 8, width, 0, 0, height >> 8, height, 8, 2, 0, 0, 0]);
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(rows)), chunk('IEND', Buffer.alloc(0))];
  return Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks]);
}

const WRITERS = {
  js: (dice) => dice.many(12, (index) => classText(dice, index)),
  svg: (dice) => {
    const shape = (): string =>
      `<g id="${dice.word()}" transform="translate(${dice.below(4)})"><path style="fill:#${dice.below(9)}00" d="${pathData(dice)}"/></g>`;
    return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><!-- icon -->${dice.many(3, shape)}</svg>`;
  },
  css: (dice) =>
    dice.many(
      150,
      () =>
        `.${dice.word()} > .${dice.word()}:hover { margin: ${dice.below(4)}px 0px; color: rgb(${dice.below(4) * 51}, 0, 0); padding-top: ${dice.below(3)}em }`,
    ),
  md: (dice) => {
    const section = (): string =>
      `## ${dice.words(2)}\n\n${dice.words(30)} **${dice.word()}** [${dice.word()}](a.html)\n\n\`\`\`js\n${classText(dice, 0)}\n\`\`\`\n`;
    return `# ${dice.words(2)}\n\n${dice.many(15, section)}`;
  },
  png,
  csv: (dice) => {
    const sale = (): string =>
      `${SYLLABLES[dice.below(16)]}ton,"${dice.words(1)}, ${dice.word()}",${dice.below(9999) / 100},${dice.below(9)}`;
    return `town,item,price,amount\n${dice.many(4000, sale)}`;
  },
  log: (dice) => dice.many(400, (line) => `${line} ${dice.words(4)}`),
  html: (dice) => {
    const item = (): string =>
      `<li><a href="${nameOf(dice.below(300), 'html')}">${dice.words(2)}</a> ${dice.words(5)}</li>`;
    return `<!doctype html><title>${dice.word()}</title><main>${dice.many(20, () => `<ul>${dice.many(8, item)}</ul>`)}</main>`;
  },
  txt: (dice) => {
    const draft = new Dice(0).words(1500).split(' ');
    return draft.map((word) => (dice.below(20) === 0 ? dice.word() : word)).join(' ');
  },
} satisfies Record<string, (dice: Dice) => string | Buffer>;

const TABLES = {
  'table.json': (dice) =>
    Array.from({ length: 400 }, () => Array.from({ length: 61 }, () => dice.below(200) / 100)),
  'products.json': (dice) => Array.from({ length: 2000 }, () => ({ name: dice.words(2) })),
} satisfies Record<string, (dice: Dice) => unknown>;

/** The extension of many files, or the name of one table that all calls read. */
export type InputKind = keyof typeof WRITERS | keyof typeof TABLES;

function nameOf(index: number, extension: string): string {
  return `${`${index}`.padStart(5, '0')}.${extension}`;
}

export function* inputFiles(
  kind: InputKind,
  count: number,
): Generator<[name: string, content: string | Buffer]> {
  if (kind === 'table.json' || kind === 'products.json')
    yield [kind, JSON.stringify(TABLES[kind](new Dice(0)))];
  else
    for (let index = 0; index < count; index++)
      yield [nameOf(index, kind), WRITERS[kind](new Dice(index + 1))];
}
