import { opposite, type Pair, type Verdict } from './core/types.ts';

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

const VERDICT_LINE = /^[*_`]{0,4}(not[_ ]?)?supported[*_`]{0,4}\.?[*_`]{0,4}$/i;
/** An explanation of NOT_SUPPORTED often calls a part "supported", so that word counts only in capitals or as an answer. */
const GIVES: Record<Verdict, RegExp[]> = {
  SUPPORTED: [
    /(?<!(?:NOT|[Nn]ot)[ _-]?(?:\w{1,12} )?|[A-Za-z])SUPPORTED/,
    /(?:^|[:,]|(?:answer|verdict) is)[ \t*_`]{0,8}supported[*_`.! \t\r]{0,8}$/im,
  ],
  NOT_SUPPORTED: [/not[ _-]?supported/i, /UNSUPPORTED/],
};

/** The verdict that is the whole first line of a reply, after any reasoning. A reply that gives both has none. */
export function parseVerdict(reply: string): Verdict | undefined {
  const [line = '', ...rest] = withoutReasoning(reply).trimStart().split('\n');
  const match = VERDICT_LINE.exec(line.trim());
  if (!match) return undefined;
  const verdict = match[1] ? 'NOT_SUPPORTED' : 'SUPPORTED';
  return rest.some((later) => GIVES[opposite(verdict)].some((pattern) => pattern.test(later))) ? undefined : verdict;
}

/** Some chat templates open the `<think>` block themselves, so only its end is looked for. */
export function withoutReasoning(reply: string): string {
  return reply.split(/<\/think(?:ing)?>/i).at(-1) ?? '';
}
