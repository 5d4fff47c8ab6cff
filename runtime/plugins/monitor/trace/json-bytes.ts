const FIRST_BYTES = 1 << 18;
const LONGEST_NUMBER = 32;
const [ZERO, POINT, QUOTE, BACKSLASH, SPACE, TILDE] = Array.from('0."\\ ~', (one) => one.charCodeAt(0));

/** JSON text as bytes. Joining the pieces of a short event as strings takes several times as long. */
export class JsonBytes {
  length = 0;
  #bytes = Buffer.allocUnsafeSlow(FIRST_BYTES);

  /** Valid until more is written. */
  take(): Buffer {
    const taken = this.#bytes.subarray(0, this.length);
    this.length = 0;
    return taken;
  }

  text(text: string): this {
    this.#reserve(3 * text.length);
    this.length += this.#bytes.write(text, this.length);
    return this;
  }

  /** A piece that has been encoded beforehand, and then a whole number that is not negative. */
  whole(piece: Uint8Array, value: number): this {
    this.piece(piece);
    if (value > 0x7fffffff) return this.text(String(value));
    const bytes = this.#bytes;
    let end = this.length + 1;
    for (let power = 10; power <= value; power *= 10) end++;
    for (let at = end - 1, rest = value; at >= this.length; at--, rest = (rest / 10) | 0)
      bytes[at] = ZERO + (rest % 10);
    this.length = end;
    return this;
  }

  /** The same for a time in milliseconds, to the microsecond. */
  time(piece: Uint8Array, ms: number): this {
    const micro = Math.round(1000 * ms);
    const part = micro % 1000;
    this.whole(piece, (micro - part) / 1000).#reserve(4);
    const bytes = this.#bytes;
    bytes[this.length++] = POINT;
    bytes[this.length++] = ZERO + ((part / 100) | 0);
    bytes[this.length++] = ZERO + (((part / 10) | 0) % 10);
    bytes[this.length++] = ZERO + (part % 10);
    return this;
  }

  string(piece: Uint8Array, value: string): this {
    this.piece(piece).#reserve(value.length + 2);
    const bytes = this.#bytes;
    let at = this.length;
    bytes[at++] = QUOTE;
    for (let i = 0; i < value.length; i++) {
      const code = value.charCodeAt(i);
      if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH)
        return this.text(JSON.stringify(value));
      bytes[at++] = code;
    }
    bytes[at++] = QUOTE;
    this.length = at;
    return this;
  }

  piece(piece: Uint8Array): this {
    this.#reserve(piece.length + LONGEST_NUMBER);
    this.#bytes.set(piece, this.length);
    this.length += piece.length;
    return this;
  }

  #reserve(more: number): void {
    if (this.length + more <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.length + more));
    this.#bytes.copy(larger, 0, 0, this.length);
    this.#bytes = larger;
  }
}
