import type { Message } from '../../events/messages.ts';
import { isDotenv } from '../../plans/bash/reach.ts';
import { dropsCommands, endsShell } from './complaints.ts';
import type { Complaint, Fault } from './faults.ts';

type Of<Kind> = Extract<Message, { kind: Kind }>;

const CONSEQUENCES: Record<string, string> = {
  block: 'bash gave up on the rest of this block',
  subshell: 'a subshell ended early',
  eval: 'bash gave up on the code of an eval',
};

/** Keeps track of the commands that bash passed over. Probes find them, and bash's messages say why. */
export class DroppedCode {
  /** Errors that bash has printed, and that no probe has accounted for. */
  private unexplained: (Complaint & { endsShell: boolean })[] = [];
  /** The blocks whose redirections have begun and not ended, with how many times. */
  private readonly redirecting = new Map<string, { count: number; lines: number[] }>();
  private readonly fileErrors: Complaint[] = [];

  /** `code` is the line that bash complained of. */
  complaint(complaint: Complaint, said: string, code: string): void {
    if (dropsCommands(said, code) || endsShell(said, code))
      this.unexplained.push({ ...complaint, endsShell: endsShell(said, code) });
    else if (this.fileErrors.push(complaint) > 20) this.fileErrors.shift();
  }

  /** `file` names the script, unless it is the plan. */
  dropped({ what, line, lines }: Of<'dropped'>, file: string | undefined, lastLine: number): Fault {
    const cause = this.unexplained.at(-1);
    this.unexplained = [];
    const consequence = CONSEQUENCES[what];
    if (cause) return { name: '_syntax', message: `${cause.message}; ${consequence}`, lines: [cause.line] };
    const where = file ? `at or after ${file}:${line}` : 'at or after this line';
    const message = `${consequence}, because of an error ${where}. Its message went where stderr was sent`;
    return { name: '_syntax', message, lines: file ? lines : [what === 'block' ? Math.max(line, lastLine) : line] };
  }

  /** A dotenv file holds settings and no checks, so a plan may go on without one. */
  missing({ path, lines }: Of<'missing'>): Fault | undefined {
    const message = `cannot source ${path}: No such file, or it cannot be read. If it is optional, add \`|| true\``;
    return isDotenv(path) ? undefined : { name: '_syntax', message, lines };
  }

  redirection({ kind, key, lines }: Of<'redirecting' | 'redirected'>): void {
    const open = this.redirecting.get(key) ?? { count: 0, lines };
    open.count += kind === 'redirecting' ? 1 : -1;
    if (open.count > 0) this.redirecting.set(key, open);
    else this.redirecting.delete(key);
  }

  /** What no later probe has settled. An unset variable that ended the plan itself is its exit's to report. */
  remaining(hasEndedWell: boolean): Fault[] {
    const cause = this.fileErrors.findLast(({ message }) =>
      /No such file|Permission denied|Is a directory|ambiguous/.test(message),
    );
    const faults = [
      ...Array.from(this.redirecting.values(), ({ lines }) => ({
        name: '_syntax',
        message: `a redirection failed, so this command never ran${cause ? ` (${cause.message})` : ''}`,
        lines,
      })),
      ...this.unexplained
        .filter((complaint) => hasEndedWell || !complaint.endsShell)
        .map(({ line, message, endsShell }) => ({
          name: '_syntax',
          message: endsShell ? `${message}; ${CONSEQUENCES.subshell}` : message,
          lines: [line],
        })),
    ];
    this.redirecting.clear();
    this.unexplained = [];
    return faults;
  }
}
