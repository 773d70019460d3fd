import { rmSync } from 'node:fs';
import { scanPieces } from '../base/pieces.ts';
import { indent } from '../base/text.ts';
import { maskResult, spelledOut } from '../events/result.ts';
import { STATUS_SYMBOLS } from '../events/status.ts';
import type { Result } from '../events/types.ts';
import type { Masker } from '../secrets/masker.ts';
import type { Outlet } from './caller.ts';

/** Prints results and records none, for a shell that is no plan. */
export function printingOutlet(masker: Masker, print: (text: string) => void, onError: Outlet['onError']): Outlet {
  const mask = (text: string): string => masker.mask(text);
  const result = (unmasked: Result): void => {
    const { status, name, detail } = spelledOut(maskResult(unmasked, mask));
    print(`${STATUS_SYMBOLS[status]} ${name}${detail && `\n${indent(detail, '    ')}`}`);
  };
  const nothing = (): void => {};
  return {
    result,
    fault: (name, detail) => result({ status: 'fail', name, detail }),
    note: (text) => print(mask(text)),
    replay(path) {
      scanPieces(path, (piece) => print(mask(piece.trimEnd())));
      rmSync(path, { force: true });
    },
    ...{ observe: nothing, progress: nothing, attach: nothing, flush: nothing, onError },
  };
}
