import { closeSync, openSync, readFileSync, type Stats, statSync, writeSync } from 'node:fs';
import { UserError } from '../../base/errors.ts';
import { displayPath, ifPresent, writing } from '../../base/files.ts';
import { type Bytes, toBytes } from '../../base/text.ts';
import { appendOnce } from './append.ts';

export type Entry = readonly [key: Bytes, value: Bytes];

const ENCODED = '#encoded ';
const CONFLICT_MARKER = /^(\xef\xbb\xbf)?(<{7}|>{7})(\s|$)/;
const BOM = toBytes('\ufeff');

/**
 * `runs/state`: `key=value` lines, of which a key's last wins. What that cannot hold is a line
 * `#encoded KEY VALUE` in percent-encoding, which has no `=` and so cannot be an older key.
 * Saving appends, and removing overwrites in place, so parallel writers need no lock.
 */
export class StateLog {
  private values = new Map<Bytes, Bytes>();
  private seen?: Stats;

  constructor(readonly path: string) {}

  entries(): ReadonlyMap<Bytes, Bytes> {
    const now = this.stat();
    if (!now || !isSameFile(now, this.seen)) {
      this.values = new Map(this.history());
      this.seen = now;
    }
    return this.values;
  }

  /** Every line's key and value, oldest first. */
  history(): Entry[] {
    const lines = this.lines();
    const marker = lines.findIndex((line) => CONFLICT_MARKER.test(line));
    if (marker >= 0) {
      throw new UserError(
        `${displayPath(this.path)}:${marker + 1}: it has a merge conflict, so its values cannot be trusted. Keep the lines that are right, and delete the rest and the markers`,
      );
    }
    return lines.flatMap((line) => parseLine(line) ?? []).map(({ key, value }) => [key, value]);
  }

  /** The entries change together or not at all. */
  save(entries: readonly Entry[]): void {
    const current = this.entries();
    if (entries.every(([key, value]) => current.get(key) === value)) return;
    const lines = Buffer.from(entries.map(([key, value]) => `${formatLine(key, value)}\n`).join(''), 'latin1');
    appendOnce(this.path, lines);
    // If nobody else wrote meanwhile, the file need not be read again.
    const now = this.stat();
    if (now?.size !== (this.seen?.size ?? 0) + lines.length) return;
    for (const [key, value] of entries) this.values.set(key, value);
    this.seen = now;
  }

  /** Overwrites the key's lines with `#`, and says whether it had any. */
  remove(key: Bytes): boolean {
    if (!this.entries().has(key)) return false;
    writing(this.path, () => {
      const fd = openSync(this.path, 'r+');
      let offset = 0;
      for (const line of this.lines()) {
        if (parseLine(line)?.key === key) writeSync(fd, '#'.repeat(line.length), offset);
        offset += line.length + 1;
      }
      closeSync(fd);
    });
    this.seen = undefined;
    return true;
  }

  /** Numbers of the lines that hold no key. */
  strayLines(): number[] {
    return this.lines().flatMap((line, index) => (parseLine(line) || /^(#|\s*$)/.test(line) ? [] : [index + 1]));
  }

  private stat(): Stats | undefined {
    return ifPresent(() => statSync(this.path, { throwIfNoEntry: false }));
  }

  private lines(): Bytes[] {
    return ifPresent(() => readFileSync(this.path, 'latin1'))?.split('\n') ?? [];
  }
}

function isSameFile(a: Stats, b: Stats | undefined): boolean {
  return a.ino === b?.ino && a.size === b.size && a.mtimeMs === b.mtimeMs;
}

export function formatLine(key: Bytes, value: Bytes): Bytes {
  const isPlain =
    key !== '' && !key.startsWith(BOM) && !CONFLICT_MARKER.test(key) && !/[=\r\n]/.test(key) && !/[\r\n]/.test(value);
  return isPlain ? `${key}=${value}` : `${ENCODED}${encode(key)} ${encode(value)}`;
}

function parseLine(raw: Bytes): { key: Bytes; value: Bytes } | undefined {
  const line = raw.slice(raw.startsWith(BOM) ? BOM.length : 0, raw.endsWith('\r') ? -1 : undefined);
  const equals = line.indexOf('=');
  if (equals >= 0) return { key: line.slice(0, equals), value: line.slice(equals + 1) };
  if (!line.startsWith(ENCODED)) return undefined;
  const [key = '', value = ''] = line.slice(ENCODED.length).split(' ').map(decode);
  return { key, value };
}

function encode(bytes: Bytes): string {
  return bytes.replace(/[^!-~]|[%=]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

function decode(text: string): Bytes {
  return text.replace(/%([0-9A-F]{2})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
