// Helpers reach the browser through this file, which loads the rest on first use.

import { HelperError, UsageError } from '../../../base/errors.ts';
import { shellQuote, shorten, toBytes } from '../../../base/text.ts';
import { causeOf, NoAnswer } from '../../../machine/browser/errors.ts';
import type { Finding, Invocation } from '../core/declare.ts';
import type { Reply } from '../core/replies.ts';
import type { PageCall } from './call.ts';

const begin = async (invocation: Invocation): Promise<PageCall> =>
  (await import('./call.ts')).PageCall.begin(invocation);

/** A step gives a text to print, and a question gives a yes or a no. */
// biome-ignore lint/suspicious/noConfusingVoidType: most steps print nothing
export type Outcome = string | boolean | void;

/** Runs a step or a question. If that fails, the sender asks whether the plan is to end. */
export async function runStep(
  invocation: Invocation,
  work: (call: PageCall) => Promise<Outcome>,
  isQuestion: boolean,
): Promise<Reply> {
  const { request, context } = invocation;
  try {
    const outcome = await work(await begin(invocation));
    if (outcome === false) return { code: 'false' };
    return typeof outcome === 'string' ? context.replies.printing(Buffer.from(`${outcome}\n`)) : {};
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const subject = shorten(context.mask(request.all('arg')[0] ?? ''), 200);
    const message = `${request.name} ${shellQuote(subject)}: ${describe(error)}`;
    const isFinal = isQuestion || error instanceof NoAnswer;
    return { code: toBytes(`_warden_step_failed ${shellQuote(message)} ${isFinal ? 'yes' : "''"}`) };
  }
}

export async function runCheck(invocation: Invocation, find: (call: PageCall) => Promise<Finding>): Promise<Finding> {
  const call = await begin(invocation);
  const finding = await find(call).catch((error: unknown): Finding => {
    if (error instanceof UsageError) throw error;
    return { detail: describe(error) };
  });
  return finding && { ...finding, lateEvidence: call.evidence };
}

function describe(error: unknown): string {
  return error instanceof HelperError ? error.message : causeOf(error);
}
