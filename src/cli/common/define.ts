import { availableParallelism } from 'node:os';
import type { Command } from 'commander';
import { parseNumber, type Range } from '../../base/settings.ts';

export interface GlobalOptions {
  home?: string;
}

/** A command's work: its options and arguments in, its exit code out. */
export type Handler = (options: never, ...args: never[]) => number | Promise<number>;

export interface Definition {
  summary: string;
  examples: string[];
  /** A hidden command is left out of the help, since only warden calls it. */
  hidden?: boolean;
  /** Imports the handler on demand, so that a command loads only what it uses. */
  load(): Promise<Handler>;
}

/** Adds a command, such as `run [selectors...]`, and returns it for its options. */
export type Define = (parent: Command, usage: string, definition: Definition) => Command;

export function definer(finish: (status: number) => void): Define {
  return (parent, usage, { summary, examples, hidden, load }) =>
    withExamples(parent.command(usage, { hidden }).description(summary), examples).action(async function (
      this: Command,
    ) {
      const handler = await load();
      finish(await handler(this.optsWithGlobals() as never, ...(this.processedArgs as never[])));
    });
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

export function numberOption(flag: string, range: Range): (text: string) => number {
  return (text) => parseNumber(text, flag, range);
}

/** `source` names the flag or the setting in an error. */
export function parseJobs(text: string, source: string): number {
  return text.trim().toLowerCase() === 'auto'
    ? availableParallelism()
    : parseNumber(text, source, { min: 1, whole: true });
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
