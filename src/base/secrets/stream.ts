import type { Bytes } from '../text.ts';
import type { Masker } from './masker.ts';

const LONGEST_HELD_LINE = 64 * 1024;

/** Masks output that arrives in pieces. It holds back an unfinished line, where a secret may go on. */
export class MaskedStream {
  private held: Bytes = '';

  constructor(private readonly masker: Masker) {}

  push(chunk: Bytes): Bytes {
    const bytes = this.held + chunk;
    const lineEnd = bytes.lastIndexOf('\n') + 1;
    const wanted = bytes.length - lineEnd > LONGEST_HELD_LINE ? bytes.length : lineEnd;
    const cut = wanted && this.masker.safeCut(bytes, wanted);
    this.held = bytes.slice(cut);
    return this.masker.maskBytes(bytes.slice(0, cut));
  }

  /** What it holds back, masked as far as can be told. */
  peek(): Bytes {
    return this.masker.maskBytes(this.held);
  }

  end(): Bytes {
    const rest = this.masker.maskBytes(this.held);
    this.held = '';
    return rest;
  }
}
