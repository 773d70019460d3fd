import { UserError } from '../../../base/errors.ts';
import { numberSetting, type Variables } from '../../../base/settings.ts';
import { type ModelSource, PRECISIONS, type Precision, sourceOf } from './model-files.ts';

export const LEXICAL = 'lexical';
/** The endpoint of a judge that needs no server. */
const BUILT_IN = 'built-in';
const LOCAL_PREFIX = 'onnx:';
const HUB = 'https://huggingface.co';

export interface JudgeSettings {
  model: string;
  /** Is set if the judge is a classifier on this machine. */
  local?: ModelSource;
  fingerprint?: string;
  /** The hub that a local classifier is downloaded from. */
  hub: { address: string; token?: string };
  /** The address that chat completions are requested from. */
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
  const local = localModel(env);
  return {
    model,
    local,
    hub: hubOf(env),
    url,
    endpoint: model === LEXICAL || local ? BUILT_IN : url.origin + path,
    isOpenRouter,
    key,
    provider: env.WARDEN_NLI_PROVIDER?.trim() || undefined,
    concurrency: numberSetting(env, 'WARDEN_NLI_CONCURRENCY', 32, { min: 1, max: 1024, whole: true }),
    maxTokens: numberSetting(env, 'WARDEN_NLI_MAX_TOKENS', 16, { min: 1, whole: true }),
    timeoutMs: seconds('WARDEN_NLI_TIMEOUT', 120, 0.001),
    retryMs: seconds('WARDEN_NLI_RETRY_SECONDS', 90, 0),
  };
}

/** HF_TOKEN is sent only to Hugging Face itself, never to a mirror. */
function hubOf(env: Variables): JudgeSettings['hub'] {
  const address = env.HF_ENDPOINT?.trim().replace(/\/+$/, '') || HUB;
  return { address, token: address === HUB ? env.HF_TOKEN?.trim() : undefined };
}

export function localModel(env: Variables): ModelSource | undefined {
  const model = env.WARDEN_NLI_MODEL?.trim() ?? '';
  if (!model.toLowerCase().startsWith(LOCAL_PREFIX)) return undefined;
  const precision = env.WARDEN_NLI_PRECISION?.trim().toLowerCase() || undefined;
  if (precision && !Object.hasOwn(PRECISIONS, precision))
    throw new UserError(
      `WARDEN_NLI_PRECISION must be one of ${Object.keys(PRECISIONS).join(', ')}, not '${precision}'`,
    );
  return {
    ...sourceOf(model.slice(LOCAL_PREFIX.length).trim(), env.PROJECT_ROOT ?? ''),
    precision: precision as Precision | undefined,
    label: env.WARDEN_NLI_LABEL?.trim() || undefined,
  };
}

/** This test is strict because it decides where a key may go: `x.localhost` can resolve to another machine. */
export function isLoopback(address: string): boolean {
  return URL.canParse(address) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(address).hostname);
}

/** Says that the key is missing if the judge needs one, so that no request is sent in vain. */
export function missingKey({ endpoint, isOpenRouter, key }: JudgeSettings): string | undefined {
  return endpoint !== BUILT_IN && isOpenRouter && !key
    ? 'no OpenRouter key; set OPENROUTER_API_KEY in the secrets file'
    : undefined;
}

/** The judge's name, for wherever its numbers appear. */
export function describeModel(model: string): string {
  return model === LEXICAL ? 'lexical (a token-overlap baseline, not a model)' : model;
}

export function describeJudge({ model, endpoint, local, fingerprint }: JudgeSettings): string {
  if (local) return `${model} on this machine (${fingerprint ?? 'it will be downloaded first'})`;
  return endpoint === BUILT_IN ? describeModel(model) : `${model} at ${endpoint}`;
}
