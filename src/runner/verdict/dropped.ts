import type { Fault } from '../../records/events/attempt-event.ts';
import { dropsCommands, endsShell } from './complaints.ts';
import type { Complaint } from './faults.ts';
import type { Scripts } from './scripts.ts';

const SUBSHELL_ENDED = 'a subshell ended early';

/** Bash gave up on the `block` or the `subshell` that starts at this site. */
export interface Drop {
  what: string;
  site: number;
  lines: number[];
}

/** Keeps track of the commands that bash passed over. Probes find them, and bash's messages say why. */
export class DroppedCode {
  /** Errors that bash has printed, and that no probe has accounted for. */
  private unexplained: (Complaint & { endsShell: boolean })[] = [];

  constructor(private readonly scripts: Scripts) {}

  /** `code` is the line that bash complained of. */
  complaint(complaint: Complaint, said: string, code: string): void {
    if (dropsCommands(said, code) || endsShell(said, code))
      this.unexplained.push({ ...complaint, endsShell: endsShell(said, code) });
  }

  dropped({ what, site, lines }: Drop, lastLine: number): Fault {
    const { scripts } = this;
    const cause = this.unexplained.at(-1);
    this.unexplained = [];
    const consequence = what === 'block' ? 'bash gave up on the rest of this block' : SUBSHELL_ENDED;
    if (cause) return { name: '_syntax', message: `${cause.message}; ${consequence}`, lines: [cause.line] };
    const place = scripts.siteAt(site);
    const { unit, line } = place ? scripts.locate(place) : { unit: scripts.callGraph.plan, line: lastLine };
    const isInPlan = unit === scripts.callGraph.plan;
    const message = `${consequence}, because of an error at or after ${isInPlan ? 'this line' : scripts.describe(unit, line)}. Its message went where stderr was sent`;
    return { name: '_syntax', message, lines: isInPlan ? [what === 'block' ? Math.max(line, lastLine) : line] : lines };
  }

  /**
   * The complaints that no probe has accounted for, as faults. An unset variable that ended the plan itself is left
   * out, since the plan's exit reports it.
   */
  remaining(hasEndedWell: boolean): Fault[] {
    return this.unexplained
      .splice(0)
      .filter((complaint) => hasEndedWell || !complaint.endsShell)
      .map(({ line, message, endsShell }) => ({
        name: '_syntax',
        message: endsShell ? `${message}; ${SUBSHELL_ENDED}` : message,
        lines: [line],
      }));
  }
}
