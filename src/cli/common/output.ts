import { EXIT } from '../../base/errors.ts';
import { Masker } from '../../base/secrets/masker.ts';
import { secretsIn } from '../../base/secrets/rules.ts';

let masker: Masker | undefined;
let onClosed = (): void => process.exit(EXIT.outputClosed);

export function prepareOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    // Node would queue writes to a slow pipe without bound, and drop them on exit.
    (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
    stream.on('error', () => onClosed());
  }
}

/** Replaces the quiet exit that follows a closed output, as after `| head`. */
export function whenOutputCloses(handler: () => void): void {
  onClosed = handler;
}

/** From now on, `mask` knows the home's secrets too. */
export function maskWith(known: Masker): void {
  masker = known;
}

export function mask(text: string): string {
  masker ??= new Masker(secretsIn(process.env));
  return masker.mask(text);
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(document: unknown): void {
  print(JSON.stringify(document, null, 2));
}

export function printMasked(document: unknown): void {
  print(JSON.stringify(document, (_, value: unknown) => (typeof value === 'string' ? mask(value) : value), 2));
}

export function warn(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function warnOfDamage(place: string): void {
  warn(`warden: ${place} is damaged, and was passed over`);
}
