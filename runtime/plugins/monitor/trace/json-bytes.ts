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

  /** A piece that has been encoded beforehand, and then a whole number, or a time to the microsecond. Neither is negative. */
  number(piece: Uint8Array, value: number, isTime: boolean): this {
    this.piece(piece);
    const digits = isTime ? Math.round(1000 * value) : value;
    if (digits > 0x7fffffff) return this.text(String(isTime ? digits / 1000 : digits));
    const bytes = this.#bytes;
    let end = this.length + (isTime ? 5 : 1);
    for (let power = isTime ? 10_000 : 10; power <= digits; power *= 10) end++;
    for (let at = end - 1, rest = digits | 0; at >= this.length; at--) {
      const isPoint = isTime && at === end - 4;
      bytes[at] = isPoint ? POINT : ZERO + (rest % 10);
      if (!isPoint) rest = (rest / 10) | 0;
    }
    this.length = end;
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
