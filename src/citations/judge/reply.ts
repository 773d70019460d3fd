// What a chat-completions reply means, whatever its status says.

import { FAKE_HEADER } from '../../machine/fakes/desk.ts';

/** The fields that we read. A server may send anything, so each is checked where it is used. */
interface Body {
  error?: ErrorBody | string;
  choices?: { error?: ErrorBody; finish_reason?: unknown; message?: { content?: unknown } }[];
  model?: unknown;
  provider?: unknown;
  usage?: UsageBody;
}

interface UsageBody {
  prompt_tokens?: unknown;
  completion_tokens?: unknown;
  cost?: unknown;
  is_byok?: unknown;
  cost_details?: { upstream_inference_cost?: unknown };
}

interface ErrorBody {
  code?: unknown;
  message?: unknown;
  param?: unknown;
  metadata?: { raw?: unknown; limit_source?: unknown; headers?: Record<string, unknown> };
}

export interface Response {
  status: number;
  headers: Record<string, unknown>;
  text: string;
}

export interface Completion {
  kind: 'completion';
  content: string;
  ranOutOfTokens: boolean;
  /** The count is zero if the server reports none. */
  promptTokens: number;
  model?: string;
  provider?: string;
}

export interface Failure {
  /** `refused` is final for the one question, `fatal` for all of them. */
  kind: 'transient' | 'throttled' | 'refused' | 'fatal';
  /** The failure in warden's own words. */
  what: string;
  /** The server's message, which may echo the question. */
  said?: string;
  /** How long the server asked us to wait. */
  waitMs?: number;
  /** Set if the request is at fault, with the request field that the server blames, if it names one. */
  badRequest?: { param?: string };
}

export interface Reply {
  outcome: Completion | Failure;
  spent?: { promptTokens: number; completionTokens: number; cost?: number };
}

const ADVICE: Record<number, string> = {
  401: 'the key (OPENROUTER_API_KEY, or for another server WARDEN_NLI_API_KEY) was refused',
  402: 'the credit is spent',
  404: 'no endpoint serves the model',
};

const IS_FAKED =
  "a fake of WARDEN_FAKES answered at the judge's address, and no verdict is taken from a fake. A plan that carries needs-model reaches the real judge";
const SPENDING_LIMIT = /\b(key|budget|spend(ing)?|credit) limit\b.{0,20}\b(exceeded|reached)/i;

export function readReply(response: Response): Reply {
  if (response.headers[FAKE_HEADER]) return { outcome: { kind: 'fatal', what: IS_FAKED } };
  let body: Body | undefined;
  try {
    body = JSON.parse(response.text) ?? undefined;
  } catch {
    // The text is padding or a gateway's error page, so the status decides.
  }
  const usage = body?.usage;
  const spent = usage && {
    promptTokens: Number(usage.prompt_tokens) || 0,
    completionTokens: Number(usage.completion_tokens) || 0,
    cost: costOf(usage),
  };
  return { outcome: outcomeOf(response, body), spent: spent || undefined };
}

/** With a user's own provider key, OpenRouter's `cost` is only its fee, and the provider charges the rest. */
function costOf({ cost, is_byok, cost_details }: UsageBody): number | undefined {
  const charges = [cost, is_byok === true && cost_details?.upstream_inference_cost].filter(
    (charge) => typeof charge === 'number',
  );
  return charges.length > 0 ? charges.reduce((sum, charge) => sum + charge) : undefined;
}

function outcomeOf({ status, headers }: Response, body: Body | undefined): Completion | Failure {
  const choice = body?.choices?.[0];
  const reported = body?.error ?? choice?.error;
  const error = typeof reported === 'string' ? { message: reported } : reported;
  if (status < 200 || status > 299)
    return failureOf(status, `HTTP ${status}`, error ?? (body as ErrorBody | undefined) ?? {}, headers);
  if (error || choice?.finish_reason === 'error') {
    const code = Number(error?.code);
    return code >= 400 && code < 600
      ? failureOf(code, `error ${code} in a 200`, error ?? {}, headers)
      : failureOf(500, 'an error in a 200', error ?? {}, headers);
  }
  if (!choice) return { kind: 'transient', what: 'the reply held no completion' };
  if (choice.finish_reason === 'content_filter')
    return { kind: 'refused', what: "the provider's content filter stopped the reply" };
  const content = textOf(choice.message?.content);
  const ranOutOfTokens = choice.finish_reason === 'length';
  if (!content.trim() && !ranOutOfTokens) return { kind: 'transient', what: 'the reply was empty' };
  const promptTokens = Number(body?.usage?.prompt_tokens) || 0;
  return {
    kind: 'completion',
    content,
    ranOutOfTokens,
    promptTokens,
    model: nameIn(body?.model),
    provider: nameIn(body?.provider),
  };
}

/** Content may be a list of parts, of which some are the model's thinking. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => (part?.type === 'text' ? textOf(part.text) : '')).join('');
  return typeof content === 'string' ? content : '';
}

function failureOf(
  code: number,
  label: string,
  { code: errorCode, message, param, metadata }: ErrorBody,
  headers: Record<string, unknown>,
): Failure {
  // A 403's metadata is the flagged input.
  const raw = code === 403 ? undefined : metadata?.raw;
  const said = [message, raw && typeof raw === 'object' ? JSON.stringify(raw) : raw]
    .filter((part) => typeof part === 'string')
    .join(': ');
  const retryAfterMs = secondsOrDate(headers['retry-after']);
  if (code === 403 && SPENDING_LIMIT.test(said))
    return { kind: 'fatal', what: `${label}, the key's spending limit is reached`, said };
  if (code === 400) return { kind: 'refused', what: label, said, badRequest: { param: nameIn(param) } };
  // A router finds no provider that takes every field. Only the temperature can be done without.
  if (code === 404 && /\bparameters?\b/i.test(said))
    return { kind: 'fatal', what: `${label}, ${ADVICE[404]}`, said, badRequest: { param: 'temperature' } };
  if (code === 429) {
    if (errorCode === 'insufficient_quota') return { kind: 'fatal', what: `${label}, ${ADVICE[402]}`, said };
    if (metadata?.limit_source === 'openrouter_free_tier_daily')
      return { kind: 'fatal', what: `${label}, the daily quota is spent`, said };
    const [, inBody] =
      Object.entries(metadata?.headers ?? {}).find(([name]) => name.toLowerCase() === 'x-ratelimit-reset') ?? [];
    const untilReset = Number(headers['x-ratelimit-reset'] ?? inBody) - Date.now();
    return { kind: 'throttled', what: label, said, waitMs: retryAfterMs ?? (untilReset > 0 ? untilReset : undefined) };
  }
  if (code === 408 || code >= 500 || (code === 402 && retryAfterMs !== undefined))
    return { kind: 'transient', what: label, said, waitMs: retryAfterMs };
  if (code < 400) return { kind: 'fatal', what: `${label}, a redirect; check WARDEN_NLI_BASE_URL` };
  return ADVICE[code]
    ? { kind: 'fatal', what: `${label}, ${ADVICE[code]}`, said }
    : { kind: 'refused', what: label, said };
}

function secondsOrDate(header: unknown): number | undefined {
  if (typeof header !== 'string') return undefined;
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function nameIn(value: unknown): string | undefined {
  return typeof value === 'string' && value ? value.slice(0, 200) : undefined;
}
