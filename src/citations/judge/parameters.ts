import type { JudgeSettings } from './core/settings.ts';
import type { Pair } from './core/types.ts';
import type { Failure } from './reply.ts';
import { withoutEchoes } from './scrub.ts';

export type Fields = Readonly<Record<string, unknown>>;

/** The fields that a server may refuse, and the field to send instead, if there is one. */
const SUBSTITUTES: Record<string, string | undefined> = { max_tokens: 'max_completion_tokens', temperature: undefined };
const REFUSAL =
  /unsupported|not support|unknown|unrecognized|not (allowed|permitted|accepted)|deprecated|only|instead/i;
/** A prompt that overflows the context is often blamed on `max_tokens`, and another name would not help. */
const OVERFLOW = /context (length|window|size|limit)|too (large|long)|exceed/i;

/** A request's fields other than its messages. They change if the server refuses one. */
export class Parameters {
  fields: Fields;
  private readonly refused = new Set<string>();

  constructor({ model, maxTokens, isOpenRouter, provider }: JudgeSettings) {
    const routing = {
      // Left on, OpenRouter's compression would silently cut the middle out of a long premise.
      plugins: [{ id: 'context-compression', enabled: false }],
      provider: { require_parameters: true, ...(provider && { order: [provider], allow_fallbacks: false }) },
    };
    this.fields = { model, temperature: 0, max_tokens: maxTokens, ...(isOpenRouter && routing) };
  }

  get adapted(): string[] {
    return [...this.refused].sort().map((name) => `${name}:${SUBSTITUTES[name] ?? 'default'}`);
  }

  /** Gives up the field of `sent` that the failure refuses, if any, and says whether to send again. */
  adaptTo({ badRequest, said = '' }: Failure, sent: Fields, pair: Pair): boolean {
    if (!badRequest || OVERFLOW.test(said)) return false;
    const ownWords = withoutEchoes(said, pair);
    const isBlamed = (name: string): boolean =>
      badRequest.param ? badRequest.param === name : ownWords.includes(name) && REFUSAL.test(said);
    const name = Object.keys(SUBSTITUTES).find((known) => known in sent && isBlamed(known));
    if (!name) return false;
    const { [name]: _, ...kept } = this.fields;
    const substitute = SUBSTITUTES[name];
    this.fields = { ...kept, ...(substitute && { [substitute]: sent[name] }) };
    this.refused.add(name);
    return true;
  }
}
