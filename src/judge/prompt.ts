import type { Pair, Verdict } from './types.ts';

/** Floors are comparable only within one version, so any change to the messages needs a new one. */
export const PROMPT_VERSION = 'cr25-nli-v1';

const SYSTEM =
  'You are a strict NLI judge. Answer with exactly one word: SUPPORTED if the premise fully supports every factual claim in the hypothesis, otherwise NOT_SUPPORTED.';

export interface Message {
  role: 'system' | 'user';
  content: string;
}

export const PROBE: Message[] = [{ role: 'user', content: 'Reply with the single word OK.' }];

export function messagesFor({ premise, hypothesis }: Pair): Message[] {
  return [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: `Premise:\n${premise}\n\nHypothesis:\n${hypothesis}` },
  ];
}

/** The verdict that is the whole first line of a reply, if there is one. */
export function parseVerdict(reply: string): Verdict | undefined {
  const [line = ''] = reply.trimStart().split('\n', 1);
  const match = /^[*_`]{0,4}(not[_ ]?)?supported[*_`]{0,4}\.?[*_`]{0,4}$/i.exec(line.trim());
  if (!match) return undefined;
  return match[1] ? 'NOT_SUPPORTED' : 'SUPPORTED';
}
