import { CommanderError } from 'commander';
import { codeOf, EXIT, messageOf, UserError } from '../base/errors.ts';
import { printable } from '../base/text.ts';
import { mask, prepareOutput, warn } from './common/output.ts';
import { buildProgram } from './program.ts';

function fail(error: unknown): never {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? EXIT.passed : EXIT.refused);
  const isExpected = error instanceof UserError || codeOf(error) !== undefined;
  const hint = isExpected ? '' : '\nThis is a fault in warden; WARDEN_DEBUG=1 shows where.';
  const text = process.env.WARDEN_DEBUG && error instanceof Error ? String(error.stack) : messageOf(error) + hint;
  warn(`warden: ${printable(mask(text))}`);
  process.exit(error instanceof UserError ? error.exitCode : EXIT.failed);
}

prepareOutput();
process.on('uncaughtException', fail);
buildProgram((status) => process.exit(status))
  .parseAsync()
  .catch(fail);
