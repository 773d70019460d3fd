// A helper is declared in one of four ways. The build makes its bash function and its line in the manual from that.

import { isHelperError } from '../../../base/errors.ts';
import type { Bytes } from '../../../base/text.ts';
import { shellQuote, toBytes } from '../../../base/text.ts';
import type { Request } from '../../../machine/channel/request.ts';
import type { Trait } from '../../../project/vocabulary/helpers.ts';
import type { Label } from '../../../project/vocabulary/tiers.ts';
import type { Evidence } from '../../../records/events/evidence.ts';
import type { Status } from '../../../records/events/status.ts';
import type { Result } from '../../../records/events/types.ts';
import type { Handler, HelperContext } from './context.ts';
import { type Arguments, argumentReader, type Parameter, type Parameters } from './parameters.ts';
import type { Answer, Reply } from './replies.ts';
import type { ShellFacts, ShellField } from './shell-facts.ts';

/** An invocation is one call of a helper by a shell. */
export interface Invocation {
  request: Request<ShellField>;
  context: HelperContext;
}

interface Description<Declared extends Parameters = Parameters> {
  name: `warden_${string}`;
  parameters: Declared;
  /** The summary is the helper's line in the manual. */
  summary: string;
  /** The helper's bash function sends these facts along with the arguments. */
  shell?: ShellFacts;
  label?: Label;
  tools?: readonly string[];
  traits?: readonly Trait[];
}

export interface Declaration extends Description {
  kind: 'check' | 'command' | 'message' | 'bash';
  /** The build adds no opening lines to a bare helper's hand-written function. */
  isBare?: boolean;
  handle?: Handler;
}

/** A finding is undefined if the check holds. Otherwise it says what differs, and its status defaults to `fail`. */
export type Finding =
  Partial<Pick<Result, 'status' | 'name' | 'detail' | 'expected' | 'actual' | 'lateEvidence'>> | undefined;

export interface CheckInvocation extends Invocation {
  /** A check passes what it reads to this, so that a failure shows that and nothing else. */
  show(evidence: () => Evidence, since?: Result['since']): void;
}

type Named<Key extends string> = Record<Key, Parameter<string>>;

/** Declares an assertion that the runner decides. One that cannot be decided fails, whatever was expected. */
export function check<Declared extends Parameters & (Named<'id'> | Named<'name'>)>(
  declared: Description<Declared> & {
    find(args: Arguments<Declared>, invocation: CheckInvocation): Finding | Promise<Finding>;
  },
): Declaration {
  const read = argumentReader(declared.name, declared.parameters);
  const decide = async (request: Request, context: HelperContext): Promise<Status> => {
    const args = read(request.allBytes('arg'));
    const shown: (() => Evidence)[] = [];
    let since: Result['since'];
    const show: CheckInvocation['show'] = (evidence, start) => {
      shown.push(evidence);
      since ??= start;
    };
    let finding: Finding;
    try {
      finding = await declared.find(args, { request, context, show });
    } catch (error) {
      if (!isHelperError(error)) throw error;
      finding = { detail: error.message, expected: args.expected as string | undefined };
    }
    const name = (args.id ?? args.name) as string;
    const result: Result = { status: finding ? 'fail' : 'pass', name, detail: '', ...finding };
    context.record(
      request,
      result.status === 'fail' ? { ...result, since, evidence: shown.map((make) => make()) } : result,
    );
    return result.status;
  };
  const handle: Handler = async (request, context) => {
    const status = await decide(request, context).catch((error: unknown): Status => {
      context.reportFailure(error, request);
      return 'fail';
    });
    // The answer names the counter that the sender is to raise.
    return status.toUpperCase();
  };
  return { ...declared, kind: 'check', traits: ['asserts', 'checks', ...(declared.traits ?? [])], handle };
}

export function differing(expected: string, actual: string, detail: string = ''): Finding {
  return expected === actual ? undefined : { detail, expected, actual };
}

/**
 * Declares a helper that the runner carries out, and that prints the answer. Its error fails the plan, unless the plan
 * handles it.
 */
export function command<Declared extends Parameters>(
  declared: Description<Declared> & {
    // biome-ignore lint/suspicious/noConfusingVoidType: most commands print nothing
    run(args: Arguments<Declared>, invocation: Invocation): Bytes | Reply | void | Promise<Bytes | Reply | void>;
    /** Makes the message for an error. By default the helper's name goes before the cause. */
    explain?(cause: string, args: Arguments<Declared>): string;
    /** An error goes to stderr too, so that it is in the log even if the plan handles it. */
    logsErrors?: boolean;
  },
): Declaration {
  const { name, parameters, explain = (cause) => `${name}: ${cause}`, logsErrors } = declared;
  const read = argumentReader(name, parameters);
  const carryOut = async (request: Request, context: HelperContext): Promise<Answer> => {
    const args = read(request.allBytes('arg'));
    try {
      return (await declared.run(args, { request, context })) ?? '';
    } catch (error) {
      if (!isHelperError(error)) throw error;
      const message = toBytes(shellQuote(explain(error.message, args)));
      return { code: `_warden_call ${logsErrors ? 'gives_up' : 'error'} ${message}` };
    }
  };
  const handle: Handler = (request, context) =>
    carryOut(request, context).catch((error: unknown) => {
      context.reportFailure(error, request);
      return { code: 'WARDEN_FAIL=$((WARDEN_FAIL + 1)); return 1' };
    });
  return { ...declared, kind: 'command', handle };
}

/** Declares a helper that tells the runner something, and does not wait for an answer. */
export function message<Declared extends Parameters>(
  declared: Description<Declared> & { take(args: Arguments<Declared>, invocation: Invocation): void },
): Declaration {
  const read = argumentReader(declared.name, declared.parameters);
  const handle: Handler = (request, context) => declared.take(read(request.allBytes('arg')), { request, context });
  return { ...declared, kind: 'message', handle };
}

/**
 * Declares a helper whose body is written by hand in shell/, since it runs the plan's commands or must not wait for the
 * runner.
 */
export function inBash(declared: Description & Pick<Declaration, 'isBare'>): Declaration {
  return { ...declared, kind: 'bash' };
}
