// An ONNX file is a protobuf message. Its header names the program that wrote it, which changes no verdict.

import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** These fields have the producer, its version, a domain, the model's version, a comment and other metadata. */
const DESCRIBING_FIELDS = [2, 3, 4, 5, 6, 14];
const WIRE = { number: 0, bytes: 2 };

/** Returns the ranges of the file's bytes that the model computes with. `end` is the last byte of a range. */
export function computingParts(path: string): { start: number; end: number }[] {
  const fd = openSync(path, 'r');
  const { size } = fstatSync(fd);
  const byte = Buffer.alloc(1);
  const parts = [];
  let at = 0;
  const readNumber = (): number => {
    let value = 0;
    for (let scale = 1; readSync(fd, byte, 0, 1, at++) > 0; scale *= 128) {
      value += ((byte[0] as number) & 127) * scale;
      if ((byte[0] as number) < 128) break;
    }
    return value;
  };
  while (at < size) {
    const start = at;
    const tag = readNumber();
    const value = readNumber();
    // No model has a field of another kind here, so the rest of such a file is taken as it is.
    if (tag % 8 !== WIRE.number) at = tag % 8 === WIRE.bytes ? at + value : size;
    if (at >= size + 1 || !DESCRIBING_FIELDS.includes(Math.floor(tag / 8)))
      parts.push({ start, end: Math.min(at, size) - 1 });
  }
  closeSync(fd);
  return parts;
}
