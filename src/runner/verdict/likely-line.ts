import type { Analysis } from '../../project/bash/analyze.ts';

const LINES_SEARCHED = 200;

/** Finds the likeliest line for a result from another program, which cannot say where it was called. */
export class LineFinder {
  private candidates?: { after: number; calls: { line: number; text: string }[] };

  /** `after` is the line of the last result whose line is known. */
  find(name: string, after: number, analysis: Analysis): number {
    if (this.candidates?.after !== after) {
      const calls = analysis.callsIn(analysis.startOfLine(after), analysis.startOfLine(after + LINES_SEARCHED));
      this.candidates = {
        after,
        calls: calls.map((call) => ({ line: analysis.lineOf(call), text: `${call.program} ${call.args.join(' ')}` })),
      };
    }
    const { calls } = this.candidates;
    const found =
      calls.find(({ text }) => text.includes(name)) ??
      calls.find(({ text }) => /^warden(_junit|_tap)? |WARDEN_RESULT/.test(text));
    return found?.line ?? after;
  }
}
