import { type Bytes, fromBytes } from '../../base/text.ts';
import { isEcho } from '../../records/events/echo.ts';
import type { Evidence } from '../../records/events/evidence.ts';
import type { Result } from '../../records/events/types.ts';

const KEPT = 16_000;
const LINES_SHOWN = 20;

/** What a plan has printed since its last result. */
export class OutputPart {
  private masked: Bytes = '';
  private previous?: Result;

  get followsFailure(): boolean {
    return this.previous?.status === 'fail';
  }

  add(masked: Bytes): void {
    this.masked = (this.masked + masked.slice(-KEPT)).slice(-KEPT);
  }

  cutAt(result: Result): void {
    this.masked = '';
    this.previous = result;
  }

  evidence(title: string): Evidence[] {
    const { masked, previous } = this;
    const lines = fromBytes(masked).trimEnd().split('\n');
    // The first line of what is kept may be cut, and so hold half a secret.
    const skipsFirst =
      masked.length >= KEPT || (previous && isEcho(lines[0] ?? '', `${previous.name} ${previous.detail}`));
    const text = lines
      .slice(skipsFirst ? 1 : 0)
      .slice(-LINES_SHOWN)
      .join('\n');
    return text.trim() ? [{ kind: 'output', title, text }] : [];
  }
}
