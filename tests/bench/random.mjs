/** Marsaglia's xorshift128, so that every run and every peer gets the same work. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Uint32Array.of(seed, 362436069, 521288629, 88675123);
    for (let warming = 0; warming < 20; warming++) this.below(1);
  }

  below(limit) {
    const state = this.#state;
    const mixed = state[0] ^ (state[0] << 11);
    state.copyWithin(0, 1);
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8);
    return Math.floor((state[3] / 2 ** 32) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  hex(length) {
    let text = "";
    while (text.length < length) text += (2 ** 32 + this.below(2 ** 32)).toString(16).slice(1);
    return text.slice(0, length);
  }

  uuid() {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-8${this.hex(3)}-${this.hex(12)}`;
  }
}
