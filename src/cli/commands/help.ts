import type { Command } from 'commander';
import { EXIT, UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import { print } from '../common/output.ts';
import { asMarkdown, asText, topicsOf } from '../common/reference.ts';

export function help(program: Command, markdown: boolean | undefined, words: string[]): number {
  const topics = topicsOf(program);
  const topic = topics.get(words.join(' '));
  if (markdown) print(asMarkdown(topic ? [topic] : topics.values()));
  else if (topic) print(asText(topic));
  else {
    const below = (parent: Command, word: string): Command => {
      const command = parent.commands.find((each) => each.name() === word);
      if (command) return command;
      const names = [...topics.keys(), ...parent.commands.map((each) => each.name())];
      throw new UserError(`there is no help on '${word}'.${didYouMean(word, names)}`);
    };
    words.reduce(below, program).outputHelp();
  }
  return EXIT.passed;
}
