import { UserError } from '../../base/errors.ts';
import { listSome, printable } from '../../base/text.ts';
import type { Environment } from '../../project/home/environment.ts';
import { type Agenda, needsConsent } from '../../runner/schedule/agenda.ts';

/** Asks for consent on a terminal, and refuses the run elsewhere. Consent covers only the plans that were named. */
export async function obtainConsent(
  agenda: Agenda,
  environment: Environment,
  ask: (reason: string) => Promise<boolean> = confirm,
): Promise<void> {
  const reason = needsConsent(agenda, environment);
  if (reason) {
    if (!(await ask(reason))) throw new UserError(`refused: ${reason}. Add --destructive to allow it.`);
    for (const job of agenda.jobs) if (agenda.selection.named.has(job.plan.id)) job.isWithheld = false;
  }
  if (agenda.jobs.length > 0 && agenda.jobs.every((job) => job.isWithheld)) {
    const ids = agenda.jobs.map((job) => job.plan.id);
    throw new UserError(
      `no plan is left to run: every one selected is destructive, and was withheld (${listSome(ids, 10)}). Add --destructive to allow them.`,
    );
  }
}

async function confirm(reason: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const { createInterface } = await import('node:readline/promises');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(`${printable(reason)}. Run anyway? [y/N] `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
