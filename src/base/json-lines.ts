import type * as z from 'zod/mini';
import { UserError } from './errors.ts';
import { type Line, readLines } from './lines.ts';

const LINE_LIMIT_MB = 16;

/** The values of a JSONL input from the user. Blank lines are passed over; a bad line is refused by number. */
export async function* readJsonLines<T>(
  input: AsyncIterable<Buffer>,
  source: string,
  schema: z.ZodMiniType<T>,
  shape: string,
): AsyncGenerator<T> {
  const parse = ({ text, number }: Line): T => {
    const refuse = (problem: string): UserError =>
      new UserError(`${source}:${number}: line ${number} ${problem}; each line must be ${shape}`);
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      throw refuse('is not valid JSON');
    }
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.join('.');
    throw refuse(field ? `has a missing or wrong "${field}"` : 'is not an object');
  };
  for await (const lines of readLines(input, source, LINE_LIMIT_MB)) {
    yield* lines.filter(({ text }) => text.trim()).map(parse);
  }
}
