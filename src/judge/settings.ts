import { UserError } from '../base/errors.ts';
import { numberSetting, type Variables } from '../base/settings.ts';

export const LEXICAL = 'lexical';

export interface JudgeSettings {
  model: string;
  /** Where requests go. */
  url: URL;
  /** Names the server in the trail, so it has no credentials or query. */
  endpoint: string;
  isOpenRouter: boolean;
  key?: string;
  provider?: string;
  concurrency: number;
  maxTokens: number;
  timeoutMs: number;
  retryMs: number;
}

export function readJudgeSettings(env: Variables): JudgeSettings {
  const base = env.WARDEN_NLI_BASE_URL?.trim() || 'https://openrouter.ai/api/v1';
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) {
    throw new UserError(
      `WARDEN_NLI_BASE_URL must be an address such as http://127.0.0.1:8080/v1, not '${base.replace(/^(\w+:\/\/)?.*@/s, '$1***@')}'`,
    );
  }
  const url = new URL(base);
  const path = url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '');
  url.pathname = `${path}/chat/completions`;
  const model = env.WARDEN_NLI_MODEL?.trim() || 'anthropic/claude-haiku-4.5';
  const isOpenRouter = /(^|\.)openrouter\.ai$/.test(url.hostname);
  // OpenRouter's key goes to no other company's server, only to a gateway on this machine.
  const mayTakeOpenRouterKey = isOpenRouter || isLoopback(base);
  const key = (env.WARDEN_NLI_API_KEY || (mayTakeOpenRouterKey ? env.OPENROUTER_API_KEY : ''))?.trim() || undefined;
  if (key && /[^ -~]/.test(key))
    throw new UserError(
      `the judge's key holds a line break or another character that no key has; check ${env.WARDEN_NLI_API_KEY ? 'WARDEN_NLI_API_KEY' : 'OPENROUTER_API_KEY'}`,
    );
  const seconds = (name: string, fallback: number, min: number): number =>
    1000 * numberSetting(env, name, fallback, { min, max: 86_400 });
  return {
    model,
    url,
    endpoint: model === LEXICAL ? 'built-in' : url.origin + path,
    isOpenRouter,
    key,
    provider: env.WARDEN_NLI_PROVIDER?.trim() || undefined,
    concurrency: numberSetting(env, 'WARDEN_NLI_CONCURRENCY', 32, { min: 1, max: 1024, whole: true }),
    maxTokens: numberSetting(env, 'WARDEN_NLI_MAX_TOKENS', 16, { min: 1, whole: true }),
    timeoutMs: seconds('WARDEN_NLI_TIMEOUT', 120, 0.001),
    retryMs: seconds('WARDEN_NLI_RETRY_SECONDS', 90, 0),
  };
}

export function isLoopback(address: string): boolean {
  return URL.canParse(address) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(address).hostname);
}

/** Why no request is worth sending, if that is plain from the settings. */
export function missingKey({ model, isOpenRouter, key }: JudgeSettings): string | undefined {
  return model !== LEXICAL && isOpenRouter && !key
    ? 'no OpenRouter key; set OPENROUTER_API_KEY in the secrets file'
    : undefined;
}

/** The judge's name, for wherever its numbers appear. */
export function describeModel(model: string): string {
  return model === LEXICAL ? 'lexical (a token-overlap baseline, not a model)' : model;
}
