import { rmSync } from 'node:fs';
import { scanPieces } from '../../base/pieces.ts';
import type { Masker } from '../../base/secrets/masker.ts';
import { indent } from '../../base/text.ts';
import type { ResultSink } from '../../records/events/attempt-event.ts';
import { maskResult, spelledOut } from '../../records/events/result.ts';
import { STATUS_SYMBOLS } from '../../records/events/status.ts';
import type { Result } from '../../records/events/types.ts';

/** Prints results and records none, for a shell that is no plan. */
export function printingSink(
  masker: Masker,
  print: (text: string) => void,
  onError: (error: unknown) => void,
): ResultSink {
  const mask = (text: string): string => masker.mask(text);
  const printResult = (unmasked: Result): void => {
    const { status, name, detail } = spelledOut(maskResult(unmasked, mask));
    print(`${STATUS_SYMBOLS[status]} ${name}${detail && `\n${indent(detail, '    ')}`}`);
  };
  return (event) => {
    switch (event.type) {
      case 'result':
        return printResult(event.result);
      case 'fault':
        return printResult({ status: 'fail', name: event.fault.name, detail: event.fault.message });
      case 'note':
        return print(mask(event.text));
      case 'command-output':
        scanPieces(event.path, (piece) => print(mask(piece.trimEnd())));
        return rmSync(event.path, { force: true });
      case 'error':
        return onError(event.error);
    }
  };
}
